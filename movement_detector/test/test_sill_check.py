"""The check for a sill anchor that is much weaker than surveyed."""

import numpy as np
import pytest

from movement_detector.inference.live import LiveEstimator, LiveRounds
from movement_detector.model import load_model
from rssi_sim import DEMO_MODELS
from rssi_sim.episode import Episode
from rssi_sim.radio import measure
from rssi_sim.truck import SILL_ANCHORS, Truck

LOADS, PACKAGES = 20, 4


@pytest.mark.parametrize(
    ('mud_db', 'cage_db', 'least', 'most'), [(0, 0, 0, 1), (0, 13, 0, 1), (13, 0, 15, LOADS)]
)
@pytest.mark.parametrize('count', DEMO_MODELS)
def test_mud_on_the_sill_anchor_is_noticed_and_a_cage_is_not(count, mud_db, cage_db, least, most):
    model, rng, truck = load_model(DEMO_MODELS[count]), np.random.default_rng(5), Truck('A')
    tags = [str(tag) for tag in range(LOADS * PACKAGES)]
    rssi = []
    for _ in tags:
        episode = Episode(rng, truck, count, 10)
        episode.scene.loss += episode.only(SILL_ANCHORS, mud_db) + cage_db
        rssi.append(measure(rng, truck, episode.scene)[:, :count])
    estimator, live = LiveEstimator(), np.zeros(len(tags), bool)
    assert estimator.weak_sill_anchors(tags) == []
    estimator.use(model)
    for index, dbm in enumerate(np.stack(rssi, axis=1).astype(np.float32)):
        time_s = np.full(len(tags), index / 5)
        rounds = tags, time_s, live, model.anchors, dbm, dbm, model.window, model.sigmas
        estimator.estimate(LiveRounds(*rounds))
    found = [estimator.weak_sill_anchors(tags[load::LOADS]) for load in range(LOADS)]
    assert least <= sum(map(bool, found)) <= most
    assert {name for names in found for name in names} <= set(model.anchors[SILL_ANCHORS])

    estimator.use(model)
    assert estimator.weak_sill_anchors(tags) == estimator.weak_sill_anchors([]) == []
