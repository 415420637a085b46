"""The part of movement_detector that imports ROS."""
