"""Record a vehicle whose other nodes run elsewhere. guard.launch.py already records by itself."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue


def generate_launch_description() -> LaunchDescription:
    vehicle = ParameterValue(LaunchConfiguration('vehicle'), value_type=str)
    return LaunchDescription(
        [
            DeclareLaunchArgument('vehicle', description='The vehicle file.'),
            DeclareLaunchArgument('namespace', default_value='', description='Of the vehicle.'),
            Node(
                package='rssi_records',
                executable='recorder',
                namespace=LaunchConfiguration('namespace'),
                parameters=[{'vehicle': vehicle, 'enabled': True}],
                respawn=True,
                respawn_delay=0.5,
                output='screen',
            ),
        ]
    )
