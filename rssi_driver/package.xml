<?xml version="1.0"?>
<package format="3">
  <name>rssi_driver</name>
  <version>0.3.0</version>
  <description>Receives the tags' rounds over TCP and serial links, and publishes them as scans.</description>
  <maintainer email="maintainers@rssi-guard.invalid">The rssi-guard maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>python3-serial</exec_depend>
  <exec_depend>rssi_common</exec_depend>
  <exec_depend>rssi_msgs</exec_depend>

  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
