"""The code of the command that imports ROS. Only the verbs that need ROS load it."""
