"""Write, repair and read rosbag2 recordings."""
