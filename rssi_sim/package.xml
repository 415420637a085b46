<?xml version="1.0"?>
<package format="3">
  <name>rssi_sim</name>
  <version>0.3.0</version>
  <description>A simulated truck and its tags, for the demo, tests and benchmarks.</description>
  <maintainer email="maintainers@rssi-guard.invalid">The rssi-guard maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- From pip, only to trace a new vehicle as docs/simulator.md says: sionna and mitsuba. -->
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-ruamel.yaml</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <exec_depend>rssi_common</exec_depend>
  <exec_depend>rssi_driver</exec_depend>

  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
