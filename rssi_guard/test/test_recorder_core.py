"""Splitting, the disk budget, and what a restarted recorder keeps."""

import pytest
from rosbags.highlevel import AnyReader

from rssi_common import topics
from rssi_guard.bags.schemas import channel_of
from rssi_guard.bags.writing import is_sealed, mcap_of
from rssi_guard.recorder.overlap import Overlap

YEAR_S = 365 * 86_400


def read(bag):
    with AnyReader([bag]) as reader:
        return [(c.topic, ns, reader.deserialize(d, c.msgtype)) for c, ns, d in reader.messages()]


def numbers(studio):
    return [int(bag.name[:6]) for bag in studio.shelf.bags()]


def test_every_split_starts_with_the_current_alarm_and_no_scan_is_lost(make_studio):
    studio = make_studio(split_s=2)
    studio.state(sounding=True)
    studio.drive(7)
    bags = [read(bag) for bag in studio.finish()]
    assert len(bags) == 4
    assert all(bag[0][0] == '/alarm' and bag[0][2].sounding for bag in bags)
    sequences = [m.stream.sequence for bag in bags for topic, _, m in bag if topic == '/scans']
    assert sequences == list(range(1, 36))


def test_a_clock_step_starts_a_bag_and_the_order_stays_that_of_recording(studio):
    for step_s in 0, YEAR_S, -YEAR_S, -YEAR_S - 0.5:  # the last is too small to split for
        studio.step_s = step_s
        studio.drive(1)
    bags = [read(bag) for bag in studio.finish()]
    assert [bag[0][2].stream.sequence for bag in bags] == [1, 6, 11]
    assert [round((bag[0][1] / 1e9 - studio.EPOCH_S) / YEAR_S) for bag in bags] == [0, 1, -1]
    assert [bag[-1][1] - bag[0][1] for bag in bags] == [8e8, 8e8, 18e8]


@pytest.mark.parametrize('step_s', [0, -YEAR_S])
def test_the_budget_spares_the_journal_the_alarm_and_the_newest_bags(make_studio, step_s):
    studio = make_studio(split_s=2)
    studio.drive(11)
    studio.tape.mark_alarm()  # in the sixth bag
    studio.drive(1)
    studio.step_s = step_s
    studio.drive(16)
    bags = studio.finish()
    strangers = [studio.data / 'journal.jsonl', studio.shelf.folder / 'notes.txt']
    for path in strangers:
        path.write_text('precious')
    size = sum(path.stat().st_size for bag in bags for path in bag.iterdir())

    assert studio.shelf.trim(bags, size, keep_s=3)
    assert numbers(studio) == list(range(1, 15))
    assert studio.shelf.trim(bags, size - 1, keep_s=3)
    assert numbers(studio) == list(range(2, 15))
    assert not studio.shelf.trim(studio.shelf.bags(), 1, keep_s=3)
    assert numbers(studio) == [4, 5, 6, 7, 8, 13, 14]
    assert all(path.read_text() == 'precious' for path in strangers)


def test_the_next_start_seals_what_a_crash_left_at_any_step(make_studio):
    crashed = make_studio(split_s=1)
    crashed.drive(5)
    crashed.tape.close()
    torn, drafted, empty, bare, foreign = crashed.shelf.bags()
    mcap_of(torn).write_bytes(mcap_of(torn).read_bytes()[:-7])
    (drafted / '.half.draft').write_bytes(b'half')
    mcap_of(empty).write_bytes(b'\x89MC')
    mcap_of(bare).unlink()
    (empty / 'keep').touch()
    mcap_of(foreign).write_text('something else')

    assert make_studio().finish() == [torn, drafted, foreign]
    assert (len(read(torn)), len(read(drafted))) == (4, 5)
    assert not list(drafted.glob('.*'))
    assert (drafted / 'keep').exists()
    assert not is_sealed(foreign)
    assert mcap_of(foreign).read_text() == 'something else'


def test_without_room_recording_fails_and_the_next_bag_has_the_latest_alarm(make_studio):
    studio = make_studio(reserve_mb=1e8)
    with pytest.raises(OSError, match='MB is free'):
        studio.state(sounding=True)
    studio.shelf.free_bytes = lambda: 10**15
    studio.drive(0.2)
    assert read(studio.finish()[0])[0][2].sounding


def test_what_is_sent_again_after_a_restart_is_recorded_once(studio):
    batches = [studio.batch({}) for _ in range(3)]
    studio.write(topics.SCANS, batches[0])
    studio.write(topics.SCANS, batches[1])
    for step_s, expected in (0, [False, False, True]), (-YEAR_S, [True, True, True]):
        studio.step_s = step_s
        overlap = Overlap(studio.shelf.bags(), [channel_of(topics.SCANS)])
        assert [overlap.is_new(studio.entry(topics.SCANS, b)) for b in batches] == expected
