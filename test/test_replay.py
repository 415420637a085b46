"""Record a shipment with the real nodes, and replay, export and report it."""

import csv
import io
import json
import re
import shutil
import time
from array import array
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

import pytest
from rosbags import rosbag2
from rosbags.highlevel import AnyReader
from std_msgs.msg import Bool

from movement_detector.model import load_model, save_model
from rssi_bringup.supervisor import Supervisor
from rssi_common import journal
from rssi_common.causes import Custody, Level
from rssi_common.operators import Operators
from rssi_common.ros import dds, topics
from rssi_common.ros.client import Client
from rssi_common.ros.to_messages import as_time
from rssi_common.vehicle import editing, load_vehicle
from rssi_guard.cli import main
from rssi_guard.demo.truck import write_truck
from rssi_msgs import msg
from rssi_records.bags.recording import Recording
from rssi_sim import DEMO_MODEL
from rssi_sim.world import ROUND_S, World

pytestmark = pytest.mark.slow

CREDENTIAL = msg.Credential(operator_name='driver', secret='correct horse battery')
YEAR_S = 365 * 86_400


class Driver:
    """Publishes a world's rounds as fast as the detector takes them."""

    def __init__(self, client, world):
        self.world, self.silent, self.step_s = world, set(), 0
        self._regions = client.listen(topics.REGION, keep=50)
        self._scans = client.publisher(topics.SCANS)
        self._start_s = round(time.time())

    def publish(self):
        world = self.world
        steady_s = 500 + world.time_s
        batch = msg.RssiScanArray(
            stream=msg.Stream(run='run', sequence=world.rounds, steady_s=steady_s),
            scans=[
                msg.RssiScan(tag=f'tag{n}', steady_s=steady_s, rssi_dbm=array('f', dbm.tobytes()))
                for n, dbm in enumerate(world.step(), 1)
                if n not in self.silent
            ],
        )
        batch.stream.anchors = list(world.anchors)
        batch.header.stamp = as_time(self._start_s + self.step_s + world.time_s)
        for scan in batch.scans:
            scan.battery_v = 4.2
        self._scans.publish(batch)
        return batch.header.stamp

    def drive(self, seconds):
        for _ in range(round(seconds / ROUND_S)):
            stamp = self.publish()
            self._regions.wait_for(lambda region, stamp=stamp: region.header.stamp == stamp)

    def drive_until_heard(self):
        self._regions.skip()
        for _ in range(200):
            self.publish()
            with suppress(TimeoutError):
                return self._regions.wait_for(timeout=0.3)
        raise TimeoutError


def ask(client, service, **fields):
    answer = client.call(service, service.type.Request(credential=CREDENTIAL, **fields))
    assert answer.success, answer.message


@pytest.fixture(scope='module')
def data(tmp_path_factory):
    """A theft, operators, a clock step, a new package, a killed detector and a silent tag."""
    world = World(tags=4, seed=3)
    packages = {f'package{n}': {'tag': f'tag{n}'} for n in (1, 2, 3)}
    folder = tmp_path_factory.mktemp('truck')
    path = write_truck(folder, world, packages=packages, recorder={'split_s': 1})
    Operators(load_vehicle(path).keys_path).add(CREDENTIAL.operator_name, CREDENTIAL.secret)
    nodes = ['filter', 'detector', 'recorder']
    parameters = {'detector': {'silence_alarm_s': 7, 'monitoring_alarm_s': 600}}
    with (
        dds.spare_domain() as domain,
        Client(domain=domain) as client,
        Supervisor(path, domain=domain, nodes=nodes, parameters=parameters) as system,
    ):
        driver, events = Driver(client, world), client.listen(topics.EVENTS)
        states, statuses = client.listen(topics.ALARM), client.listen(topics.NODE_STATUS)
        door = client.publisher(topics.DOOR_OPEN)
        statuses.wait_for(lambda _: door.get_subscription_count() == 2)
        driver.drive_until_heard()
        driver.drive(25)
        states.wait_for(lambda s: all(p.custody.value == Custody.GUARDED for p in s.packages))
        ask(client, topics.AUTHORIZE_REMOVAL, package='package2', duration_s=6.0)
        door.publish(Bool(data=True))
        events.wait_for(lambda event: event.kind == 'door_opened')
        world.steal(0)
        driver.drive(20)
        driver.step_s = YEAR_S
        ask(client, topics.ACKNOWLEDGE, reason='seen')
        with editing(path) as document:
            document['packages']['package4'] = {'tag': 'tag4'}
        events.wait_for(lambda event: event.package == 'package4')
        statuses.skip()
        statuses.wait_for(), statuses.wait_for()  # the recorder has looked at the file too
        driver.drive(12)

        system.processes['detector'].kill()
        system.processes['detector'].wait()
        driver.drive_until_heard()
        driver.drive(5)
        driver.silent.add(3)
        driver.drive(12)
        statuses.skip()
        statuses.wait_for(), statuses.wait_for()  # and has begun a bag with the alarms latched
        driver.drive(2)
        ask(client, topics.ACKNOWLEDGE, packages=['package3'])
        driver.drive(1)
        statuses.skip()
        statuses.wait_for()
    return folder / 'data'


def replay(capsys, *arguments):
    code = main(['replay', *map(str, arguments)])
    out, err = capsys.readouterr()
    return code, list(csv.DictReader(io.StringIO(out))), err


def alarms(rows):
    raised = (row for row in rows if (row['kind'], row['level']) == ('raised', 'alarm'))
    return [(row['package'], row['cause']) for row in raised]


def test_replay_gives_the_journal_s_events_within_a_round_and_touches_nothing(
    data, capsys, client, domain, monkeypatch
):
    monkeypatch.setenv('ROS_DOMAIN_ID', str(domain))
    live = client.listen(topics.ALARM)
    before = {path: path.stat().st_mtime_ns for path in data.rglob('*')}
    _, rows, _ = replay(capsys, data)

    events = [e for e in journal.read_journal(data / journal.FILE_NAME) if e.package and e.steady_s]
    events.sort(key=lambda event: event.package)
    replayed = sorted((row for row in rows if row['package']), key=lambda row: row['package'])
    assert [(row['package'], row['kind'], row['cause'], row['operator']) for row in replayed] == [
        (event.package, event.kind, event.cause, event.operator_name) for event in events
    ]
    for row, event in zip(replayed, events, strict=True):
        stamp = datetime.fromisoformat(row['time'].replace('Z', '+00:00')).timestamp()
        assert stamp == pytest.approx(event.stamp, abs=ROUND_S * 1.1)
    assert {('package1', 'outside'), ('package3', 'silent')} <= set(alarms(rows))
    kinds = {'armed', 'released', 'release_ended', 'acknowledged', 'listed', 'door_opened'}
    assert kinds <= {row['kind'] for row in rows}
    assert not live.messages
    assert before == {path: path.stat().st_mtime_ns for path in data.rglob('*')}


def test_no_bag_holds_a_secret(data):
    keys = b''.join(
        path.read_bytes() for path in (data.parent / 'keys').rglob('*') if path.is_file()
    )
    secrets = [CREDENTIAL.secret.encode(), *re.findall(rb'[0-9a-f]{32,}', keys)]
    assert len(secrets) > 4
    for part in Recording(data):
        assert not any(secret in part.data for secret in secrets)


def test_late_splits_replay_alone_from_the_alarms_that_were_latched(data, capsys, tmp_path):
    def first_state(bag):
        with AnyReader([bag]) as reader:
            connection, _, raw = next(reader.messages(reader.topics['/alarm'].connections))
            return reader.deserialize(raw, connection.msgtype)

    bags = sorted((data / 'bags').iterdir())[1:]
    latched = (
        n for n, b in enumerate(bags) if first_state(b).packages[2].level.value == Level.ALARM
    )
    for bag in bags[next(latched) :]:
        shutil.copytree(bag, tmp_path / bag.name)
    _, rows, _ = replay(capsys, tmp_path, '--speed', 20)
    of_alarm = [row for row in rows if (row['package'], row['level']) == ('package3', 'alarm')]
    assert [row['kind'] for row in of_alarm if row['cause'] == 'silent'] == ['acknowledged']


def test_another_model_says_something_else(data, capsys, tmp_path):
    model = load_model(DEMO_MODEL)
    save_model(tmp_path / 'other.npz', replace(model, anchors=model.anchors[::-1]))
    code, _, said = replay(capsys, data, '--model', tmp_path / 'other.npz', '--check')
    assert code == 1
    assert 'missing: ' in said


def test_a_recording_cut_by_a_power_failure_replays_up_to_the_cut(data, capsys, tmp_path):
    copy = shutil.copytree(data, tmp_path / 'data')
    bag = sorted((copy / 'bags').iterdir())[-1]
    (bag / 'metadata.yaml').unlink()
    mcap = next(bag.glob('*.mcap'))
    mcap.write_bytes(mcap.read_bytes()[: mcap.stat().st_size // 2])
    assert ('package1', 'outside') in alarms(replay(capsys, copy)[1])
    assert journal.verify_journal(copy / journal.FILE_NAME).problem == ''


def test_a_namespaced_sqlite_bag_of_scans_alone_replays_with_a_model(data, capsys, tmp_path):
    with rosbag2.Writer(tmp_path / 'bag', version=8) as writer:
        for bag in sorted((data / 'bags').iterdir()):
            with AnyReader([bag]) as reader:
                for connection, log_ns, raw in reader.messages():
                    if connection.topic == '/scans':
                        if not writer.connections:
                            writer.add_connection(
                                '/van/scans', connection.msgtype, typestore=reader.typestore
                            )
                        writer.write(writer.connections[0], log_ns, raw)
    code, rows, said = replay(capsys, tmp_path / 'bag')
    assert (code, rows) == (2, [])
    assert 'name one with --model' in said
    _, rows, _ = replay(capsys, tmp_path / 'bag', '--model', DEMO_MODEL)
    assert {('tag1', 'outside'), ('tag3', 'silent')} <= set(alarms(rows))


def test_the_export_gives_detect_the_theft(data, capsys, tmp_path):
    assert main(['export', str(data), '--out', str(tmp_path / 'trip.csv')]) == 0
    assert main(['detect', str(DEMO_MODEL), str(tmp_path / 'trip.csv')]) == 0
    onsets = csv.DictReader(io.StringIO(capsys.readouterr().out))
    assert ('tag1', 'alarm', 'outside') in {(o['point'], o['level'], o['cause']) for o in onsets}


def test_the_report_tells_the_same_story(data, tmp_path):
    assert main(['report', str(data), '--out', str(tmp_path / 'trip.html')]) == 0
    report = json.loads((tmp_path / 'trip.json').read_text())
    (shipment,) = report['shipments']
    assert report['journal']['verifies']
    theft = next(alarm for alarm in shipment['alarms'] if alarm['package'] == 'package1')
    assert theft['last_inside'] < theft['raised']
    assert theft['acknowledged_by'] == 'driver'
    assert {gap['kind'] for gap in shipment['gaps']} == {'monitoring', 'clock_step'}
    assert all(package['rounds'] > 100 for package in shipment['packages'])
