"""The vehicle computer and a second host, in network namespaces of their own."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from harness.hosts import two_hosts
from harness.remote_truck import remote_truck
from rssi_common.causes import Level
from rssi_common.ros import topics
from rssi_common.ros.client import Client
from rssi_sim import DEMO_MODEL
from rssi_sim.rig import write_vehicle

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.geteuid() != 0, reason='network namespaces need root'),
]

ROOT = Path(__file__).parents[1]


def stock_environment(domain, **extra):
    ours = ('FASTRTPS_', 'FASTDDS_', 'ROS_')
    stock = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    return stock | {'ROS_DOMAIN_ID': str(domain)} | extra


def test_a_stock_module_on_the_computer_subscribes_and_a_second_host_reaches_nothing(domain):
    with remote_truck(domain, detector={'external_alarms': ['dose']}) as truck:
        listening = [line.split()[4] for line in truck.computer.run('ss -Hlntu').splitlines()]
        assert [at.partition(':')[0] for at in listening if '127.0.0.1' not in at] == ['10.42.0.1']

        # The example interlock is a stock node, so the second host does hear it: the control.
        with truck.computer.entered():
            example = [sys.executable, ROOT / 'launch/rssi_bringup/ros/interlock.py']
            interlock = subprocess.Popen(example, env=stock_environment(domain))
        try:
            with truck.wifi.entered():
                said = subprocess.check_output(
                    [sys.executable, ROOT / 'test/second_host.py'],
                    env=stock_environment(domain, ROS_STATIC_PEERS=truck.computer.address),
                    timeout=90,
                )
            assert json.loads(said) == {'heard': ['permitted'], 'disarm': False, 'listeners': 0}
            assert truck.raised(Level.ALARM) == 0

            with truck.computer.entered(), Client(domain=domain) as client:
                permitted = client.listen(topics.Topic('permitted', topics.SECURE.type, 10, ''))
                permitted.wait_for(lambda message: message.data)
                truck.system.processes['composed'].kill()  # no last word: only absence tells
                truck.lose(100)
                permitted.wait_for(lambda message: not message.data)
        finally:
            interlock.kill()
            interlock.wait()


def test_a_lossy_link_raises_no_alarm_and_a_cut_one_does(domain):
    with remote_truck(domain) as truck, truck.computer.entered(), Client(domain=domain) as client:
        truck.lose(10)
        alarm = client.listen(topics.ALARM)
        start_s = alarm.wait_for().steady_s
        alarm.wait_for(lambda state: state.steady_s > start_s + 15)
        assert truck.raised(Level.ALARM) == 0
        truck.lose(100)
        assert truck.events.wait_for(lambda e: e.level.value == Level.ALARM).cause.name == 'silent'


def test_a_profile_that_does_not_load_is_a_fault_and_doctor_says_so(tmp_path, domain):
    path = write_vehicle(tmp_path, ['a'], 1, DEMO_MODEL)
    unconfined = [sys.executable, '-Ic']
    prelude = 'import sys, rssi_common.ros.dds as dds; dds.confine = lambda: None; '
    detector = prelude + 'from movement_detector.ros.node import main; main()'
    doctor = prelude + 'from rssi_guard.cli import main; sys.exit(main(["doctor"]))'
    stock = stock_environment(domain)
    with two_hosts() as (computer, _), computer.entered(), Client(domain=domain) as client:
        arguments = ['--ros-args', '-p', f'vehicle:={path}']
        with subprocess.Popen([*unconfined, detector, *arguments], env=stock) as node:
            try:
                status = client.listen(topics.NODE_STATUS).wait_for()
            finally:
                node.terminate()
        said = subprocess.run([*unconfined, doctor], env=stock, capture_output=True, text=True)
    assert status.notices[0].cause.name == 'network_exposed'
    assert '0.0.0.0' in status.notices[0].detail
    assert said.returncode == 1
    assert 'other computers can reach the topics' in said.stdout
