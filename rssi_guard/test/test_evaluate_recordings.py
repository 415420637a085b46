import numpy as np
import pytest

from movement_detector.inference.classifier import RegionClassifier, Scaling
from movement_detector.inference.mlp import Mlp
from movement_detector.model import PAPER, Model, save_model
from rssi_common.errors import UserError
from rssi_common.tables import table, text
from rssi_guard.cli import main
from rssi_guard.evaluation.recordings import score_labelled
from rssi_sim import DEMO_MODEL

STRONG, WEAK = -40, -80


@pytest.fixture(scope='module')
def model():
    """Says "outside" at once whenever its one anchor is weak."""
    scaling = Scaling(np.float32([-60]), np.float32([10]))
    network = Mlp((np.float32([[1, -1]]),), (np.zeros(2, np.float32),))
    classifier = RegionClassifier(scaling, network, None)
    return Model(PAPER, ('a',), ('interior', 'rear'), 1, 1.0, 1.0, classifier)


@pytest.fixture
def recording(tmp_path):
    def write(**points):
        """Write a round a second from (seconds, region, dBm) stretches, with points interleaved."""
        rows = []
        for point, stretches in points.items():
            rounds = [(region, dbm) for seconds, region, dbm in stretches for _ in range(seconds)]
            rows += [(1000 + t, point, r, dbm and dbm - t % 2) for t, (r, dbm) in enumerate(rounds)]
        lines = (','.join(map(str, row)) + '\n' for row in sorted(rows))
        (tmp_path / 'trip.csv').write_text('time_s,point,region,a\n' + ''.join(lines))
        return tmp_path / 'trip.csv'

    return write


def inside(seconds, dbm=STRONG):
    return seconds, 'interior', dbm


def outside(seconds, dbm=WEAK):
    return seconds, 'rear', dbm


@pytest.mark.parametrize('block', [table.BLOCK_CHARACTERS, 300])
def test_each_exit_of_a_walk_is_scored_afresh(model, recording, monkeypatch, block):
    monkeypatch.setattr(table, 'BLOCK_CHARACTERS', block)
    monkeypatch.setattr(text, 'PIECE_BYTES', 300)
    path = recording(
        walk=[
            outside(5),
            *(inside(20), (10, '', STRONG), outside(3, STRONG), outside(5)),  # found after 3 s
            *(inside(10), outside(5)),  # not yet armed
            *(inside(30), outside(20, STRONG)),  # missed
            *(inside(29), inside(1, WEAK), outside(5)),  # labelled a second late
            *(inside(30), outside(20, '')),  # found by its silence
        ],
        quiet=[inside(116)],
    )
    figures = score_labelled(model, path)
    assert figures.score.theft['exit'].delays == [3, np.inf, 0, 9]
    assert (figures.score.false_alarms, figures.unscored) == (0, 1)
    assert figures.hours_at_risk * 3600 == pytest.approx(15 + 15 + 14 + 15 + 100)


def test_time_after_a_latched_false_alarm_does_not_flatter_the_rate(
    model, recording, tmp_path, capsys
):
    path = recording(trip=[inside(375), inside(5, WEAK), inside(3000)])
    save_model(tmp_path / 'model', model)
    assert main(['evaluate', str(path), '--model', str(tmp_path / 'model')]) == 0
    report = capsys.readouterr().out
    assert 'False alarms: 1 in 0.1 guarded hours.\nThat is 10 an hour, and under 47.4 ' in report


def test_a_recording_that_guards_nothing_is_refused(model, recording):
    with pytest.raises(UserError, match=r'trip\.csv: .* nothing was guarded'):
        score_labelled(model, recording(a=[inside(4)], b=[outside(60)]))


@pytest.mark.slow
def test_simulated_shipments_are_scored_by_their_truth(tmp_path, capsys):
    options = ['--benign-hours', '0.1', '--thefts', '1', '--out', str(tmp_path)]
    assert main(['simulate', 'shipments', *options]) == 0
    truth = tmp_path / 'episodes.csv'
    command = ['evaluate', str(tmp_path / 'shipments.csv'), '--model', str(DEMO_MODEL)]
    assert main([*command, '--truth', str(truth)]) == 0
    rows = [line.replace(' ', '').split('|')[1:] for line in capsys.readouterr().out.splitlines()]
    assert ['parked', '1', '0.10', '0'] in [row[:4] for row in rows]
    assert ['dropped', '1', '0'] in [row[:3] for row in rows]

    truth.write_text(''.join(truth.read_text().splitlines(keepends=True)[:-1]))
    assert main([*command, '--truth', str(truth)]) == 2
    assert "the point '20' is not both here and in" in capsys.readouterr().err
