import errno
import json
import os
import threading

import pytest
from guard_bench import Bench, vehicle

from movement_detector.inference.flags import DetectionFlag
from movement_detector.persistence import recovery, snapshot
from movement_detector.persistence import store as store_module
from movement_detector.persistence.store import Store, has_guarded_packages, known_head
from rssi_common import journal
from rssi_common.causes import Custody, Level
from rssi_common.errors import UserError
from rssi_common.events import Event
from rssi_common.journal import read_journal, verify_journal


@pytest.fixture(autouse=True)
def memory(tmp_path_factory, monkeypatch):
    """The folder that stands for the computer's memory. Emptying it is a power cut."""
    folder = tmp_path_factory.mktemp('memory')
    monkeypatch.setattr(snapshot, 'MEMORY_FOLDER', folder)
    return folder


def guarding(folder):
    bench, store = Bench().run(3), Store(folder)
    store.record(bench.events)
    store.save(bench.guard.save())
    assert store.flush(30)
    bench.events.clear()
    bench.flags['a'] = DetectionFlag.OUTSIDE
    return bench, store


def stolen(folder):
    """Leave a data folder as a crash would: the alarm is in the journal but not in the snapshot."""
    bench, store = guarding(folder)
    store.record(bench.run(1).events)
    assert store.flush(30)
    store.close()


def latched(store):
    return [(alarm.raised.package, alarm.raised.cause) for alarm in store.saved.alarms]


def failing(number):
    def fail(*_, **__):
        raise OSError(number, os.strerror(number))

    return fail


@pytest.mark.parametrize('state', ['as it is', None, b'', b'{"version": 1}', b'\xff['])
@pytest.mark.parametrize('reserve', [True, False])
def test_the_latch_survives_a_crash_and_the_loss_of_the_snapshot(tmp_path, state, reserve):
    stolen(tmp_path)
    if not reserve:
        (tmp_path / 'state.reserve').unlink()
    if state is None:
        (tmp_path / 'state.json').unlink()
    elif isinstance(state, bytes):
        (tmp_path / 'state.json').write_bytes(state)
    store = Store(tmp_path)
    assert [(a.raised.package, a.raised.cause) for a in store.saved.alarms] == [('drum', 'outside')]
    assert store.saved.packages['crate'].custody is Custody.GUARDED
    assert bool(store.damage) == isinstance(state, bytes)


def test_a_snapshot_that_cannot_be_read_loses_no_latch_and_breaks_no_chain(tmp_path):
    stolen(tmp_path)
    (tmp_path / 'state.json').unlink()
    (tmp_path / 'state.json').mkdir()
    store = Store(tmp_path)
    assert [alarm.raised.cause for alarm in store.saved.alarms] == ['outside']
    store.record([Event('started')])
    assert store.flush(30)
    assert verify_journal(tmp_path / 'journal.jsonl').problem == ''


def test_a_journal_that_cannot_be_read_is_not_numbered_afresh(tmp_path, monkeypatch):
    stolen(tmp_path)
    known = known_head(tmp_path / 'journal.jsonl')
    monkeypatch.setattr(journal, 'read_backward', failing(errno.EIO))
    store = Store(tmp_path)
    assert store.damage
    assert store.head == known


def test_a_trip_may_be_under_way_if_only_the_journal_is_left(tmp_path):
    assert not has_guarded_packages(tmp_path)
    stolen(tmp_path)
    (tmp_path / 'state.json').unlink()
    assert has_guarded_packages(tmp_path)


def test_deleting_the_journal_releases_nothing_and_shows(tmp_path):
    stolen(tmp_path)
    (tmp_path / 'journal.jsonl').unlink()
    store = Store(tmp_path)
    assert store.saved.packages['crate'].custody is Custody.GUARDED
    assert 'cut short' in store.damage['journal.jsonl']
    store.record([Event('started')])
    assert store.flush(30)
    assert verify_journal(tmp_path / 'journal.jsonl').problem == 'record 1 is missing'


def test_a_newer_snapshot_and_a_second_detector_are_refused(tmp_path):
    first = Store(tmp_path)
    with pytest.raises(UserError, match='another detector'):
        Store(tmp_path)
    first.close()
    (tmp_path / 'state.json').write_text(json.dumps({'version': 99}))
    with pytest.raises(UserError, match='version 99'):
        Store(tmp_path)


def test_records_wait_out_a_full_disk_in_order(tmp_path, monkeypatch):
    store = Store(tmp_path)
    store.record([Event('started')])
    assert store.flush(30)
    with monkeypatch.context() as patch:
        patch.setattr(os, 'fsync', failing(errno.ENOSPC))
        store.record([Event('raised')])
        assert store.flush(30)
    assert store.failures['journal.jsonl'] == 'No space left on device'
    store.record([Event('cleared')])
    assert store.flush(30)
    assert 'journal.jsonl' not in store.failures
    assert verify_journal(tmp_path / 'journal.jsonl').problem == ''
    kinds = [event.kind for event in read_journal(tmp_path / 'journal.jsonl')]
    assert kinds == ['started', 'raised', 'cleared']


def test_a_disk_that_does_not_answer_is_a_failure_and_holds_up_nothing(tmp_path, monkeypatch):
    bench, store = guarding(tmp_path)
    answers = threading.Event()
    monkeypatch.setattr(os, 'fsync', lambda _: answers.wait())
    monkeypatch.setattr(store_module, 'SLOW_S', 0.01)
    store.record(bench.run(1).events)
    store.save(bench.guard.save())
    store.record([Event('stopped')])
    assert not store.flush(0.1)
    assert list(store.failures.values()) == ['the disk answers too slowly']
    answers.set()
    assert store.flush(30)
    found = verify_journal(tmp_path / 'journal.jsonl')
    assert (found.head.hash, found.problem) == (store.head.hash, '')


@pytest.mark.parametrize('disk', ['full, with a power cut', 'read-only'])
def test_the_latch_and_its_records_survive_restarts_on_a_bad_disk(
    tmp_path, monkeypatch, memory, disk
):
    bench, store = guarding(tmp_path)
    size = (tmp_path / 'state.reserve').stat().st_size
    with monkeypatch.context() as patch:
        patch.setattr(journal.Journal, 'sync', failing(errno.ENOSPC))
        patch.setattr(snapshot, 'write_atomic', failing(errno.ENOSPC))
        if disk == 'read-only':
            patch.setattr(snapshot.ReserveFile, 'write', failing(errno.EROFS))
        store.record(bench.run(1).events)
        for _ in range(2):
            assert store.flush(30)
            store.close()
            if disk != 'read-only':
                next(memory.iterdir()).unlink()
            store = Store(tmp_path)
            assert (latched(store), store.damage) == ([('drum', 'outside')], {})
            store.save(store.saved)
            store.record([Event('started')])
    store.save(store.saved)
    assert store.flush(30)
    store.close()
    path = tmp_path / 'journal.jsonl'
    assert verify_journal(path).problem == ''
    assert bench.events[0].id in [event.id for event in read_journal(path)]
    assert ((tmp_path / 'state.reserve').stat().st_size, list(memory.iterdir())) == (size, [])


def test_a_power_cut_in_a_write_to_the_reserve_leaves_the_snapshot_before(tmp_path):
    reserve, state = snapshot.ReserveFile(tmp_path), Bench().guard.save().as_dict()
    for number in (1, 2, 3):
        reserve.write(snapshot.Snapshot(state, journal.Head(number)))
    assert snapshot.ReserveFile(tmp_path).read().head.sequence == 3
    with open(tmp_path / 'state.reserve', 'r+b') as file:
        file.seek(snapshot.SLOT_BYTES + 40)
        file.write(bytes(20))
    assert snapshot.ReserveFile(tmp_path).read().head.sequence == 2


def test_what_memory_holds_of_a_deleted_folder_is_not_restored(tmp_path, monkeypatch):
    bench, store = guarding(tmp_path)
    monkeypatch.setattr(journal.Journal, 'sync', failing(errno.EROFS))
    store.record(bench.run(1).events)
    store.close()
    for file in tmp_path.iterdir():
        file.unlink()
    assert Store(tmp_path).saved.packages == {}


def test_without_snapshots_only_the_end_is_read_and_unknown_packages_are_guarded(
    tmp_path, monkeypatch
):
    store = Store(tmp_path)
    store.record([Event('armed', package='drum', tag='a'), *[Event('gap') for _ in range(50)]])
    store.record([Event('delivered', package='crate', tag='b')])
    store.record([Event('raised', level=Level.ALARM, cause='external')])
    assert store.flush(30)
    store.close()
    monkeypatch.setattr(recovery, 'MAX_RECORDS', 10)
    store = Store(tmp_path, vehicle())
    custody = {name: package.custody for name, package in store.saved.packages.items()}
    assert custody == {'drum': Custody.GUARDED, 'crate': Custody.DELIVERED}
    assert (latched(store), store.head.sequence) == ([('', 'external')], 53)
    assert list(store.damage) == ['state.json']


@pytest.mark.parametrize('reserve', [True, False])
def test_with_the_journal_and_the_state_both_zeroed_no_package_is_let_go(tmp_path, reserve):
    stolen(tmp_path)
    for name in ['journal.jsonl', 'state.json'] + ['state.reserve'] * (not reserve):
        (tmp_path / name).write_bytes(bytes(3 * journal.MAX_LINE_BYTES))
    store = Store(tmp_path, vehicle())
    assert [each.custody for each in store.saved.packages.values()] == [Custody.GUARDED] * 2
    assert store.damage.keys() == {'journal.jsonl', 'state.json'}
    store.record([Event('started')])
    assert store.flush(30)
    assert [event.kind for event in read_journal(tmp_path / 'journal.jsonl')] == ['started']


def test_an_edit_after_the_snapshot_is_damage(tmp_path):
    stolen(tmp_path)
    path = tmp_path / 'journal.jsonl'
    before, _, after = path.read_bytes().rpartition(b'"drum"')
    path.write_bytes(before + b'"tank"' + after)
    assert 'edited' in Store(tmp_path).damage['journal.jsonl']
