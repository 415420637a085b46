"""The part of rssi_records that imports ROS."""
