"""The part of rssi_filter that imports ROS."""
