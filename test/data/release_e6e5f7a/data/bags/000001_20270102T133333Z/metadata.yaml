rosbag2_bagfile_information:
  version: 5
  storage_identifier: mcap
  starting_time:
    nanoseconds_since_epoch: 1798896813910434138
  duration:
    nanoseconds: 29813302542
  message_count: 498
  topics_with_message_count:
  - topic_metadata:
      name: /alarm
      type: rssi_msgs/msg/AlarmState
      serialization_format: cdr
      offered_qos_profiles: "- history: 1\n  depth: 1\n  reliability: 1\n  durability:
        1\n  deadline: {sec: 9223372036, nsec: 854775807}\n  lifespan: {sec: 9223372036,
        nsec: 854775807}\n  liveliness: 1\n  liveliness_lease_duration: {sec: 9223372036,
        nsec: 854775807}\n  avoid_ros_namespace_conventions: false"
    message_count: 43
  - topic_metadata:
      name: /alarm_active
      type: std_msgs/msg/Bool
      serialization_format: cdr
      offered_qos_profiles: "- history: 1\n  depth: 1\n  reliability: 1\n  durability:
        1\n  deadline: {sec: 9223372036, nsec: 854775807}\n  lifespan: {sec: 9223372036,
        nsec: 854775807}\n  liveliness: 1\n  liveliness_lease_duration: {sec: 9223372036,
        nsec: 854775807}\n  avoid_ros_namespace_conventions: false"
    message_count: 43
  - topic_metadata:
      name: /scans
      type: rssi_msgs/msg/RssiScanArray
      serialization_format: cdr
      offered_qos_profiles: "- history: 1\n  depth: 500\n  reliability: 1\n  durability:
        1\n  deadline: {sec: 9223372036, nsec: 854775807}\n  lifespan: {sec: 9223372036,
        nsec: 854775807}\n  liveliness: 1\n  liveliness_lease_duration: {sec: 9223372036,
        nsec: 854775807}\n  avoid_ros_namespace_conventions: false"
    message_count: 290
  - topic_metadata:
      name: /events
      type: rssi_msgs/msg/SecurityEvent
      serialization_format: cdr
      offered_qos_profiles: "- history: 1\n  depth: 1000\n  reliability: 1\n  durability:
        1\n  deadline: {sec: 9223372036, nsec: 854775807}\n  lifespan: {sec: 9223372036,
        nsec: 854775807}\n  liveliness: 1\n  liveliness_lease_duration: {sec: 9223372036,
        nsec: 854775807}\n  avoid_ros_namespace_conventions: false"
    message_count: 18
  - topic_metadata:
      name: /secure
      type: std_msgs/msg/Bool
      serialization_format: cdr
      offered_qos_profiles: "- history: 1\n  depth: 10\n  reliability: 1\n  durability:
        2\n  deadline: {sec: 9223372036, nsec: 854775807}\n  lifespan: {sec: 9223372036,
        nsec: 854775807}\n  liveliness: 1\n  liveliness_lease_duration: {sec: 9223372036,
        nsec: 854775807}\n  avoid_ros_namespace_conventions: false"
    message_count: 42
  - topic_metadata:
      name: /fix
      type: sensor_msgs/msg/NavSatFix
      serialization_format: cdr
      offered_qos_profiles: "- history: 1\n  depth: 10\n  reliability: 2\n  durability:
        2\n  deadline: {sec: 9223372036, nsec: 854775807}\n  lifespan: {sec: 9223372036,
        nsec: 854775807}\n  liveliness: 1\n  liveliness_lease_duration: {sec: 9223372036,
        nsec: 854775807}\n  avoid_ros_namespace_conventions: false"
    message_count: 30
  - topic_metadata:
      name: /node_status
      type: rssi_msgs/msg/NodeStatus
      serialization_format: cdr
      offered_qos_profiles: "- history: 1\n  depth: 10\n  reliability: 1\n  durability:
        2\n  deadline: {sec: 9223372036, nsec: 854775807}\n  lifespan: {sec: 9223372036,
        nsec: 854775807}\n  liveliness: 1\n  liveliness_lease_duration: {sec: 9223372036,
        nsec: 854775807}\n  avoid_ros_namespace_conventions: false"
    message_count: 29
  - topic_metadata:
      name: /operator_actions
      type: rssi_msgs/msg/OperatorAction
      serialization_format: cdr
      offered_qos_profiles: "- history: 1\n  depth: 500\n  reliability: 1\n  durability:
        1\n  deadline: {sec: 9223372036, nsec: 854775807}\n  lifespan: {sec: 9223372036,
        nsec: 854775807}\n  liveliness: 1\n  liveliness_lease_duration: {sec: 9223372036,
        nsec: 854775807}\n  avoid_ros_namespace_conventions: false"
    message_count: 3
  compression_format: ''
  compression_mode: ''
  relative_file_paths:
  - 000001_20270102T133333Z.mcap
  files:
  - path: 000001_20270102T133333Z.mcap
    starting_time:
      nanoseconds_since_epoch: 1798896813910434138
    duration:
      nanoseconds: 29813302542
    message_count: 498
