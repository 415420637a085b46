"""Models that earlier releases wrote."""

from pathlib import Path

import numpy as np

from movement_detector.inference.estimator import Estimator
from movement_detector.model import load_model, save_model
from rssi_filter.gaussian import SlidingFilter

VERSION_1 = Path(__file__).with_name('data') / 'model_version_1.npz'
INSIDE, ON_THE_SILL = [-57] * 6 + [-85, -86, -82], [-60] * 6 + [-85, -86, -71]
# What release 0.1.0 gave with that file, in every twentieth round.
RELEASED_ODDS = [6.32, 10.0, 10.0, 10.0, 10.0, 3.55, 1.36, 2.65, 3.35, 3.87]


def odds_of_being_inside(model):
    """The package is jolted towards the doors half-way through."""
    rounds, streams = np.arange(200), np.arange(1)
    wobble = 3 * np.sin(np.outer(rounds, np.arange(1, 10)) * 1.1)
    rssi = (np.where(rounds[:, None] < 95, INSIDE, ON_THE_SILL) + wobble).astype(np.float32)[None]
    filtered = SlidingFilter(9, model.window, model.sigmas).step(streams, rssi)
    estimates = Estimator(model).step(streams, 0.2 * rounds[None], rssi, filtered)
    inside = estimates.probabilities[0, ::20, model.interior].astype(float)
    return np.log(inside / (1 - inside))


def test_a_model_of_version_1_judges_as_it_did_and_can_be_saved_again(tmp_path):
    model = load_model(VERSION_1)
    np.testing.assert_allclose(odds_of_being_inside(model), RELEASED_ODDS, atol=0.02)
    save_model(tmp_path / 'model.npz', model)
    again = load_model(tmp_path / 'model.npz')
    np.testing.assert_array_equal(odds_of_being_inside(again), odds_of_being_inside(model))
    assert (again.temporal.thresholds, again.forecast) == (
        model.temporal.thresholds,
        model.forecast,
    )
