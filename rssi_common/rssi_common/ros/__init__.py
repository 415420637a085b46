"""The part of rssi_common that imports ROS."""
