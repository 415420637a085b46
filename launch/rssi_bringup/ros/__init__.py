"""The parts of this package that import ROS."""
