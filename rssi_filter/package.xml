<?xml version="1.0"?>
<package format="3">
  <name>rssi_filter</name>
  <version>0.3.0</version>
  <description>Smooths each tag's readings with a Gaussian filter over a sliding window.</description>
  <maintainer email="maintainers@rssi-guard.invalid">The rssi-guard maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>rssi_common</exec_depend>
  <exec_depend>rssi_msgs</exec_depend>

  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
