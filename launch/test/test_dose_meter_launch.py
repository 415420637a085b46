"""with_dose_meter.launch.py under launch_testing, with a siren that only `params_file` names."""

import atexit
import tempfile
import unittest
from contextlib import ExitStack
from pathlib import Path

import pytest

pytest.importorskip('launch_testing', reason='only a ROS 2 installation has launch_testing')

import launch_testing
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription, SetEnvironmentVariable
from launch.launch_description_sources import PythonLaunchDescriptionSource

from rssi_common.ros import dds, topics
from rssi_common.ros.client import Client
from rssi_sim import DEMO_MODEL
from rssi_sim.rig import write_vehicle

LAUNCH_FILE = Path(__file__).parents[1] / 'with_dose_meter.launch.py'
PARAMETERS = """
/**: {ros__parameters: {watchdog_s: 30.0}}
/van/detector: {ros__parameters: {expected_nodes: []}}
/van/siren: {ros__parameters: {command: ['true'], off_command: []}}
"""


@pytest.mark.slow
@pytest.mark.launch_test
def generate_test_description():
    held = ExitStack()
    atexit.register(held.close)
    folder = Path(held.enter_context(tempfile.TemporaryDirectory()))
    vehicle = write_vehicle(folder, ['a'], 1, DEMO_MODEL, detector={'external_alarms': ['panic']})
    (params_file := folder / 'params.yaml').write_text(PARAMETERS)
    domain = held.enter_context(dds.spare_domain())
    arguments = {'vehicle': str(vehicle), 'params_file': str(params_file)}
    arguments |= {'namespace': 'van', 'composed': 'true'}
    description = LaunchDescription(
        [
            SetEnvironmentVariable('ROS_DOMAIN_ID', str(domain)),
            IncludeLaunchDescription(
                PythonLaunchDescriptionSource(str(LAUNCH_FILE)), launch_arguments=arguments.items()
            ),
            launch_testing.actions.ReadyToTest(),
        ]
    )
    return description, {'domain': domain}


class TestBesideOtherModules(unittest.TestCase):
    def test_the_siren_starts_and_both_external_alarms_work(self, domain):
        with Client('van', domain) as client:
            statuses = client.listen(topics.NODE_STATUS)
            statuses.wait_for(lambda status: status.node == 'siren' and status.audible)
            names = {'panic', 'dose_meter'}
            for topic in map(topics.external_alarm, names):
                publish, raised = client.publisher(topic).publish, topic.type(data=True)
                client.node.create_timer(0.2, lambda p=publish, m=raised: p(m))
            client.listen(topics.ALARM).wait_for(
                lambda state: (
                    names
                    <= {
                        each.cause.subject
                        for each in state.conditions
                        if each.cause.name == 'external'
                    }
                )
            )
