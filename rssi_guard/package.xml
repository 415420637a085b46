<?xml version="1.0"?>
<package format="3">
  <name>rssi_guard</name>
  <version>0.1.0</version>
  <description>What people touch: the command, cab console, recorder, reports and uplink.</description>
  <maintainer email="maintainers@rssi-guard.invalid">The rssi-guard maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>movement_detector</exec_depend>
  <exec_depend>python3-aiohttp</exec_depend>
  <exec_depend>python3-cryptography</exec_depend>
  <exec_depend>python3-jinja2</exec_depend>
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-ruamel.yaml</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-serial</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>rssi_common</exec_depend>
  <exec_depend>rssi_driver</exec_depend>
  <exec_depend>rssi_filter</exec_depend>
  <exec_depend>rssi_firmware</exec_depend>
  <exec_depend>rssi_msgs</exec_depend>
  <exec_depend>rssi_sim</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <test_depend>builtin_interfaces</test_depend>
  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-psutil</test_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
