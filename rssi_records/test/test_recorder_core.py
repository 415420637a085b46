"""Splitting, the disk budget, and what a restarted recorder keeps."""

import errno
import os
import threading
import time
from pathlib import Path

import pytest
from rosbags.highlevel import AnyReader

from rssi_common.ros import topics
from rssi_records.bags.schemas import topic_info
from rssi_records.bags.writing import is_finalized, mcap_of
from rssi_records.recorder import bag_store, disk_threads
from rssi_records.recorder.duplicates import DuplicateFilter
from rssi_records.recorder.settings import RecorderSettings

YEAR_S = 365 * 86_400


def read(bag):
    with AnyReader([bag]) as reader:
        return [(c.topic, ns, reader.deserialize(d, c.msgtype)) for c, ns, d in reader.messages()]


def numbers(recorder):
    return [int(bag.name[:6]) for bag in recorder.store.bags()]


def test_every_split_starts_with_the_current_alarm_and_no_scan_is_lost(make_recorder):
    recorder = make_recorder(split_s=2)
    recorder.state(sounding=True)
    recorder.drive(7)
    bags = [read(bag) for bag in recorder.finish()]
    assert len(bags) == 4
    assert all(bag[0][0] == '/alarm' and bag[0][2].sounding for bag in bags)
    sequences = [m.stream.sequence for bag in bags for topic, _, m in bag if topic == '/scans']
    assert sequences == list(range(1, 36))


def test_a_clock_step_starts_a_bag_and_the_order_stays_that_of_recording(recorder):
    for step_s in 0, YEAR_S, -YEAR_S, -YEAR_S - 0.5:  # the last is too small to split for
        recorder.step_s = step_s
        recorder.drive(1)
    bags = [read(bag) for bag in recorder.finish()]
    assert [bag[0][2].stream.sequence for bag in bags] == [1, 6, 11]
    assert [round((bag[0][1] / 1e9 - recorder.EPOCH_S) / YEAR_S) for bag in bags] == [0, 1, -1]
    assert [bag[-1][1] - bag[0][1] for bag in bags] == [8e8, 8e8, 18e8]


@pytest.mark.parametrize('step_s', [0, -YEAR_S])
def test_the_budget_spares_the_journal_the_alarm_and_the_newest_bags(make_recorder, step_s):
    recorder = make_recorder(split_s=2)
    recorder.drive(11)
    recorder.writer.mark_alarm()  # in the sixth bag
    recorder.drive(1)
    recorder.step_s = step_s
    recorder.drive(16)
    bags = recorder.finish()
    strangers = [recorder.data / 'journal.jsonl', recorder.store.folder / 'notes.txt']
    for path in strangers:
        path.write_text('precious')
    size = sum(path.stat().st_size for bag in bags for path in bag.iterdir())

    assert recorder.store.trim(bags, size, keep_s=3)
    assert numbers(recorder) == list(range(1, 15))
    assert recorder.store.trim(bags, size - 1, keep_s=3)
    assert numbers(recorder) == list(range(2, 15))
    assert not recorder.store.trim(recorder.store.bags(), 1, keep_s=3)
    assert numbers(recorder) == [4, 5, 6, 7, 8, 13, 14]
    assert all(path.read_text() == 'precious' for path in strangers)


def test_the_next_start_finalizes_what_a_crash_left_at_any_step(make_recorder):
    crashed = make_recorder(split_s=1)
    crashed.drive(5)
    crashed.writer.close()
    torn, drafted, empty, bare, foreign = crashed.store.bags()
    mcap_of(torn).write_bytes(mcap_of(torn).read_bytes()[:-7])
    (drafted / '.half.draft').write_bytes(b'half')
    mcap_of(empty).write_bytes(b'\x89MC')
    mcap_of(bare).unlink()
    (empty / 'keep').touch()
    mcap_of(foreign).write_text('something else')

    assert make_recorder().finish() == [torn, drafted, foreign]
    assert (len(read(torn)), len(read(drafted))) == (4, 5)
    assert not list(drafted.glob('.*'))
    assert (drafted / 'keep').exists()
    assert not is_finalized(foreign)
    assert mcap_of(foreign).read_text() == 'something else'


def test_without_room_recording_fails_and_the_next_bag_has_the_latest_alarm(make_recorder):
    recorder = make_recorder(reserve_mb=1e8)
    with pytest.raises(OSError, match='MB is free'):
        recorder.state(sounding=True)
    recorder.store.free_bytes = lambda: 10**15
    recorder.drive(0.2)
    assert read(recorder.finish()[0])[0][2].sounding


def test_what_is_sent_again_after_a_restart_is_recorded_once(recorder):
    batches = [recorder.batch({}) for _ in range(3)]
    recorder.write(topics.SCANS, batches[0])
    recorder.write(topics.SCANS, batches[1])
    for step_s, expected in (0, [False, False, True]), (-YEAR_S, [True, True, True]):
        recorder.step_s = step_s
        duplicates = DuplicateFilter(recorder.store.bags(), [topic_info(topics.SCANS)])
        assert [duplicates.is_new(recorder.entry(topics.SCANS, b)) for b in batches] == expected


def test_trimming_again_reads_no_bag_again_and_sees_a_removed_mark(make_recorder, monkeypatch):
    recorder = make_recorder(split_s=1)
    recorder.drive(8)
    bags = recorder.finish()
    for bag in bags[::2]:
        (bag / 'keep').touch()
    assert not recorder.store.trim(bags, 1, keep_s=0.5)
    monkeypatch.setattr(bag_store, '_duration_s', None)
    monkeypatch.setattr(Path, 'iterdir', None)
    (bags[0] / 'keep').unlink()
    assert not recorder.store.trim(recorder.store.bags(), 1, keep_s=0.5)
    assert recorder.store.bags() == bags[1:]


def until(threads, condition):
    deadline = time.monotonic() + 30
    while not condition(threads.problem):
        assert time.monotonic() < deadline, threads.problem
        threads.put(topic_info(topics.SECURE), bytes([0, 1, 0, 0, 1]))
        time.sleep(0.02)


@pytest.fixture
def threads(tmp_path, monkeypatch):
    monkeypatch.setattr(disk_threads, 'SYNC_S', 0.02)
    monkeypatch.setattr(disk_threads, 'RETRY_S', 0.02)
    started = disk_threads.DiskThreads(tmp_path / 'bags', RecorderSettings(), [])
    yield started
    started.close()


def test_a_sync_that_hangs_is_a_fault_until_one_is_quick(threads, monkeypatch):
    answers, asked = threading.Semaphore(0), []
    monkeypatch.setattr(disk_threads, 'STALLED_S', 0.5)
    monkeypatch.setattr(os, 'fdatasync', lambda _: asked.append(1) or answers.acquire())
    until(threads, lambda problem: 'does not answer' in problem and asked)
    answers.release()
    until(threads, lambda _: len(asked) == 2)
    assert 'does not answer' in threads.problem
    answers.release(10**6)
    until(threads, lambda problem: not problem)


@pytest.mark.parametrize('code', [errno.EROFS, errno.ENOSPC])
def test_a_disk_that_refuses_from_the_start_is_a_fault_until_it_is_well(threads, monkeypatch, code):
    def refuse(*_, **__):
        raise OSError(code, os.strerror(code))

    with monkeypatch.context() as failing:
        failing.setattr(Path, 'mkdir', refuse)
        until(threads, lambda problem: os.strerror(code) in problem)
    until(threads, lambda problem: not problem and threads.current)
