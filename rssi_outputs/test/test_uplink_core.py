"""The uplink's queue and what it says of the state, without a broker."""

import errno
import json
import os
import subprocess
import sys
import tempfile
import threading
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rssi_common import journal
from rssi_common.causes import Level
from rssi_common.errors import UserError
from rssi_common.events import Event
from rssi_common.from_messages import event_from_message
from rssi_common.journal_archive import move_records
from rssi_common.ros.to_messages import event_message
from rssi_msgs import msg
from rssi_outputs.uplink.disconnections import DisconnectionMonitor
from rssi_outputs.uplink.from_messages import state_from_message
from rssi_outputs.uplink.outbox import CURSOR_FILE, Outbox
from rssi_outputs.uplink.payloads import encode, encode_event, encode_state
from rssi_outputs.uplink.settings import UplinkSettings
from rssi_outputs.uplink.status_payloads import StatusPayloads


def deliver(outbox):
    batch = outbox.next_batch()
    outbox.confirm()
    return [event.id for event in batch]


def drain(outbox):
    return [each for batch in iter(lambda: deliver(outbox), []) for each in batch]


def journal_in(folder):
    return journal.Journal(folder / journal.FILE_NAME, journal.Head())


def write(log, count, sync=True, level=Level.UNKNOWN):
    events = [Event('armed', level=level) for _ in range(count)]
    log.add(events)
    if sync:
        log.sync()
    return events


steps = st.sampled_from(['event', 'burst', 'alarms', 'disk full', 'deliver', 'drop', 'restart'])


@pytest.mark.slow
@given(st.lists(steps, max_size=25))
def test_events_arrive_and_only_alarms_overtake_whatever_the_disk_the_link_and_restarts_do(script):
    with tempfile.TemporaryDirectory() as name:
        log, outbox = journal_in(Path(name)), Outbox(Path(name))
        happened, arrived = [], []
        for step in script:
            published = []
            if step == 'deliver':
                arrived += deliver(outbox)
            elif step == 'drop':
                outbox.next_batch()
            elif step == 'restart':  # and the topic's history comes again
                outbox.close()
                outbox, published = Outbox(Path(name)), happened
            elif step == 'alarms':
                published = write(log, 60) + write(log, 25, level=Level.ALARM)
                happened += published
            else:
                published = write(log, 1 if step == 'event' else 23, sync=step != 'disk full')
                happened += published
            for event in published:
                outbox.add(event)
        arrived += drain(outbox)
        outbox.close()
    ordinary = dict.fromkeys(event.id for event in happened if event.level is not Level.ALARM)
    assert [each for each in dict.fromkeys(arrived) if each in ordinary] == list(ordinary)
    assert set(arrived) == {event.id for event in happened}
    assert 'restart' in script or len(arrived) == len(happened)


def test_events_that_a_crashed_detector_never_wrote_are_delivered_too(tmp_path):
    outbox = Outbox(tmp_path)
    lost = write(journal_in(tmp_path), 30, sync=False)
    for event in lost:
        outbox.add(event)
    renumbered = write(journal_in(tmp_path), 30)
    assert sorted(drain(outbox)) == sorted(event.id for event in lost + renumbered)


@pytest.mark.parametrize('damage', ['journal replaced', 'cursor garbled', 'line garbled'])
def test_damage_never_skips_a_readable_event(tmp_path, damage):
    log = journal_in(tmp_path)
    write(log, 3)
    outbox = Outbox(tmp_path)
    drain(outbox)
    outbox.close()
    if damage == 'journal replaced':
        (tmp_path / journal.FILE_NAME).unlink()
        log = journal_in(tmp_path)
    else:
        name = CURSOR_FILE if damage == 'cursor garbled' else journal.FILE_NAME
        with open(tmp_path / name, 'ab') as file:
            file.write(b'\xff{]\n')
    later = [event.id for event in write(log, 5)]
    assert drain(Outbox(tmp_path))[-5:] == later


def test_a_newer_cursor_is_refused(tmp_path):
    (tmp_path / CURSOR_FILE).write_text('{"version": 2}')
    with pytest.raises(UserError, match='newer release'):
        Outbox(tmp_path).next_batch()


def test_a_released_cursor_is_found_again_after_older_records_are_archived(tmp_path):
    log, path = journal_in(tmp_path), tmp_path / journal.FILE_NAME
    events = write(log, 30)
    lines = path.read_bytes().splitlines(keepends=True)
    cursor = {'version': 1, 'offset': len(b''.join(lines[:19])), 'id': events[19].id}
    (tmp_path / CURSOR_FILE).write_text(json.dumps(cursor | {'sequence': 20}))
    path.write_bytes(b''.join(lines[10:]))
    assert drain(Outbox(tmp_path)) == [event.id for event in events[20:]]


@pytest.mark.parametrize('sync', [True, False], ids=['journalled', 'disk full'])
def test_an_alarm_goes_ahead_of_a_long_backlog_and_nothing_is_lost(tmp_path, sync):
    log, outbox = journal_in(tmp_path), Outbox(tmp_path)
    history = [event.id for event in write(log, 300)]
    arrived = deliver(outbox)
    (alarm,) = write(log, 1, sync, Level.ALARM)
    outbox.add(alarm)
    assert deliver(outbox) == [alarm.id]
    arrived += deliver(outbox)
    outbox.close()
    log.sync()
    outbox = Outbox(tmp_path)
    assert deliver(outbox) == [alarm.id]
    assert arrived + drain(outbox) == history


def test_an_event_from_the_topic_is_sent_again_as_the_journal_has_it(tmp_path):
    log, outbox = journal_in(tmp_path), Outbox(tmp_path)
    event = Event('armed', stamp=1.23456789)
    log.add([event])
    outbox.add(event_from_message(event_message(event)))
    assert drain(outbox) == [event.id]
    log.sync()
    (record,) = outbox.next_batch()
    assert json.dumps(record.as_dict()) + '\n' == (tmp_path / 'journal.jsonl').read_text()


@pytest.mark.parametrize('trouble', ['slow', 'full'])
def test_the_cursor_file_holds_up_no_event_and_is_saved_later(tmp_path, monkeypatch, trouble):
    well, tried, fsync = threading.Event(), threading.Event(), os.fsync

    def troubled(descriptor):
        tried.set()
        if trouble == 'full' and not well.is_set():
            raise OSError(errno.ENOSPC, 'No space left on device')
        assert well.wait(60)
        fsync(descriptor)

    events, outbox = write(journal_in(tmp_path), 50), Outbox(tmp_path)
    monkeypatch.setattr(os, 'fsync', troubled)
    assert drain(outbox) == [event.id for event in events]
    assert tried.wait(60)
    assert not (tmp_path / CURSOR_FILE).exists()
    well.set()
    outbox.close()
    assert drain(Outbox(tmp_path)) == []


def condition(level, cause, **fields):
    return msg.Condition(level=msg.Level(value=level), cause=msg.Cause(name=cause), **fields)


def guarded(name, level=Level.NORMAL, **fields):
    custody = msg.Custody(value=msg.Custody.GUARDED)
    return msg.PackageState(name=name, custody=custody, level=msg.Level(value=level), **fields)


def describer(packages, **fields):
    return partial(state_from_message, msg.AlarmState(packages=packages, **fields))


def test_a_silent_detector_is_never_reported_as_secure():
    normal = msg.Level(value=msg.Level.NORMAL)
    all_well = describer([guarded('drum')], secure=True, level=normal, journal_sequence=7)
    status_payloads = StatusPayloads('Van', heartbeat_s=5)
    assert status_payloads.state_due(0)['secure'] is False
    status_payloads.update(all_well, 1)
    assert status_payloads.state_due(1)['packages']['drum']['level'] == 'normal'
    assert status_payloads.heartbeat_due(1)['journal']['sequence'] == 7
    status_payloads.update(all_well, 2)
    assert (status_payloads.state_due(2), status_payloads.heartbeat_due(2)) == (None, None)
    state, beat = status_payloads.state_due(8), status_payloads.heartbeat_due(8)
    assert state['packages']['drum']['level'] == 'unknown'
    for each in state, beat:
        assert (each['monitoring'], each['secure'], each['level']) == (False, False, 'unknown')
        assert each['why_not_secure'] == ['monitoring_lost']


def test_the_heartbeat_keeps_its_released_members_and_says_why_with_the_faults():
    flat = guarded('drum', faults=[condition(Level.FAULT, 'low_battery')])
    faults = [condition(Level.FAULT, 'anchor_lost')] * 2
    status_payloads = StatusPayloads('Van', heartbeat_s=5)
    status_payloads.update(describer([flat], why_not_secure=['released'], faults=faults), 0)
    beat = json.loads(encode(status_payloads.heartbeat_due(0), 1000))
    assert beat.pop('why_not_secure') == ['released']
    assert beat.pop('faults') == ['anchor_lost', 'low_battery']
    assert set(beat) == {
        *('version', 'vehicle', 'shipment', 'monitoring', 'secure', 'level', 'sounding'),
        *('stamp', 'journal', 'shipment_open', 'position', 'speed_mps', 'heading_deg', 'dose'),
    }


@given(st.integers(900, 12_000))
def test_a_state_is_shortened_to_fit_with_what_needs_a_person_first(max_bytes):
    silenced = [condition(Level.ALARM, 'outside', acknowledged_by='driver')]
    packages = [guarded(f'ящик {number}') for number in range(50)]
    packages += [guarded('old', Level.ALARM, conditions=silenced)]
    packages += [guarded('new', Level.ALARM, conditions=[condition(Level.ALARM, 'outside')])]
    whole = describer(packages, faults=[condition(Level.FAULT, 'anchor_lost')] * 10)()
    encoded = encode_state(whole, max_bytes)
    state = json.loads(encoded)
    assert len(encoded) <= max_bytes
    assert {'new', 'old'} <= state['packages'].keys() == state['last_inside'].keys()
    assert len(state['packages']) + state['omitted']['packages'] == 52
    assert len(state['conditions']) + state['omitted']['conditions'] == 10
    assert len(encoded) > max_bytes - 400 or not any(state['omitted'].values())


@given(st.integers(200, 2000), st.text(max_size=300), st.text(max_size=100))
def test_an_event_is_shortened_to_fit_and_says_so(max_bytes, detail, name):
    whole = Event('raised', package=name, detail=detail, id='a' * 32, sequence=7).as_dict()
    encoded = encode_event(whole, max_bytes)
    event = json.loads(encoded)
    assert len(encoded) <= max_bytes
    assert (event['id'], event['sequence'], event['kind']) == ('a' * 32, 7, 'raised')
    assert event.get('shortened', False) == (event != whole | {'version': 1})


def test_the_reason_for_a_disconnection_is_a_fault_unless_it_passes_by_itself():
    ends = DisconnectionMonitor()
    ends.on_disconnect('Server shutting down', 100, 0)
    assert not ends.problem(0)
    ends.on_disconnect('Administrative action', 100, 0)
    assert 'Administrative action' in ends.problem(10)
    ends.on_disconnect('Session taken over', 1, 20)
    assert 'same name' in ends.problem(30)
    assert not ends.problem(40)


def test_a_patchy_network_is_not_taken_for_a_duplicate_client_id():
    ends = DisconnectionMonitor()
    for now_s in range(10):
        ends.on_disconnect('', 1, now_s)
        ends.on_network_error()
        assert not ends.problem(now_s)


@pytest.mark.slow
def test_the_core_imports_no_ros():
    check = (
        'import sys, rssi_outputs.uplink.client; assert not {"rclpy", "rssi_msgs"} & {*sys.modules}'
    )
    subprocess.run([sys.executable, '-c', check], check=True)


def test_it_is_off_until_configured_and_never_plain_across_a_network():
    assert not UplinkSettings().wanted
    with pytest.raises(ValueError, match='tls may be false only'):
        UplinkSettings(host='broker.invalid', tls=False)


@pytest.mark.parametrize(('after', 'first'), [(0, 4), (3, 4), (6, 7), (9, 10), (10**30, 10)])
def test_a_rewind_sends_again_what_the_journal_still_has(tmp_path, after, first):
    log, outbox, path = journal_in(tmp_path), Outbox(tmp_path), tmp_path / journal.FILE_NAME
    events = write(log, 9)
    drain(outbox)
    archived = move_records(path, journal.offset_after(path, 3), tmp_path / 'archive.jsonl')
    assert outbox.rewind(after) == replace(archived, offset=0)
    assert drain(outbox) == [event.id for event in events[first - 1 :]]
