"""Guard one vehicle: start the nodes that its vehicle file asks for."""

from pathlib import Path

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, RegisterEventHandler
from launch.event_handlers import OnShutdown
from launch_ros.actions import Node
from launch_ros.utilities import prefix_namespace

from rssi_bringup.preflight import claim_vehicle, nodes_to_start, params_in_force
from rssi_bringup.processes import (
    ENVIRONMENT,
    external_alarms,
    parameter_arguments,
    plan_processes,
    shared_parameters,
)
from rssi_common.last_good import load_in_force
from rssi_common.namespaces import absolute_namespace
from rssi_common.ros.params_file import PROBLEM_VARIABLE, Overrides, params_file_arguments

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
        'external_alarms',
        default_value='',
        description="Names to add to the detector's external_alarms, with commas between them.",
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


def launch_setup(context: LaunchContext) -> list[Action]:
    """Check the files, and return an action for each process."""
    given = context.launch_configurations
    composed, use_sim_time, respawn = (
        given[name].lower() == 'true' for name in ('composed', 'use_sim_time', 'respawn')
    )
    pushed = prefix_namespace(given.get('ros_namespace'), given['namespace'] or None)
    namespace = absolute_namespace(pushed or '')
    vehicle = load_in_force(given['vehicle'])
    claims = claim_vehicle(vehicle, namespace)

    overrides: Overrides = {}
    params_file, problem = None, ''
    if given['params_file']:
        path = Path(given['params_file']).absolute()
        params_file, overrides, problem = params_in_force(vehicle, path, namespace)
    wanted = nodes_to_start(vehicle, overrides)

    parameters = shared_parameters(vehicle, wanted)
    if use_sim_time:
        parameters['use_sim_time'] = True
    if added := given['external_alarms'].replace(',', ' ').split():
        parameters['external_alarms'] = external_alarms(vehicle, overrides, added)
    # Arguments, because launch would write `parameters` to a file, which a read-only disk refuses.
    ros_arguments = parameter_arguments(parameters)
    if params_file:
        ros_arguments += params_file_arguments(params_file, parameters, claims)
    return [
        RegisterEventHandler(OnShutdown(on_shutdown=lambda *_: claims.close())),
        *(
            Node(
                package=process.package,
                executable=process.executable,
                arguments=list(process.arguments),
                namespace=namespace,
                ros_arguments=ros_arguments,
                additional_env=ENVIRONMENT | {PROBLEM_VARIABLE: problem},
                respawn=respawn,
                respawn_delay=0.5,
                output='screen',
            )
            for process in plan_processes(wanted, composed)
        ),
    ]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([*ARGUMENTS, OpaqueFunction(function=launch_setup)])
