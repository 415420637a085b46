cmake_minimum_required(VERSION 3.21)
project(rssi_msgs)

include(cmake/ros_wheels.cmake)

find_package(ament_cmake REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

if(SKBUILD)  # pip's wheel is for Python alone, and the C++ types would double the build's time
  list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "^[a-z_]+_cpp:")
endif()

file(GLOB interfaces RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES builtin_interfaces std_msgs)
if(SKBUILD)  # each of these files reads the same large headers, so one file for all is far quicker
  set_target_properties(${PROJECT_NAME}__rosidl_typesupport_fastrtps_c
    PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
