# Lets this package build against ROS 2 from PyPI. With a normal ROS install it changes nothing.

# The wheels export include folders that exist only on the machine that built them.
function(keep_existing_includes)
  get_directory_property(imported IMPORTED_TARGETS)
  list(FILTER imported INCLUDE REGEX "__rosidl_generator_py$")
  foreach(target IN LISTS imported)
    get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
    set(existing "")
    foreach(folder IN LISTS folders)
      if(IS_DIRECTORY "${folder}")
        list(APPEND existing "${folder}")
      endif()
    endforeach()
    set_target_properties(${target} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${existing}")
  endforeach()
endfunction()
cmake_language(DEFER CALL keep_existing_includes)

# pip puts the build's ROS wheels in a temporary prefix, four folders above their modules.
if(SKBUILD)
  execute_process(
    COMMAND "${Python3_EXECUTABLE}" -c "import ament_package; print(ament_package.__path__[0])"
    OUTPUT_VARIABLE module_folder OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  get_filename_component(ros_prefix "${module_folder}/../../../.." ABSOLUTE)
  set(ENV{AMENT_PREFIX_PATH} "${ros_prefix}")
  list(PREPEND CMAKE_PREFIX_PATH "${ros_prefix}")
endif()
