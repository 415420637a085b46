"""guard.launch.py under launch_testing: start-up, a theft, a silent tag and a clean exit."""

import atexit
import sys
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

sys.path.insert(0, str(Path(__file__).parent))  # `launch_test` does not, as pytest does

from guard_checks import NAMESPACE, Trip

from rssi_common.ros import dds

LAUNCH_FILE = Path(__file__).parents[1] / 'guard.launch.py'


@pytest.mark.slow
@pytest.mark.launch_test
@launch_testing.parametrize('composed', ['false', 'true'])
def generate_test_description(composed):
    held = ExitStack()
    atexit.register(held.close)
    trip = Trip(Path(held.enter_context(tempfile.TemporaryDirectory())))
    domain = held.enter_context(dds.spare_domain())
    arguments = {'vehicle': str(trip.vehicle), 'namespace': NAMESPACE, 'composed': composed}
    description = LaunchDescription(
        [
            SetEnvironmentVariable('ROS_DOMAIN_ID', str(domain)),
            IncludeLaunchDescription(
                PythonLaunchDescriptionSource(str(LAUNCH_FILE)), launch_arguments=arguments.items()
            ),
            launch_testing.actions.ReadyToTest(),
        ]
    )
    return description, {'trip': trip, 'domain': domain}


class TestTrip(unittest.TestCase):
    def test_start_theft_and_silence(self, trip, domain):
        trip.check(domain)


@launch_testing.post_shutdown_test()
class TestExit(unittest.TestCase):
    def test_every_node_ends_cleanly(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)
