"""Kill and freeze the real nodes. benchmarks/faults.py does so many more times, and times it."""

import signal
import subprocess
import sys

import psutil
import pytest

from rssi_common.causes import Level
from rssi_common.journal import read_journal, verify_journal
from rssi_common.ros import topics
from rssi_guard.demo.truck import write_truck
from rssi_sim.world import World

pytestmark = pytest.mark.slow


def onsets(trip):
    events = read_journal(trip.vehicle.data_path / 'journal.jsonl')
    return {(e.package, e.cause) for e in events if e.kind == 'raised' and e.level is Level.ALARM}


def test_a_restart_of_any_node_with_all_aboard_is_logged_and_raises_no_removal(start_trip):
    trip = start_trip(detector={'monitoring_alarm_s': 60})
    for node in ('driver', 'detector'):
        trip.system.processes[node].kill()
        trip.events.wait_for(lambda event: event.kind == 'gap')
        trip.alarm.skip()
        trip.alarm.wait_for(lambda state: state.secure)
    assert onsets(trip) == set()


@pytest.mark.parametrize(
    ('node', 'blow'),
    [('driver', signal.SIGKILL), ('filter', signal.SIGSTOP), ('detector', signal.SIGSTOP)],
)
def test_a_theft_during_a_fault_is_found_and_guarding_resumes(start_trip, node, blow):
    trip = start_trip(**{node: {'watchdog_s': 4}})
    struck = trip.system.processes[node]
    trip.truck.play('steal', 'package1')
    struck.send_signal(blow)
    trip.alarm.wait_for(lambda state: not state.secure)
    trip.alarm.wait_for(
        lambda state: [p.level.value for p in state.packages] == [Level.ALARM, Level.NORMAL],
        timeout=90,
    )
    assert trip.system.processes[node] is not struck
    assert {package for package, _ in onsets(trip)} <= {'package1', ''}


def test_a_published_alarm_is_in_the_journal_and_latched_after_kill_9(start_trip):
    trip = start_trip()
    trip.truck.play('steal', 'package1')
    published = trip.events.wait_for(lambda event: event.level.value == Level.ALARM)
    trip.system.processes['detector'].kill()
    trip.truck.play('put_back', 'package1')
    restart = trip.events.wait_for(lambda event: event.kind == 'started')
    state = trip.alarm.wait_for(lambda state: state.journal_sequence >= restart.sequence)
    assert (state.packages[0].cause.name, state.sounding) == ('outside', True)
    journal = trip.vehicle.data_path / 'journal.jsonl'
    assert published.id in [event.id for event in read_journal(journal)]
    assert verify_journal(journal).problem == ''


def run_command(vehicle, domain, monkeypatch):
    monkeypatch.setenv('ROS_DOMAIN_ID', str(domain))
    command = [sys.executable, '-m', 'rssi_guard', 'run', vehicle]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize('stop', [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_run_ends_every_node_cleanly(tmp_path, domain, client, monkeypatch, stop):
    vehicle = write_truck(tmp_path, World('A', tags=1), console={'enabled': False})
    with run_command(vehicle, domain, monkeypatch) as run:
        try:
            client.listen(topics.EVENTS).wait_for(lambda event: event.kind == 'monitoring')
            nodes = psutil.Process(run.pid).children()
        finally:
            run.send_signal(stop)
        assert 'Traceback' not in run.stderr.read()
    assert not psutil.wait_procs(nodes, timeout=60)[1]
    assert run.returncode == (-stop if stop == signal.SIGKILL else 0)
    assert list(read_journal(tmp_path / 'data/journal.jsonl'))[-1].kind == 'stopped'


@pytest.mark.parametrize(
    ('sections', 'message'),
    [
        ({'detector': {'silence_alarm_s': -1}}, 'detector.silence_alarm_s must be from 1 to 600'),
        ({'model': __file__}, 'test_faults.py'),
    ],
)
def test_run_refuses_a_bad_file_in_one_line(tmp_path, domain, monkeypatch, sections, message):
    with run_command(write_truck(tmp_path, World('A'), **sections), domain, monkeypatch) as run:
        (line,) = run.stderr.readlines()
    assert (run.returncode, message in line) == (2, True)
