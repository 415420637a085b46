<?xml version="1.0"?>
<package format="3">
  <name>rssi_records</name>
  <version>0.3.0</version>
  <description>Records shipments in bags, replays them and makes reports.</description>
  <maintainer email="maintainers@rssi-guard.invalid">The rssi-guard maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- From pip, as docs/install.md says: mcap and rosbags. lz4 and zstandard come with mcap. -->
  <!-- Tests also import packages that depend on this one, so source the whole workspace first:
       rssi_guard. -->
  <!-- From pip too: polyline, only to draw a planned route. -->
  <exec_depend>movement_detector</exec_depend>
  <exec_depend>python3-jinja2</exec_depend>
  <exec_depend>python3-markupsafe</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-openpyxl</exec_depend>
  <exec_depend>python3-ruamel.yaml</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>rssi_common</exec_depend>
  <exec_depend>rssi_filter</exec_depend>
  <exec_depend>rssi_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>

  <test_depend>builtin_interfaces</test_depend>
  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-pytest</test_depend>
  <test_depend>rssi_sim</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
