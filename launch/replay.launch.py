"""Run a recording through the real filter and detector, on simulated time, in a spare domain."""

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction
from launch_ros.substitutions import ExecutableInPackage

OPTIONS = {
    'speed': 'Times real time. Empty for as fast as the nodes go.',
    'model': 'Another model than the recorded one.',
    'vehicle': 'A vehicle file, for a bag that holds none.',
    'domain': 'The ROS domain in which to watch /replay/... Empty for a spare one.',
}


def launch_setup(context: LaunchContext) -> list[ExecuteProcess]:
    given = context.launch_configurations
    options = [f'--{name}={given[name]}' for name in OPTIONS if given[name]]
    command = ExecutableInPackage('rssi-guard', 'rssi_guard')
    return [ExecuteProcess(cmd=[command, 'replay', *options, '--', given['bag']], output='screen')]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument('bag', description='A data folder, or one bag.'),
            *(
                DeclareLaunchArgument(n, default_value='', description=d)
                for n, d in OPTIONS.items()
            ),
            OpaqueFunction(function=launch_setup),
        ]
    )
