<?xml version="1.0"?>
<package format="3">
  <name>movement_detector</name>
  <version>0.3.0</version>
  <description>Decides where each package is, raises alarms and writes the journal.</description>
  <maintainer email="maintainers@rssi-guard.invalid">The rssi-guard maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- From pip, as docs/install.md says: torch, only to train. threadpoolctl comes with
       python3-sklearn. -->
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-ruamel.yaml</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-sklearn</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <exec_depend>rssi_common</exec_depend>
  <exec_depend>rssi_filter</exec_depend>
  <exec_depend>rssi_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>

  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-pytest</test_depend>
  <test_depend>rssi_sim</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
