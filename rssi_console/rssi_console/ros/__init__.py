"""The part of rssi_console that imports ROS."""
