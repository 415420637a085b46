"""Labelling trips, holding them out, and judging a new model on them."""

import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from harness.fake_recorder import FakeRecorder
from movement_detector.inference.flags import DetectionFlag
from movement_detector.model import load_model
from movement_detector.training import train as training
from movement_detector.training.recorded import Rounds
from rssi_common.causes import Level
from rssi_common.errors import UserError
from rssi_common.events import Event, Kind, Sighting
from rssi_common.journal import Head, Journal
from rssi_common.readings import write_readings
from rssi_guard.cli import main
from rssi_guard.trips import from_journal, tracks
from rssi_guard.trips.comparison import SignTest, TripScore
from rssi_guard.trips.learning import TripCounts, TripOutcome, held_out_trips, read_trips
from rssi_guard.trips.summary import summary
from rssi_guard.trips.tracks import Period, RoundStore, TagRecording, within
from rssi_records.bags.journalled import TimedEvent
from rssi_sim import DEMO_MODEL, generate, kinds
from rssi_sim.truck import Truck

RELEASED = Path(__file__).parents[2] / 'test/data/release_e6e5f7a'
INF = float('inf')


@pytest.fixture
def store(tmp_path):
    with open(tmp_path / 'rounds', 'w+b') as file:
        yield RoundStore(file, ('sill', 'front'))


def event(at, kind, package='drum', **fields):
    return Event(kind.value, stamp=at, shipment='S', package=package, tag='tag1', **fields)


def alarm(at, kind=Kind.RAISED, **fields):
    return event(at, kind, level=Level.ALARM, cause='outside', id=f'{kind.value}{at}', **fields)


def marked(at, raised_at, kind=Kind.FALSE_ALARM):
    return alarm(at, kind, alarm_id=f'raised{raised_at}')


def labelled(*events):
    timed = [TimedEvent(each, each.stamp, each.stamp) for each in (event(0, Kind.ARMED), *events)]
    return from_journal.label(timed, Path())


CLEARED = alarm(1100, Kind.CLEARED)
AROUND_THE_ALARM = [(15, 700), (1160, INF)]


@pytest.mark.parametrize(
    ('events', 'inside'),
    [
        ([], [(15, INF)]),
        ([event(500, Kind.RAISED, level=Level.WARNING, cause='handled')], [(15, INF)]),
        ([event(500, Kind.RELEASED), event(900, Kind.ARMED)], [(15, 440), (915, INF)]),
        ([event(500, Kind.SIGNED_OFF), event(600, Kind.DELIVERED)], [(15, 440)]),
        ([event(500, Kind.TAG_REMOVED), event(500, Kind.DELIVERED)], [(15, 440)]),
        ([alarm(1000)], [(15, 700)]),
        ([alarm(1000, last_inside=Sighting(800))], [(15, 500)]),
        ([alarm(1000), alarm(1010, Kind.ACKNOWLEDGED), event(1020, Kind.ARMED)], [(15, 700)]),
        ([alarm(1000), CLEARED], AROUND_THE_ALARM),
        ([alarm(1000, package=''), replace(CLEARED, package='')], AROUND_THE_ALARM),
        ([alarm(1000, package='crate')], [(15, INF)]),
        ([alarm(1000), CLEARED, marked(5000, 1000)], [(15, INF)]),
        ([alarm(1000), alarm(1050), CLEARED, marked(1100, 1050)], [(15, INF)]),
        (
            [alarm(1000), alarm(1400), replace(CLEARED, stamp=1500), marked(1500, 1400)],
            [(15, 700), (1560, INF)],
        ),
        (
            [
                alarm(1000),
                CLEARED,
                marked(1100, 1000),
                marked(1200, 1000, Kind.FALSE_ALARM_WITHDRAWN),
            ],
            AROUND_THE_ALARM,
        ),
        ([alarm(1000), CLEARED, marked(1100, 1000), event(9000, Kind.MISSING)], []),
    ],
)
def test_only_guarded_time_with_no_unexplained_alarm_is_inside(events, inside):
    (track,) = labelled(*events)
    assert track.inside == inside


def test_a_delivery_is_an_exit_unless_the_tag_stayed_aboard():
    delivered = event(500, Kind.SIGNED_OFF), event(600, Kind.DELIVERED)
    assert labelled(*delivered)[0].delivered_s == 600
    assert labelled(*delivered, event(700, Kind.ARMED))[0].delivered_s is None
    assert labelled(event(600, Kind.TAG_REMOVED), delivered[1])[0].delivered_s is None


def test_a_new_tag_begins_a_new_track():
    old, new = labelled(replace(event(500, Kind.TAG_REPLACED), tag='tag2'))
    assert (old.inside, new.inside, new.stream[1]) == ([(15, 440)], [(515, INF)], 'tag2')


def record(recorder, *steps):
    """Journal each event and drive for each number of seconds, with a state each second."""
    recorder.data.mkdir(exist_ok=True)
    journal = Journal(recorder.data / 'journal.jsonl', Head())
    for step in steps:
        if isinstance(step, Event):
            journal.add([replace(step, stamp=recorder.wall_ns / 1e9)])
            journal.sync()
        elif callable(step):
            step()
        else:
            for _ in range(step):
                head = journal.head
                recorder.state(journal_sequence=head.sequence, journal_hash=head.hash)
                recorder.drive(1, ['tag1'])
    recorder.finish()


def inside_times(track, store):
    rounds = store.read(track)
    return rounds.time_s[within(rounds, track.inside)]


def test_a_folder_is_labelled_whatever_its_clock_did(tmp_path, store):
    recorder = FakeRecorder(tmp_path / 'data')
    record(
        recorder,
        *(event(0, Kind.STARTED), 10, event(0, Kind.ARMED), 20),
        lambda: setattr(recorder, 'step_s', -3600),
        lambda: recorder.drive(20, ['tag1']),  # with no detector
        *(90, event(0, Kind.RELEASED), 10),
    )
    (track,) = read_trips([recorder.data] * 2, store)
    time_s = inside_times(track, store)
    assert time_s[[0, -1]] == pytest.approx([25, 80], abs=0.5)
    assert not ((time_s > 35) & (time_s < 49)).any()

    (recorder.data / 'journal.jsonl').unlink()
    other = Journal(recorder.data / 'journal.jsonl', Head())
    other.add([event(5, Kind.ARMED)])
    other.sync()
    with pytest.raises(UserError, match='nothing to learn from'):
        read_trips([recorder.data], store)


def test_a_released_folder_gives_its_delivery_and_never_its_theft(tmp_path, monkeypatch):
    monkeypatch.setattr(from_journal, 'SETTLING_S', 1)  # its trip lasted half a minute
    monkeypatch.setattr(from_journal, 'BEFORE_LEAVING_S', 1)
    folder = shutil.copytree(RELEASED / 'data', tmp_path / 'data')
    with open(tmp_path / 'rounds', 'w+b') as file:
        store = RoundStore(file, load_model(RELEASED / 'model.npz').anchors)
        found = {track.stream[1]: track for track in read_trips([folder], store)}
        assert set(found) == {'tag2', 'tag3'}
        assert len(inside_times(found['tag2'], store)) > 50
        assert found['tag3'].delivered_s == pytest.approx(19.4, abs=1)

        journal = folder / 'journal.jsonl'
        journal.write_text(journal.read_text().replace('"alarm"', '"warning"'))
        with pytest.raises(UserError, match='is damaged'):
            read_trips([folder], store)


def readings_file(path, *parts):
    """Write one point, of (seconds, region, dBm) in turn."""
    rows = [(region, dbm) for seconds, region, dbm in parts for _ in range(seconds)]
    lines = (f'{time_s},p,{region},{dbm},{dbm}\n' for time_s, (region, dbm) in enumerate(rows))
    path.write_text('time_s,point,region,front,sill\n' + ''.join(lines))
    return path


@pytest.mark.parametrize(
    ('rest', 'inside', 'outside'),
    [
        ([(20, 'interior', -90), (20, 'rear', '')], [(15, 159)], [(220, 239)]),  # bagged first
        ([(40, 'interior', '')], [(15, 139)], []),
        ([(50, '', -60), (50, 'Interior', -60)], [(15, 200), (250, 299)], []),
        ([(50, 'rear', -70), (50, 'interior', -60)], [(15, 140), (265, 299)], [(200, 250)]),
    ],
)
def test_a_file_is_inside_only_well_before_an_exit_or_silence(
    tmp_path, store, rest, inside, outside
):
    path = readings_file(tmp_path / 'trip.csv', (200, 'interior', -60), *rest)
    (track,) = read_trips([path], store)
    assert (track.inside, track.outside) == (inside, outside)


def test_trips_with_no_labels_or_too_many_rounds_are_refused(tmp_path, store, monkeypatch):
    with pytest.raises(UserError, match="no point is heard in the region 'interior'"):
        read_trips([readings_file(tmp_path / 'a.csv', (99, '', -60))], store)
    with pytest.raises(UserError, match='holds no journal'):
        read_trips([tmp_path], store)
    monkeypatch.setattr(tracks, 'MAX_ROUNDS', 150)
    with pytest.raises(UserError, match='hold over 150 rounds'):
        read_trips([readings_file(tmp_path / 'b.csv', (99, 'interior', -60))], store)


def test_a_trip_stays_held_out_when_more_are_added():
    few, many = ({str(number) for number in range(count)} for count in (100, 1000))
    assert held_out_trips(few) == held_out_trips(many) & few
    assert 200 < len(held_out_trips(many)) < 300
    assert [len(held_out_trips(trips)) for trips in ('a', 'ab', 'cd', 'ef')] == [0, 1, 1, 1]


def test_an_alarm_that_flickers_is_one_false_alarm_and_silence_catches_an_exit():
    time_s = np.arange(1000.0)
    flags = np.where(np.isin(time_s, [5, 100, 110, 500]), DetectionFlag.OUTSIDE.value, 1)
    track = TagRecording('trip', '', Period(0, 1100), [Period(15, 900)], [Period(995, 1100)])
    score = TripScore()
    score.add(track, Rounds(time_s, np.zeros((1000, 2))), flags)
    assert (score.false_alarms, score.exit_delays_s) == ({'trip': 2}, [14])


def verdict(old, new, set_down_lost=0.0, **of_new):
    counts = TripCounts({'trip'}, 10)
    scores = (
        TripScore(Counter(old), exit_delays_s=[1.0]),
        TripScore(Counter(new), **({'exit_delays_s': [1.0]} | of_new)),
    )
    return ' '.join(summary(TripOutcome(counts, counts, *scores, set_down_lost), 'old').split())


def test_a_model_is_better_only_on_the_evidence_of_several_trips():
    assert SignTest(9, 1).p_value == pytest.approx(11 / 1024)
    assert 'The new model is better' in verdict('abcde', '')
    assert 'The new model is worse' in verdict('', 'abcde')
    assert 'at least 10 more hours' in verdict('abcd', '')
    assert 'at least 160 more hours' in verdict('a' * 50, '')
    assert 'had no false alarm' in verdict('', '')
    assert 'misses more exits' in verdict('abcdefgh', '', exit_delays_s=[INF])
    assert 'comes 2.0 s later' in verdict('abcdefgh', '', exit_delays_s=[3.0])
    assert 'misses 9 more in 100' in verdict('abcdefgh', '', set_down_lost=0.09)
    assert 'The new model is better' in verdict('abcdefgh', '', set_down_lost=0.02)


@pytest.mark.slow
def test_the_command_compares_with_the_model_that_it_replaces_and_keeps_it(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(training, '_TRAINING_BATCHES', 20)
    monkeypatch.setattr(training, '_VALIDATION_BATCHES', 8)
    monkeypatch.setattr('movement_detector.training.adaptation._SYNTHETIC_BATCHES', 8)
    monkeypatch.setattr('movement_detector.training.adaptation._STEPS', 30)
    truck, anchors = Truck('A'), len(load_model(DEMO_MODEL).anchors)
    survey, trips, out = (tmp_path / name for name in ('survey.csv', 'trips.csv', 'model.npz'))
    write_readings(survey, generate.survey(truck, anchors, 200))
    with open(trips, 'wb') as file:
        for index, each in enumerate(generate.shipments(truck, anchors, [kinds.walk_out] * 8, 1)):
            write_readings(file, each.readings, header=not index)
    shutil.copy(DEMO_MODEL, out)
    assert main(['train', str(survey), '--out', str(out), '--trips', str(trips)]) == 0
    printed = capsys.readouterr().out
    assert f'The old model is {out}' in printed
    assert 'recorded exits' in printed
    assert 'not shown to be better' in printed
    (kept,) = tmp_path.glob('model.*.npz')
    assert kept.read_bytes() == Path(DEMO_MODEL).read_bytes() != out.read_bytes()
    assert load_model(out).temporal
