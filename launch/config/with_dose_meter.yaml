# ROS parameters override the vehicle file's sections. docs/reference.md lists them all.
/**/detector:
  ros__parameters:
    external_alarms: [dose_meter]
