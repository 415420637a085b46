<?xml version="1.0"?>
<package format="3">
  <name>rssi_common</name>
  <version>0.1.0</version>
  <description>What every node shares: the vehicle file, QoS profiles, the entry point and health.</description>
  <maintainer email="maintainers@rssi-guard.invalid">The rssi-guard maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- Reading tables also needs polars and webencodings, from pip: see docs/install.md. -->
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>diagnostic_updater</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-ruamel.yaml</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rmw_fastrtps_cpp</exec_depend>
  <exec_depend>rssi_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>

  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
