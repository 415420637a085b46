"""`rssi-guard export`, on recordings that are written here."""

import numpy as np
import pytest
from hypothesis import strategies as st

from rssi_common.readings import read_readings
from rssi_common.ros import topics
from rssi_guard.cli import main
from rssi_sim import DEMO_MODEL
from rssi_sim.world import World

YEAR_S = 365 * 86_400
names = st.text('aZ9é箱_', max_size=9)


def export(recorder):
    out = recorder.data.parent / 'readings.csv'
    assert main(['export', str(recorder.data), '--out', str(out)]) == 0
    return read_readings(out, timed=True)


def test_export_keeps_values_and_gives_each_shipment_its_own_points(recorder):
    recorder.state()
    recorder.write(topics.SCANS, recorder.batch({'tag1': [-51, np.nan], 'tag2': [-60, -61]}))
    recorder.shipment = '=1+1'
    recorder.state()
    recorder.write(topics.SCANS, recorder.batch({'tag1': [-52, -70]}))
    readings = export(recorder)
    assert readings.points == ('S-1/tag1', 'S-1/tag2', '=1+1/tag1')
    assert readings.anchors == recorder.ANCHORS
    np.testing.assert_array_equal(readings.rssi, [[-51, np.nan], [-60, -61], [-52, -70]])


def test_exported_time_ignores_clock_steps_and_repeats_and_sorts_in_backlog(make_recorder):
    recorder = make_recorder(split_s=1)
    for step_s in 0, YEAR_S, -YEAR_S:
        recorder.step_s = step_s
        recorder.drive(2, ['tag1'])
    late = recorder.batch({'tag1': [-99, -99]}, age_s=4.1)
    recorder.write(topics.SCANS, late)
    recorder.write(topics.SCANS, late)
    recorder.run, recorder.sequence, recorder.steady_s = 'after a reboot', 0, 0.0
    recorder.step_s += 66.2
    recorder.drive(0.2, ['tag1'])
    readings = export(recorder)
    np.testing.assert_allclose(readings.time_s, sorted([*np.arange(30) * 0.2, 1.9, 66.2]))
    assert readings.time_s[readings.rssi[:, 0] == -99] == 1.9


@pytest.mark.slow
def test_detect_sees_in_an_export_that_a_tag_fell_silent_for_good(recorder, capsys):
    world = World(tags=2, seed=1)
    recorder.ANCHORS = tuple(world.anchors)
    for recorder.shipment in 'S-1', 'S-2':
        recorder.state()
        for number in range(200):
            rounds = zip(['tag1', 'tag2'][: 2 if number < 100 else 1], world.step(), strict=False)
            recorder.write(topics.SCANS, recorder.batch(dict(rounds)))
    export(recorder)
    assert main(['detect', str(DEMO_MODEL), str(recorder.data.parent / 'readings.csv')]) == 0
    onsets = [row.split(',') for row in capsys.readouterr().out.splitlines()]
    assert [(point, cause) for point, _, level, cause in onsets if level == 'alarm'] == [
        ('S-1/tag2', 'silent'),
        ('S-2/tag2', 'silent'),
    ]


def test_export_keeps_rounds_that_come_ten_minutes_late(make_recorder):
    recorder = make_recorder(split_s=100)
    for _ in range(40):
        recorder.steady_s += 60
        recorder.write(topics.SCANS, recorder.batch({'tag1': [-50, -50]}))
        recorder.write(topics.SCANS, recorder.batch({'tag1': [-99, -99]}, age_s=630))
    readings = export(recorder)
    assert (readings.rssi[:, 0] == -99).sum() == 40


def test_export_replaces_neither_a_bag_nor_an_earlier_export(recorder, capsys):
    recorder.drive(1)
    export(recorder)
    bag = next(recorder.data.rglob('*.mcap'))
    assert main(['export', str(bag), '--out', str(bag), '--force']) == 2
    assert main(['export', str(bag), '--out', str(recorder.data.parent / 'readings.csv')]) == 2
    assert capsys.readouterr().err.count('exists') == 2
