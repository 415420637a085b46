<?xml version="1.0"?>
<package format="3">
  <name>rssi_outputs</name>
  <version>0.3.0</version>
  <description>Passes alarms to people: the siren, the MQTT uplink and RViz markers.</description>
  <maintainer email="maintainers@rssi-guard.invalid">The rssi-guard maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- From pip, as docs/install.md says: paho-mqtt, only for the uplink. The version in rosdep is
       too old. -->
  <exec_depend>python3-serial</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rssi_common</exec_depend>
  <exec_depend>rssi_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-psutil</test_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
