"""The uplink's queue and what it says of the state, without a broker."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from movement_detector import journal
from movement_detector.events import Event
from rssi_common.errors import UserError
from rssi_guard.uplink.bulletin import Bulletin
from rssi_guard.uplink.outbox import CURSOR_FILE, Outbox
from rssi_guard.uplink.settings import UplinkSettings
from rssi_msgs import msg


def deliver(outbox):
    batch = outbox.next_batch()
    outbox.confirm()
    return [event.id for event in batch]


def drain(outbox):
    return [each for batch in iter(lambda: deliver(outbox), []) for each in batch]


def journal_in(folder):
    return journal.Journal(folder / journal.FILE_NAME, journal.Head())


def write(log, count, sync=True):
    events = [Event('armed') for _ in range(count)]
    log.add(events)
    if sync:
        log.sync()
    return events


steps = st.sampled_from(['event', 'burst', 'disk full', 'deliver', 'drop', 'restart'])


@given(st.lists(steps, max_size=25))
def test_events_arrive_in_order_whatever_the_disk_the_link_and_restarts_do(script):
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
                outbox, published = Outbox(Path(name)), happened
            else:
                published = write(log, 1 if step == 'event' else 23, sync=step != 'disk full')
                happened += published
            for event in published:
                outbox.add(event)
        arrived += drain(outbox)
    assert list(dict.fromkeys(arrived)) == [event.id for event in happened]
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
    drain(Outbox(tmp_path))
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


def test_a_silent_detector_is_never_reported_as_secure():
    def all_well():
        normal = msg.Level(value=msg.Level.NORMAL)
        package = msg.PackageState(name='drum', level=normal)
        return msg.AlarmState(secure=True, level=normal, packages=[package], journal_sequence=7)

    bulletin = Bulletin('Van', heartbeat_s=5)
    assert bulletin.state_due(0)['secure'] is False
    bulletin.hear(all_well(), 1)
    assert bulletin.state_due(1)['packages']['drum']['level'] == 'normal'
    assert bulletin.heartbeat_due(1)['journal']['sequence'] == 7
    bulletin.hear(all_well(), 2)
    assert (bulletin.state_due(2), bulletin.heartbeat_due(2)) == (None, None)
    state, beat = bulletin.state_due(8), bulletin.heartbeat_due(8)
    assert state['packages']['drum']['level'] == 'unknown'
    for said in state, beat:
        assert (said['monitoring'], said['secure'], said['level']) == (False, False, 'unknown')


def test_it_is_off_until_configured_and_never_plain_across_a_network():
    assert not UplinkSettings().wanted
    with pytest.raises(ValueError, match='tls may be false only'):
        UplinkSettings(host='broker.invalid', tls=False)
