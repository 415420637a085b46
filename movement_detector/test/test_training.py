"""Training, at a small share of its usual effort. benchmarks/detection.py has the real figures."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from movement_detector.inference.points import classify
from movement_detector.model import load_model, save_model
from movement_detector.offline import detect
from movement_detector.training import priors
from movement_detector.training.paper import OPTIMISERS, train_paper
from movement_detector.training.perceptron import export, perceptron, repeatable
from movement_detector.training.regions import train_regions
from movement_detector.training.survey import Survey, SurveyError
from movement_detector.training.train import train
from rssi_common.readings import Readings
from rssi_common.scoring import score
from rssi_sim import generate, kinds
from rssi_sim.truck import Truck

pytestmark = pytest.mark.slow
TRUCK = Truck('B')
SHUFFLED = [4, 8, 0, 6, 2, 7, 1, 5, 3]


@pytest.fixture(scope='module')
def survey():
    return generate.survey(TRUCK, 9, points=400, seed=1)


def disguised(readings):
    """Give the anchors another order and other names."""
    return replace(readings, anchors=tuple('abcdefghi'), rssi=readings.rssi[:, SHUFFLED])


def table(regions, rssi):
    """Return a survey without times, and with a point for each row."""
    names, region = np.unique(regions, return_inverse=True)
    count, rssi = len(region), np.array(rssi, np.float32)
    anchors = tuple(f'a{index}' for index in range(rssi.shape[1]))
    points, point = tuple(map(str, range(count))), np.arange(count, dtype=np.int32)
    return Readings(anchors, points, tuple(names.tolist()), point, point * np.nan, region, rssi)


def test_every_prior_has_a_unit_and_a_source():
    named = [value for name, value in vars(priors).items() if name.isupper()]
    groups = [
        [*v.values()] if isinstance(v, dict) else v if isinstance(v, tuple) else [v] for v in named
    ]
    found = [prior for group in groups for prior in group if not isinstance(prior, str)]
    assert found
    assert all(prior.unit and prior.source for prior in found)


def test_numpy_inference_matches_pytorch():
    with repeatable(0):
        module, inputs = perceptron(6, 32, 4), 3 * torch.randn(500, 6)
    found = export(module)(inputs.numpy().T).T
    np.testing.assert_allclose(found, module(inputs).detach().numpy(), atol=1e-5)


def test_the_papers_network_has_its_shape_and_epochs(survey):
    seen = []
    six = replace(survey, anchors=survey.anchors[:6], rssi=survey.rssi[:, :6])
    model = train_paper(six, on_epoch=lambda epoch, _, loss: seen.append((epoch, loss)))
    assert [weight.shape for weight in model.classifier.network.weights] == [(6, 32), (32, 4)]
    assert [epoch for epoch, _ in seen] == list(range(1, 301))
    assert seen[-1][1] < seen[0][1] / 2
    others = {
        train_paper(six, optimiser=name, epochs=3).classifier.network.biases[1][0]
        for name in OPTIMISERS
    }
    assert len(others) == len(OPTIMISERS)


def test_regions_are_told_apart_with_any_anchor_dead(survey):
    model, fresh = train_regions(survey), generate.survey(TRUCK, 9, points=200, seed=2)
    inside = fresh.region[::20] == fresh.regions.index('interior')
    for dead in range(9):
        rssi = np.where(np.arange(9) == dead, np.float32('nan'), fresh.rssi)
        region = classify(model, replace(fresh, rssi=rssi)).region
        assert np.mean((region == model.interior) == inside) >= 0.98


def test_a_short_survey_with_other_names_and_order_gives_a_working_alarm(survey, tmp_path):
    renamed = replace(disguised(survey), regions=('interior', 'kerb', 'road', 'dock'))
    trained = train(renamed, effort=0.2)
    save_model(tmp_path / 'model.npz', trained.model)
    model = load_model(tmp_path / 'model.npz')
    mix = [*kinds.BENIGN * 3, *[kinds.walk_out, kinds.set_down] * 20]
    shipments = list(generate.shipments(TRUCK, 9, mix, seed=3))
    onsets = [onset for one in shipments for onset in detect(model, [disguised(one.readings)])]
    result = score([one.truth for one in shipments], onsets)
    assert result.false_alarms == 0
    assert model.forecast.walk_out_median_s == pytest.approx(
        result.theft['walk_out'].delay(0.5), abs=0.5
    )
    assert result.theft['set_down'].missed == 0
    assert "Only 'b' marks the sill" in trained.report
    assert 'Mount' not in trained.report
    assert f'within {model.forecast.walk_out_median_s:g} s' in trained.report


def test_a_hopeless_survey_is_called_so_and_the_seed_decides_the_model(tmp_path):
    rssi = np.random.default_rng(0).normal(-60, 4, (40, 3)).round()
    rssi[:, 2] = np.nan
    readings = table(['interior', 'yard'] * 20, rssi)
    files = []
    for seed in (5, 5, 6):
        model, report = train(readings, seed=seed, effort=0)
        save_model(tmp_path / 'model.npz', model)
        files.append((tmp_path / 'model.npz').read_bytes())
    assert files[0] == files[1] != files[2]
    assert not load_model(tmp_path / 'model.npz').forecast.guards_well
    for words in ('cannot be guarded well', "Check 'a2'", 'Survey at least', 'under the sill'):
        assert words in ' '.join(report.split())


@pytest.mark.filterwarnings('error')
def test_two_rows_of_one_anchor_are_enough_to_train_on(tmp_path):
    readings = table(['interior', 'yard'], [[-50], [-85]])
    save_model(tmp_path / 'model.npz', train(readings, effort=0).model)
    assert classify(load_model(tmp_path / 'model.npz'), readings).region.tolist() == [0, 1]


@pytest.mark.parametrize(
    ('regions', 'rssi', 'words'),
    [
        (['inside', 'rear'], [[-50], [-80]], "regions found: 'inside', 'rear'"),
        (['interior', 'rear'], [[np.nan], [-80]], 'no row with a reading'),
        (['interior', 'interior'], [[-50], [-52]], 'survey around the vehicle too'),
        (['interior', *map(str, range(100))], [[-50]] * 101, 'at most 100'),
    ],
)
def test_a_survey_that_teaches_nothing_is_refused(regions, rssi, words):
    with pytest.raises(SurveyError, match=words):
        Survey.of(table(regions, rssi))


def test_a_walk_through_regions_is_a_point_in_each():
    walk = table(['interior', 'interior', 'rear', 'interior'], [[-50]] * 4)
    walk = replace(walk, points=('walk',), point=np.zeros(4, np.int32), time_s=np.arange(4) * 2.5)
    survey = Survey.of(walk)
    assert (survey.region.tolist(), survey.round_s) == ([0, 1, 0], 2.5)
