<?xml version="1.0"?>
<package format="3">
  <name>rssi_firmware</name>
  <version>0.3.0</version>
  <description>The MicroPython firmware of anchors and tags.</description>
  <maintainer email="maintainers@rssi-guard.invalid">The rssi-guard maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- Tests also import rssi_guard, which depends on this package, so source the whole workspace
       first. -->
  <test_depend>movement_detector</test_depend>
  <test_depend>python3-numpy</test_depend>
  <test_depend>python3-pytest</test_depend>
  <test_depend>rssi_common</test_depend>
  <test_depend>rssi_driver</test_depend>
  <test_depend>rssi_sim</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
