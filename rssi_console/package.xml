<?xml version="1.0"?>
<package format="3">
  <name>rssi_console</name>
  <version>0.3.0</version>
  <description>The cab console and the guided survey.</description>
  <maintainer email="maintainers@rssi-guard.invalid">The rssi-guard maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>movement_detector</exec_depend>
  <exec_depend>python3-aiohttp</exec_depend>
  <exec_depend>python3-cryptography</exec_depend>
  <exec_depend>python3-jinja2</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rssi_common</exec_depend>
  <exec_depend>rssi_msgs</exec_depend>
  <exec_depend>rssi_sensors</exec_depend>
  <exec_depend>std_msgs</exec_depend>

  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-pytest</test_depend>
  <test_depend>rssi_sim</test_depend>
  <!-- The tests of the page also need playwright from pip, and Chromium. -->

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
