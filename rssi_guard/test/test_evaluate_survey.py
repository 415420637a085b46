import csv
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rssi_common.readings import read_readings, write_readings
from rssi_guard.cli import main
from rssi_guard.evaluation.confusion import ConfusionMatrix
from rssi_guard.markdown import markdown_table
from rssi_sim import generate
from rssi_sim.truck import Truck

surveys = pytest.importorskip('rssi_guard.evaluation.surveys', reason='needs the train extra')
metrics = pytest.importorskip('sklearn.metrics', reason='needs the train extra')

UCI = Path(__file__).parents[3] / 'shared/real/uci-wifi/survey.csv'


@pytest.fixture(scope='module')
def survey():
    return generate.survey(Truck('A'), 6, points=80, seed=3)


def papers_error(survey, splits, **settings):
    found = [
        surveys.Split(survey, surveys.EvaluationSettings(**settings), number)
        for number in range(splits)
    ]
    return np.mean([split.evaluate(surveys.PAPER).error for split in found])


@pytest.mark.slow
def test_the_papers_method_matches_the_papers_error_on_its_simulated_truck():
    assert papers_error(generate.survey(Truck('A'), 6, points=4000, seed=1), splits=1) <= 0.0083


@pytest.mark.slow
@pytest.mark.skipif(not UCI.exists(), reason='the measured data are not in ../shared/real')
@pytest.mark.parametrize('window', [1, 20])
def test_the_papers_method_errs_at_most_four_percent_on_measured_wifi(window):
    assert papers_error(read_readings(UCI, labelled=True), splits=3, window=window) <= 0.04


def test_the_papers_counts_give_the_papers_rates():
    confusion = ConfusionMatrix(('interior', 'rear'), np.array([[724, 3], [22, 2285]]))
    assert confusion.accuracy == pytest.approx(0.9917, abs=1e-4)
    assert confusion.missed_and_false(per_class=False) == pytest.approx((0.0072, 0.001), abs=1e-4)
    assert confusion.missed_and_false(per_class=True) == (22 / 2307, 3 / 727)


@pytest.mark.slow
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1))
def test_the_figures_agree_with_scikit_learn(pairs):
    true, answer = np.array(pairs).T
    confusion = ConfusionMatrix.of(('interior', 'a', 'b', 'c'), true, answer)
    assert confusion.macro_f1 == pytest.approx(metrics.f1_score(true, answer, average='macro'))
    assert confusion.errors == (true != answer).sum()
    assert confusion.sides().errors == ((true == 0) != (answer == 0)).sum()


def test_a_split_keeps_each_point_whole_and_each_region_in_proportion(survey):
    first, second = (
        surveys.Split(survey, surveys.EvaluationSettings(), number) for number in range(2)
    )
    assert sorted(first.training.points + first.test.points) == sorted(survey.points)
    assert np.bincount([int(point) % 4 for point in first.test.points]).tolist() == [6] * 4
    assert first.test.points != second.test.points
    assert first.test.points == surveys.Split(survey, surveys.EvaluationSettings(), 0).test.points


@pytest.mark.slow
def test_the_command_prints_the_figures_and_writes_the_plots(survey, tmp_path, capsys):
    write_readings(path := tmp_path / 'survey.csv', survey)
    path.write_text(path.read_text().replace('rear', r'$\rear|$'))
    command = ['evaluate', str(path), '--splits', '1', '--epochs', '12', '--out', str(tmp_path)]
    assert main(command) == 0
    report = capsys.readouterr().out
    assert 'learns from 56 points and tests on 24 others' in report
    assert r'called $\\rear\|$' in report
    rows = list(csv.DictReader((tmp_path / 'epochs.csv').read_text().splitlines()))
    last = {row['optimiser']: row for row in rows if row['epoch'] == '12'}
    assert (list(last), len(rows)) == (['SGD', 'Adam', 'RMSProp', 'AdaGrad', 'AdaDelta'], 60)
    assert float(last['Adam']['loss']) < float(last['SGD']['loss'])
    (printed,) = (line for line in report.splitlines() if line.startswith('| 12 '))
    errors = [cell.split(',')[0].strip() for cell in printed.split('|')[2:-1]]
    assert errors == [row['errors'] for row in last.values()]
    for name in ('epochs.png', 'confusion.png'):
        assert (tmp_path / name).read_bytes().startswith(b'\x89PNG')
    assert main(command) == 2
    assert 'replace it with --force' in capsys.readouterr().err


@pytest.mark.parametrize(
    ('keep', 'cause'),
    [
        (lambda survey: survey.point < 36, 'it has 9 points inside and 27 outside'),
        (lambda survey: survey.region == 0, "every reading is from 'interior'"),
        (lambda survey: survey.region != 0, "has the region 'interior'"),
    ],
)
def test_an_unfit_survey_is_refused(survey, tmp_path, capsys, keep, cause):
    write_readings(path := tmp_path / 'survey.csv', survey.take(keep(survey)))
    assert main(['evaluate', str(path)]) == 2
    complaint = capsys.readouterr().err
    assert f'{path}: ' in complaint
    assert cause in complaint


def test_names_stay_text_in_a_table():
    table = markdown_table(['a'], [['<b>|\n\x1b[2J']])
    assert table.splitlines()[2] == r'| \<b>\|  \[2J |'
