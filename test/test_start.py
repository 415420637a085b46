"""A start in mid-trip, with everything against it."""

import os
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest

from harness.waiting import wait_until
from rssi_bringup.supervisor import Supervisor
from rssi_common.causes import Level
from rssi_common.ros import topics
from rssi_common.ros.client import Client
from rssi_common.vehicle import load_vehicle
from rssi_guard.demo.truck import LiveTruck, write_truck
from rssi_sim.world import World

pytestmark = pytest.mark.slow

READ_ONLY = 'mount --bind -o ro "$0" "$0" && exec "$@"'


def faults(state):
    return {each.cause.name for each in state.faults}


@pytest.mark.skipif(os.geteuid() != 0, reason='a mount namespace needs root')
def test_two_runs_at_once_on_a_read_only_disk_with_a_cut_file_and_a_port_in_use(tmp_path, domain):
    folder, heard = tmp_path / 'truck', tmp_path / 'heard'
    siren = {'command': ['sh', '-c', f'echo $RSSI_GUARD_REASON >> {heard}'], 'start_s': 300}
    world = World('A', tags=2, seed=4)
    with ExitStack() as stack:
        squatter = stack.enter_context(socket.create_server(('127.0.0.1', 0)))
        console = {'port': squatter.getsockname()[1]}
        path = write_truck(folder, world, siren=siren, console=console)
        truck = stack.enter_context(LiveTruck(world, load_vehicle(path)))
        client = stack.enter_context(Client('van', domain))
        alarm, statuses = client.listen(topics.ALARM), client.listen(topics.NODE_STATUS)
        core = ['driver', 'filter', 'detector']
        with Supervisor(path, namespace='van', domain=domain, nodes=core, composed=True):
            alarm.wait_for(lambda state: state.secure)
        text = path.read_text()
        path.write_text(text[: text.index('siren:') + 3])
        alarm.skip()

        command = ['unshare', '--mount', 'sh', '-c', READ_ONLY, folder, sys.executable, '-Im']
        command += ['rssi_guard', 'run', path, '--composed', '--namespace', 'van']
        environment = os.environ | {'ROS_DOMAIN_ID': str(domain), 'ROS_HOME': str(folder / 'ros')}
        runs = [stack.enter_context(subprocess.Popen(command, env=environment)) for _ in 'ab']
        for run in runs:
            stack.callback(run.terminate)
        wait_until(lambda: any(run.poll() == 2 for run in runs))
        alarm.wait_for(lambda state: {'storage_failed', 'bad_vehicle_file'} <= faults(state))
        statuses.wait_for(lambda status: status.node == 'siren' and status.audible)
        squatter.close()

        alarm.wait_for(lambda state: state.packages[0].level.value == Level.NORMAL)
        truck.play('steal', 'package1')
        wait_until(lambda: 'alarm' in heard.read_text())
        assert heard.read_text().startswith('test\n')
        statuses.wait_for(lambda status: status.node == 'console')
    assert sorted(run.returncode for run in runs) == [0, 2]
