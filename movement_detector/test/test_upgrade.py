"""Models that earlier releases wrote."""

from pathlib import Path

import numpy as np
import pytest

from movement_detector.inference.estimator import Estimator
from movement_detector.model import load_model, save_model
from rssi_filter.gaussian import SlidingFilter

DATA = Path(__file__).with_name('data')
INSIDE, ON_THE_SILL = [-57] * 6 + [-85, -86, -82], [-60] * 6 + [-85, -86, -71]
# What the release that wrote each version gave with its file, in every twentieth round.
RELEASED_ODDS = {
    1: [6.32, 10.0, 10.0, 10.0, 10.0, 3.55, 1.36, 2.65, 3.35, 3.87],
    2: [6.29, 9.46, 9.78, 9.34, 9.32, 3.58, 1.53, 0.87, 0.9, 1.16],
}


def odds_of_being_inside(model):
    """The package is jolted towards the doors half-way through."""
    rounds, streams = np.arange(200), np.arange(1)
    wobble = 3 * np.sin(np.outer(rounds, np.arange(1, 10)) * 1.1)
    rssi = (np.where(rounds[:, None] < 95, INSIDE, ON_THE_SILL) + wobble).astype(np.float32)[None]
    filtered = SlidingFilter(9, model.window, model.sigmas).step(streams, rssi)
    estimates = Estimator(model).step(streams, 0.2 * rounds[None], rssi, filtered)
    inside = estimates.probabilities[0, ::20, model.interior].astype(float)
    return np.log(inside / (1 - inside))


@pytest.mark.parametrize('version', RELEASED_ODDS)
def test_an_older_model_gives_the_odds_that_it_did_and_can_be_saved_again(version, tmp_path):
    model = load_model(DATA / f'model_version_{version}.npz')
    np.testing.assert_allclose(odds_of_being_inside(model), RELEASED_ODDS[version], atol=0.02)
    save_model(tmp_path / 'model.npz', model)
    again = load_model(tmp_path / 'model.npz')
    np.testing.assert_array_equal(odds_of_being_inside(again), odds_of_being_inside(model))
    assert again.forecast == model.forecast
    for part in ('features', 'smoothing', 'thresholds'):
        assert getattr(again.temporal, part) == getattr(model.temporal, part)
