"""The part of rssi_outputs that imports ROS."""
