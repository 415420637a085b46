"""What commit e6e5f7a stored must open whole in every later release. Never regenerate this data.

It is a simulated trip. The crate is released and guarded again, the case is delivered, and the drum
is stolen. Its alarm is acknowledged, and still stands when the nodes stop.
"""

import csv
import io
import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from rssi_bringup.supervisor import Supervisor
from rssi_common.causes import Custody, Level
from rssi_common.keys import load_keys
from rssi_common.readings import read_readings
from rssi_common.ros import topics
from rssi_common.vehicle import load_vehicle
from rssi_console.survey.store import SurveyStore
from rssi_guard.cli import main
from rssi_msgs import msg
from rssi_records.bags.messages import MessageBlock
from rssi_records.bags.recording import Recording
from rssi_records.ros.replay.migration import as_installed

RECORDS = 18


@pytest.fixture
def vehicle(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name('data') / 'release_e6e5f7a', tmp_path / 'van')
    for path in folder.rglob('*'):  # git does not keep these modes
        path.chmod(0o700 if path.is_dir() else 0o600)
    return load_vehicle(folder / 'vehicle.yaml')


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_the_journal_verifies(vehicle, capsys):
    assert main(['verify', str(vehicle.data_path)]) == 0
    assert f'{RECORDS} records verify' in capsys.readouterr().out


@pytest.mark.parametrize('with_journal', [True, False])
def test_the_report_has_the_whole_trip(vehicle, tmp_path, with_journal):
    if not with_journal:
        (vehicle.data_path / 'journal.jsonl').unlink()
    assert main(['report', str(vehicle.data_path), '--out', str(tmp_path / 'trip.html')]) == 0
    report = json.loads((tmp_path / 'trip.json').read_text())
    (shipment,) = report['shipments']
    assert (report['journal']['verifies'], report['notes']) == (with_journal, [])
    assert [event['sequence'] for event in shipment['events']] == list(range(1, RECORDS + 1))
    assert [(p['name'], p['description'], p['custody']) for p in shipment['packages']] == [
        ('drum', 'Ir-192', 'guarded'),
        ('crate', 'Cs-137', 'guarded'),
        ('case', 'Co-60', 'delivered'),
    ]
    (theft,) = shipment['alarms']
    assert (theft['package'], theft['acknowledged_by'], theft['ended']) == ('drum', 'driver', None)
    assert all(package['rounds'] > 100 for package in shipment['packages'])


def test_every_recorded_message_becomes_one_of_this_release(vehicle):
    blocks = [part for part in Recording(vehicle.data_path) if isinstance(part, MessageBlock)]
    messages = [as_installed(message) for block in blocks for message in block]
    assert all(messages)
    state = [each for each in messages if isinstance(each, msg.AlarmState)][-2]
    assert state.packages[0].conditions[0].acknowledged_by == 'driver'
    assert (state.why_not_secure, state.packages[0].tag_removed) == ([], False)  # they came later


def test_the_export_gives_detect_the_theft(vehicle, tmp_path, capsys):
    out = tmp_path / 'trip.csv'
    assert main(['export', str(vehicle.data_path), '--out', str(out)]) == 0
    assert sorted(read_readings(out).points) == [f'S-1/tag{n}' for n in (1, 2, 3, 4)]
    assert main(['detect', str(vehicle.model_path), str(out)]) == 0
    onsets = {(row['point'], row['level'], row['cause']) for row in rows(capsys.readouterr().out)}
    assert ('S-1/tag1', 'alarm', 'outside') in onsets


def test_a_replay_has_the_theft_and_what_the_operator_did(vehicle, capsys):
    assert main(['replay', str(vehicle.data_path)]) == 0
    events = rows(capsys.readouterr().out)
    alarms = [(e['package'], e['kind'], e['cause']) for e in events if e['level'] == 'alarm']
    assert alarms == [('drum', 'raised', 'outside'), ('drum', 'acknowledged', 'outside')]
    assert [e['package'] for e in events if e['operator']][:3] == ['crate', 'case', 'drum']


def test_the_survey_resumes_with_every_spot(vehicle):
    stored = json.loads((vehicle.data_path / 'survey' / 'survey.json').read_text())['stretches']
    with closing(SurveyStore(vehicle)) as store:
        assert [stretch.undone for stretch in store.data.stretches] == [True, False, False]
        readings = store.data.readings()
    assert len(readings.rssi) == sum(len(spot) for each in stored[1:] for spot in each['spots']) > 0


def test_a_detector_takes_up_custody_the_alarm_and_the_operator(vehicle, domain, client):
    assert set(load_keys(vehicle.keys_path).tags) == set(vehicle.tags)
    states = client.listen(topics.ALARM)
    with Supervisor(vehicle.path, domain=domain, nodes=['detector']):
        state = states.wait_for(lambda state: state.packages)
        credential = msg.Credential(operator_name='driver', secret='open sesame')
        request = topics.AUTHORIZE_REMOVAL.type.Request(
            credential=credential, package='crate', duration_s=60.0
        )
        answer = client.call(topics.AUTHORIZE_REMOVAL, request)
    assert answer.success, answer.message
    packages = {package.name: package for package in state.packages}
    assert {name: package.custody.value for name, package in packages.items()} == {
        'drum': Custody.GUARDED,
        'crate': Custody.GUARDED,
        'case': Custody.DELIVERED,
    }
    alarms = [each for each in packages['drum'].conditions if each.level.value == Level.ALARM]
    assert [(each.cause.name, each.acknowledged_by) for each in alarms] == [('outside', 'driver')]
    assert not {'journal_damaged', 'file_damaged'} & {fault.cause.name for fault in state.faults}
    assert main(['verify', str(vehicle.data_path)]) == 0
