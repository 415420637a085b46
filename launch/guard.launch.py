"""Guard one vehicle: start the nodes that its vehicle file asks for."""

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from rssi_common.vehicle import load_vehicle
from rssi_guard.nodes import ENVIRONMENT, plan, reporting, wanted_nodes

SWITCH = ['true', 'false', 'True', 'False']
ARGUMENTS = [
    DeclareLaunchArgument(
        'vehicle', default_value='/var/lib/rssi-guard/vehicle.yaml', description='The vehicle file.'
    ),
    DeclareLaunchArgument(
        'namespace', default_value='', description='One for each vehicle that shares a ROS domain.'
    ),
    DeclareLaunchArgument(
        'params_file',
        default_value='',
        description='ROS parameters that override the vehicle file.',
    ),
    DeclareLaunchArgument(
        'composed',
        default_value='false',
        choices=SWITCH,
        description='Run all nodes but the siren in one process.',
    ),
    DeclareLaunchArgument(
        'use_sim_time', default_value='false', choices=SWITCH, description='Stamp with /clock.'
    ),
    DeclareLaunchArgument(
        'respawn', default_value='true', choices=SWITCH, description='Restart a node that ends.'
    ),
]


def nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    composed, use_sim_time, respawn = (
        given[name].lower() == 'true' for name in ('composed', 'use_sim_time', 'respawn')
    )
    vehicle = load_vehicle(given['vehicle'])
    wanted = wanted_nodes(vehicle)
    parameters: dict[str, object] = {
        'vehicle': str(vehicle.path.absolute()),
        'use_sim_time': use_sim_time,
    }
    if expected := reporting(wanted):
        parameters['expected_nodes'] = expected
    return [
        Node(
            package=process.package,
            executable=process.name,
            arguments=list(process.arguments),
            namespace=given['namespace'] or None,
            parameters=[parameters, *filter(None, [given['params_file']])],
            additional_env=ENVIRONMENT,
            respawn=respawn,
            respawn_delay=0.5,
            output='screen',
        )
        for process in plan(wanted, composed)
    ]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([*ARGUMENTS, OpaqueFunction(function=nodes)])
