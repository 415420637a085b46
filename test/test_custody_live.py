"""The detector node among the other real nodes: operators, inputs, namespaces and the disk."""

import csv
import io
import resource
import sys
from pathlib import Path

import pytest
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import NavSatFix, NavSatStatus
from std_msgs.msg import Bool

from rssi_common.causes import Custody, Level
from rssi_common.journal import read_journal
from rssi_common.ros import topics
from rssi_common.ros.client import Client
from rssi_common.vehicle import editing
from rssi_guard.cli import main
from rssi_msgs import msg

pytestmark = pytest.mark.slow


def alarmed(state):
    return [package.name for package in state.packages if package.level.value == Level.ALARM]


def repeat(client, topic, message):
    publisher = client.publisher(topic)
    return client.node.create_timer(0.2, lambda: publisher.publish(message))


@pytest.fixture
def command(monkeypatch, capsys, domain):
    def run(*arguments, secret='open sesame'):
        monkeypatch.setenv('ROS_DOMAIN_ID', str(domain))
        monkeypatch.setattr(sys, 'stdin', io.StringIO(f'{secret}\n'))
        code = main(list(map(str, arguments)))
        return code, ''.join(capsys.readouterr())

    return run


def test_operators_arm_release_and_acknowledge_and_the_journal_has_it_all(start_trip, command):
    trip = start_trip()
    actions = trip.client.listen(topics.OPERATOR_ACTIONS)
    as_driver = '--operator', 'driver'
    assert command('disarm', *as_driver, secret='guess') == (1, 'wrong operator or secret\n')
    code, said = command('arm', *as_driver)
    assert (code, 'nobody would hear' in said) == (1, True)

    # What goes on the topic is for bags: a live detector never obeys it.
    forged = msg.OperatorAction(kind='disarm', operator_name='thief')
    repeat(trip.client, topics.OPERATOR_ACTIONS, forged)
    assert command('authorize-removal', 'package2', *as_driver)[0] == 0
    for package in ('package1', 'package2'):
        trip.truck.play('steal', package)
    state = trip.alarm.wait_for(alarmed)
    assert (alarmed(state), state.sounding) == (['package1'], True)
    assert state.packages[1].custody.value == Custody.RELEASED

    assert command('acknowledge', *as_driver, '--reason', 'seen')[0] == 0
    trip.alarm.wait_for(lambda state: alarmed(state) and not state.sounding)
    actions.wait_for(lambda action: action.kind == 'acknowledge')
    journal = trip.vehicle.data_path / 'journal.jsonl'
    by_driver = [event.kind for event in read_journal(journal) if event.operator_name == 'driver']
    assert by_driver[:3] == ['refused', 'released', 'acknowledged']
    assert 'sesame' not in journal.read_text() + str(actions.messages)
    assert command('verify', trip.vehicle.data_path)[0] == 0
    journal.write_bytes(journal.read_bytes().replace(b'"released"', b'"armed"'))
    code, said = command('verify', trip.vehicle.data_path)
    assert (code, 'was edited' in said) == (1, True)


def test_a_package_is_lost_found_retagged_and_delivered_and_a_replay_agrees(start_trip, command):
    nodes = 'driver', 'filter', 'detector', 'recorder'
    trip = start_trip(nodes=nodes, packages={'drum': {'tag': 'tag1'}})
    statuses = trip.client.listen(topics.NODE_STATUS)
    statuses.wait_for(), statuses.wait_for()  # the recorder has begun

    def act(*arguments):
        return command(*arguments, '--operator', 'driver')

    trip.truck.play('steal', 'drum')
    assert trip.alarm.wait_for(alarmed).why_not_secure[0] == 'outside'
    assert act('declare-missing', 'drum') == (0, 'drum declared missing\n')
    trip.alarm.wait_for(lambda state: state.why_not_secure == ['missing'])
    trip.truck.play('put_back', 'drum')
    assert act('recover', 'drum')[0] == 0
    trip.alarm.wait_for(lambda state: state.packages[0].custody.value == Custody.GUARDED)
    assert act('replace-tag', trip.vehicle.path, 'drum', 'TAG2') == (0, 'drum now has tag tag2\n')
    trip.alarm.wait_for(lambda state: state.secure and state.packages[0].tag == 'tag2')
    code, said = act('disarm', '--delivered')
    assert (code, 'give --all' in said) == (2, True)
    assert act('disarm', '--delivered', '--all')[0] == 0
    assert act('disarm', 'drum', '--delivered', '--tag-removed') == (0, 'drum delivered\n')
    trip.alarm.wait_for(lambda state: state.why_not_secure == ['empty'])
    statuses.skip()
    statuses.wait_for(), statuses.wait_for()  # and has written it all

    rows = csv.DictReader(io.StringIO(command('replay', trip.vehicle.data_path)[1]))
    acts = [row['kind'] for row in rows if row['operator'] and row['kind'] != 'armed']
    assert [kind for kind in acts if kind != 'acknowledged'] == [
        *('missing', 'recovered', 'tag_replaced', 'package_updated'),
        *('signed_off', 'tag_removed', 'delivered'),
    ]


def test_the_manifest_is_followed_and_a_bad_edit_is_a_fault(start_trip, command, tmp_path):
    trip = start_trip(packages={'drum': {'tag': 'tag1'}})
    table = tmp_path / 'manifest.csv'
    table.write_text('Consignment 9\n\nPackage;Tag;Description\ndrum;tag1;\n=1+1; TAG2 ;UN2915\n')
    code, said = command('manifest', trip.vehicle.path, '--table', table)
    assert (code, said.splitlines()[-1]) == (0, "'=1+1,tag2,UN2915")
    trip.alarm.wait_for(lambda state: state.secure and state.packages[-1].name == '=1+1')
    with editing(trip.vehicle.path) as document:
        document['detector'] = {'silence_alarm': 12}
    trip.alarm.wait_for(lambda state: 'Did you mean "silence_alarm_s"' in str(state.faults))
    trip.vehicle.path.write_text('version: 1\npakages:\n')
    state = trip.alarm.wait_for(lambda state: state.faults)
    assert (state.faults[0].cause.name, len(state.packages)) == ('bad_vehicle_file', 2)


def test_a_running_vehicle_is_not_started_again_in_another_namespace(start_trip, command):
    code, said = command('run', start_trip().vehicle.path, '--namespace', 'again')
    assert (code, 'another detector is using this data folder' in said) == (2, True)


def test_other_sensors_reach_the_same_state_and_events(start_trip):
    trip = start_trip(detector={'external_alarms': ['dose'], 'input_stale_s': 2})
    repeat(
        trip.client,
        topics.FIX,
        NavSatFix(status=NavSatStatus(status=0), latitude=48.5, longitude=9.25),
    )
    trip.alarm.wait_for(lambda state: state.packages[0].last_inside_position.known)
    door = repeat(trip.client, topics.DOOR_OPEN, Bool(data=True))
    trip.events.wait_for(lambda event: event.kind == 'door_opened')
    repeat(trip.client, topics.external_alarm('dose'), Bool(data=True))
    event = trip.events.wait_for(lambda event: event.level.value == Level.ALARM)
    assert (event.cause.subject, event.position.latitude_deg) == ('dose', 48.5)
    trip.truck.play('kill_anchor', 'ap1')
    trip.events.wait_for(lambda e: (e.level.value, e.cause.subject) == (Level.ALARM, 'ap1'))
    door.cancel()
    trip.events.wait_for(lambda e: (e.cause.name, e.cause.subject) == ('input_stale', 'door_open'))


def test_two_vehicles_do_not_mix_and_a_late_subscriber_gets_the_alarm(start_trip, domain):
    robbed, spared = start_trip('north'), start_trip('south')
    regions = robbed.client.listen(topics.REGION)
    assert regions.wait_for(lambda array: array.estimates).estimates[0].region == 'interior'
    robbed.truck.play('steal', 'package1')
    robbed.alarm.wait_for(alarmed)
    regions.wait_for(lambda array: msg.RegionEstimate.OUTSIDE in [e.side for e in array.estimates])
    with Client('north', domain) as late:
        assert alarmed(late.listen(topics.ALARM).wait_for()) == ['package1']
    assert not any(map(alarmed, spared.alarm.messages))

    diagnostics = robbed.client.listen(
        topics.Topic('/diagnostics', DiagnosticArray, topics.HEARTBEAT, '')
    )
    for name, level in [('/north', b'\x02'), ('/south', b'\x00')]:
        for part in ('package package1', 'vehicle'):
            wanted = f'{name}/detector: {part}', level
            diagnostics.wait_for(lambda a, w=wanted: w in [(s.name, s.level) for s in a.status])


def test_a_full_disk_is_a_fault_and_alarms_still_go_out(start_trip):
    trip = start_trip()
    detector, unlimited = trip.system.processes['detector'].pid, resource.RLIM_INFINITY
    resource.prlimit(detector, resource.RLIMIT_FSIZE, (0, unlimited))  # no file can grow
    trip.truck.play('steal', 'package1')
    state = trip.alarm.wait_for(alarmed)
    assert 'storage_failed' in [fault.cause.name for fault in state.faults]
    resource.prlimit(detector, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    trip.events.wait_for(
        lambda event: (event.kind, event.cause.name) == ('cleared', 'storage_failed')
    )
    assert 'outside' in [e.cause for e in read_journal(trip.vehicle.data_path / 'journal.jsonl')]


def test_no_running_node_has_loaded_a_heavy_library(start_trip):
    for process in start_trip(nodes=None).system.processes.values():
        libraries = Path(f'/proc/{process.pid}/maps').read_text()
        assert 'numpy' in libraries
        assert [name for name in ('torch', 'polars', 'matplotlib') if name in libraries] == []
