<?xml version="1.0"?>
<package format="3">
  <name>rssi_firmware</name>
  <version>0.1.0</version>
  <description>The MicroPython firmware of anchors and tags.</description>
  <maintainer email="maintainers@rssi-guard.invalid">The rssi-guard maintainers</maintainer>
  <license>Apache-2.0</license>

  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
