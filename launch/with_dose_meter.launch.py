"""An example of rssi-guard inside a larger security system.

A dose meter's alarm goes into the same journal and state, and an interlock fails safe on `secure`.
"""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, SetEnvironmentVariable
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.substitutions import FindPackageShare


def generate_launch_description() -> LaunchDescription:
    share = FindPackageShare('rssi_bringup')
    namespace = LaunchConfiguration('namespace')
    guard = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(PathJoinSubstitution([share, 'launch', 'guard.launch.py'])),
        launch_arguments=[('external_alarms', 'dose_meter')],
    )
    return LaunchDescription(
        [
            DeclareLaunchArgument('namespace', default_value='', description='Of every node.'),
            SetEnvironmentVariable('ROS_AUTOMATIC_DISCOVERY_RANGE', 'LOCALHOST'),
            guard,
            *(
                Node(
                    package='rssi_bringup',
                    executable=executable,
                    namespace=namespace,
                    ros_arguments=['--disable-external-lib-logs'],  # the disk may be read-only
                )
                for executable in ('dose_alarm', 'interlock')
            ),
        ]
    )
