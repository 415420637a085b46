"""`play`: files through TCP into the real nodes."""

import csv
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from rssi_bringup.supervisor import Supervisor
from rssi_common.readings import read_readings, write_readings
from rssi_common.ros import topics
from rssi_guard.cli import main
from rssi_sim import DEMO_MODEL
from rssi_sim.player import Track
from rssi_sim.rig import write_vehicle

WALKS = Path(__file__).parents[2] / 'shared' / 'real' / 'tetam-ble'
SECONDS = 24  # of each walk
ROUND_S = 0.5


def rows_of(*arguments):
    command = [sys.executable, '-m', 'rssi_guard', *map(str, arguments)]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True)
    return sorted(
        (row['point'], row['level'], row['cause'], float(row['time_s']))
        for row in csv.DictReader(done.stdout.splitlines())
    )


@pytest.mark.slow
@pytest.mark.skipif(not WALKS.exists(), reason='needs the measured walks in ../shared/real')
def test_measured_walks_raise_what_detect_says_within_a_round(tmp_path):
    model, tracks = tmp_path / 'model.npz', tmp_path / 'tracks.csv'
    assert main(['train', str(WALKS / 'survey.csv'), '--out', str(model), '--method', 'paper']) == 0
    walks = read_readings(WALKS / 'tracks.csv', timed=True)
    walks = walks.take(walks.time_s <= SECONDS)
    walks.rssi[(walks.point == 1) & (walks.time_s > 17) & (walks.time_s < 21)] = np.nan
    write_readings(tracks, replace(walks, time_s=walks.time_s + 100 * walks.point))

    expected, live = rows_of('detect', model, tracks), rows_of('play', tracks, '--model', model)
    assert {row[1:3] for row in expected} == {('alarm', 'outside'), ('warning', 'silent')}
    assert [row[:3] for row in live] == [row[:3] for row in expected]
    assert [row[3] for row in live] == pytest.approx([row[3] for row in expected], abs=ROUND_S)


@pytest.mark.slow
def test_it_plays_twice_into_nodes_that_are_running(tmp_path, domain, client):
    anchors = [f'ap{number}' for number in range(1, 10)]
    path = write_vehicle(tmp_path, anchors, 2, DEMO_MODEL)
    tracks = tmp_path / 'tracks.csv'
    lines = [f'{time_s},{point}' + ',-40' * 9 for point in 'abc' for time_s in (7, 7.2, 7.4)]
    tracks.write_text('\n'.join([f'time_s,point,{",".join(anchors)}', *lines]))
    regions = client.listen(topics.REGION)
    nodes = ['driver', 'filter', 'detector']
    with Supervisor(path, domain=domain, composed=True, nodes=nodes):
        for _ in range(2):
            rows_of('play', tracks, '--vehicle', path, '--domain', domain, '--point', 'b')
    assert [each.tag for array in regions.messages for each in array.estimates] == ['tag1'] * 6


@pytest.mark.parametrize(
    ('rows', 'options', 'words'),
    [
        ('0,x,-40\n0,y,-40', [], 'more points than there are tags (1)'),
        ('0,x,-40', ['--point', 'z'], 'no point "z"'),
        (''.join(f'{n / 1000},x,-40\n' for n in range(100)), [], 'over 40 rows a second'),
    ],
    ids=['too many points', 'unknown point', 'too fast'],
)
def test_what_cannot_be_played_gets_one_message(tmp_path, capsys, rows, options, words):
    tracks = tmp_path / 'tracks.csv'
    tracks.write_text(f'time_s,point,a\n{rows}')
    vehicle = write_vehicle(tmp_path, ['a'], 1, 'unused')
    assert main(['play', str(tracks), '--vehicle', str(vehicle), *options]) == 2
    shown = capsys.readouterr()
    assert (shown.out, str(tracks) in shown.err, words in shown.err) == ('', True, True)


@pytest.mark.parametrize(
    ('step_s', 'mode'), [(0.1, 'beacon'), (0.5, 'beacon'), (1, 'duty'), (2.43, 'scan')]
)
def test_a_track_gets_a_tag_of_its_pace(step_s, mode):
    assert Track('', np.arange(9) * step_s, np.zeros((9, 1))).mode == mode
