"""Custody and alarm states. Nothing here imports ROS, reads a clock or touches a file."""
