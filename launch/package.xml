<?xml version="1.0"?>
<package format="3">
  <name>rssi_bringup</name>
  <version>0.3.0</version>
  <description>Starts a vehicle's nodes: launch files, a supervisor, a systemd unit and an RViz configuration.</description>
  <maintainer email="maintainers@rssi-guard.invalid">The rssi-guard maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- rssi_guard depends on this package, so it cannot be declared here. Only replay.launch.py,
       which runs its command, and the tests need it. -->
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>movement_detector</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rssi_common</exec_depend>
  <exec_depend>rssi_console</exec_depend>
  <exec_depend>rssi_driver</exec_depend>
  <exec_depend>rssi_filter</exec_depend>
  <exec_depend>rssi_outputs</exec_depend>
  <exec_depend>rssi_records</exec_depend>
  <exec_depend>rssi_sensors</exec_depend>
  <exec_depend>std_msgs</exec_depend>

  <test_depend>launch_testing</test_depend>
  <test_depend>python3-pytest</test_depend>
  <test_depend>rssi_sim</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
