<?xml version="1.0"?>
<package format="3">
  <name>rssi_centre</name>
  <version>0.3.0</version>
  <description>The control centre: one page for a fleet, incidents and escalation. It imports no ROS.</description>
  <maintainer email="maintainers@rssi-guard.invalid">The rssi-guard maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- From pip, as docs/install.md says: apprise and paho-mqtt. -->
  <exec_depend>python3-aiohttp</exec_depend>
  <exec_depend>rssi_common</exec_depend>
  <exec_depend>rssi_console</exec_depend>

  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
