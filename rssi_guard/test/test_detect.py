"""`detect`: the live cores over a file."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from movement_detector.model import load_model
from movement_detector.offline import detect
from rssi_common.readings import Readings, write_readings
from rssi_guard.cli import main
from rssi_sim import DEMO_MODEL
from rssi_sim.world import World

MODEL = load_model(DEMO_MODEL)


def record(seconds, steal_at=None, seed=4):
    """Return two packages' rows, interleaved. The first may be stolen."""
    world, rounds = World('A', tags=2, seed=seed), []
    for count in range(seconds * 5):
        if steal_at is not None and count == steal_at * 5:
            world.steal(0)
        rounds.append(world.step()[:, [world.anchors.index(name) for name in MODEL.anchors]])
    point, time_s = np.tile(np.int32([0, 1]), len(rounds)), np.arange(len(rounds)).repeat(2) / 5
    region = np.full(len(point), -1, np.int32)
    return Readings(MODEL.anchors, ('a', 'b'), (), point, time_s, region, np.concatenate(rounds))


def onsets(*blocks):
    return sorted((p, round(t, 3), level, cause) for p, t, level, cause in detect(MODEL, blocks))


QUIET, THEFT = record(70), record(70, steal_at=25)


def test_the_command_names_the_stolen_package_and_no_other(tmp_path, capsys):
    write_readings(tmp_path / 'trip.csv', THEFT)
    assert main(['detect', str(DEMO_MODEL), str(tmp_path / 'trip.csv')]) == 0
    header, *lines = capsys.readouterr().out.splitlines()
    alarms = [line.split(',') for line in lines if ',alarm,' in line]
    assert header == 'point,time_s,level,cause'
    assert {alarm[0] for alarm in alarms} == {'a'}
    assert alarms[0][3] == 'outside'
    assert 25 < float(alarms[0][1]) < 40


@pytest.mark.slow
def test_a_point_that_was_never_guarded_is_named_even_in_an_ascii_locale(tmp_path):
    trip = replace(THEFT, points=('Fût', 'Tür'))
    write_readings(tmp_path / 'é.csv', trip.rows((trip.point == 0) | (trip.time_s < 14.9)))
    ascii_only = {'LC_ALL': 'C', 'PYTHONUTF8': '0', 'PYTHONCOERCECLOCALE': '0'}
    command = [sys.executable, '-m', 'rssi_guard', 'detect', DEMO_MODEL, tmp_path / 'é.csv']
    done = subprocess.run(command, env=os.environ | ascii_only, capture_output=True, check=True)
    assert '\nFût,' in done.stdout.decode()
    assert "no alarm was possible: 1 of 2 points ('Tür')" in done.stderr.decode()


def test_a_package_that_is_outside_alarms_when_it_is_armed():
    world = World('A', tags=1)
    world.open_doors()
    world.place(0, [-2.5, 0, 1])
    rssi = np.concatenate([world.step() for _ in range(100)])
    outside = replace(QUIET.rows(np.s_[:200:2]), anchors=world.anchors, rssi=rssi)
    assert [row for row in onsets(outside) if row[2] == 'alarm'] == [('a', 15, 'alarm', 'outside')]


@pytest.mark.slow
@settings(max_examples=25)
@given(st.integers(0, 250), st.integers(1, 80))
def test_empty_rows_and_a_gap_mean_the_same(first, count):
    lost = (QUIET.point == 0) & np.isin(
        np.rint(QUIET.time_s * 5), range(first + 1, first + 1 + count)
    )
    emptied = replace(QUIET, rssi=np.where(lost[:, None], np.float32(np.nan), QUIET.rssi))
    found = onsets(emptied)
    assert found == onsets(QUIET.rows(~lost))
    due_s, back_s = max(first / 5 + 10, 15), (first + count + 1) / 5
    expected = [('a', round(due_s, 3), 'alarm', 'silent')] * (back_s > due_s + 0.01)
    assert [row for row in found if row[2] == 'alarm'] == expected


@pytest.mark.slow
@settings(max_examples=25)
@given(st.lists(st.integers(1, 699), unique=True, max_size=6).map(sorted))
def test_no_cut_into_blocks_and_no_later_row_changes_an_onset(cuts):
    whole = onsets(THEFT)
    blocks = [THEFT.rows(part) for part in np.split(np.arange(700), cuts)]
    assert onsets(*blocks) == whole
    assert set(onsets(blocks[0])) <= set(whole)


def test_frozen_readings_are_a_warning():
    frozen = QUIET.rssi.copy()
    frozen[200::2] = frozen[200]
    assert ('a', 50, 'warning', 'frozen_readings') in onsets(replace(QUIET, rssi=frozen))


@pytest.mark.parametrize('every', [5, 12])
def test_a_slow_tag_is_not_taken_for_a_silent_one(every):
    slow = QUIET.rows(np.rint(QUIET.time_s * 5) % every == 0)
    assert [row for row in onsets(slow) if row[3] == 'silent'] == []
