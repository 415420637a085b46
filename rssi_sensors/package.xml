<?xml version="1.0"?>
<package format="3">
  <name>rssi_sensors</name>
  <version>0.3.0</version>
  <description>Sensor nodes that guard the truck and the source.</description>
  <maintainer email="maintainers@rssi-guard.invalid">The rssi-guard maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- From pip, as docs/install.md says: fastkml, gpxpy, polyline and shapely, only for routes. -->
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-serial</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rssi_common</exec_depend>
  <exec_depend>rssi_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>

  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
