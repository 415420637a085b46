<?xml version="1.0"?>
<package format="3">
  <name>rssi_guard</name>
  <version>0.3.0</version>
  <description>The rssi-guard command and its offline tools.</description>
  <maintainer email="maintainers@rssi-guard.invalid">The rssi-guard maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- From pip, as docs/install.md says: polars, and esptool and mpremote to set up a board. -->
  <!-- threadpoolctl comes with scikit-learn, which movement_detector declares. -->
  <exec_depend>movement_detector</exec_depend>
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-serial</exec_depend>
  <exec_depend>python3-ruamel.yaml</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rssi_bringup</exec_depend>
  <exec_depend>rssi_centre</exec_depend>
  <exec_depend>rssi_common</exec_depend>
  <exec_depend>rssi_console</exec_depend>
  <exec_depend>rssi_driver</exec_depend>
  <exec_depend>rssi_filter</exec_depend>
  <exec_depend>rssi_firmware</exec_depend>
  <exec_depend>rssi_msgs</exec_depend>
  <exec_depend>rssi_outputs</exec_depend>
  <exec_depend>rssi_records</exec_depend>
  <!-- From pip too: polyline, for the demo. -->
  <exec_depend>rssi_sensors</exec_depend>
  <exec_depend>rssi_sim</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>

  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
