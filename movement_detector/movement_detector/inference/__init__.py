"""Inference in NumPy: features, networks and decision rules. It imports no ROS and no PyTorch."""
