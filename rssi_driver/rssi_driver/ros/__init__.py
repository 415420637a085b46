"""The part of rssi_driver that imports ROS."""
