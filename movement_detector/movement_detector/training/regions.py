"""The default method's region classifier, which goes on working when an anchor dies."""

import numpy as np
import torch

from movement_detector.inference.classifier import NoveltyDetector, RegionClassifier, Scaling
from movement_detector.model import REGIONS_ONLY, Model
from movement_detector.training.perceptron import Descent, export, perceptron, repeatable
from movement_detector.training.radio_map import RadioMap
from movement_detector.training.survey import Survey
from rssi_common.readings import Readings
from rssi_filter.gaussian import SIGMAS, WINDOW, gaussian_mean

_HIDDEN = 48
_STEPS = 1200
_BATCH = 256
_DEAD_SHARE = 0.35  # of samples, which lose an anchor


def train_regions(
    readings: Readings, *, seed: int = 0, window: int = WINDOW, sigmas: float = SIGMAS
) -> Model:
    """Return, in seconds, a model that classifies points as the full one does but cannot guard."""
    survey = Survey.of(readings)
    classifier = fit_classifier(survey, RadioMap.of(survey, seed).novelty, seed, window, sigmas)
    return Model(
        REGIONS_ONLY, survey.anchors, survey.regions, window, sigmas, survey.round_s, classifier
    )


def fit_classifier(
    survey: Survey, novelty: NoveltyDetector, seed: int, window: int, sigmas: float
) -> RegionClassifier:
    """Train on windows of every length, with anchors dropped and levels shaken a little."""
    rng = np.random.default_rng(seed)
    windows, point = survey.windows(window)
    short = np.arange(window) < window - rng.geometric(0.4, (len(windows), 1))
    filtered = np.stack(
        [gaussian_mean(w, sigmas) for w in (windows, np.where(short[..., None], np.nan, windows))]
    )
    heard = np.ma.masked_invalid(filtered[0])
    scaling = Scaling(
        heard.mean(axis=0).filled(-100).astype(np.float32),
        heard.std(axis=0).filled(10).clip(min=3).astype(np.float32),
    )
    anchors = len(survey.anchors)
    # A point counts once, however long the tag stayed there.
    chance = 1 / np.bincount(point)[point]
    batches = iter(rng.choice(len(point), (_STEPS, _BATCH), p=chance / chance.sum()))
    shake_db = float(np.clip(30 / np.sqrt(len(survey.region)), 0.5, 2))

    def loss() -> torch.Tensor:
        picked = next(batches)
        dbm = filtered[(rng.random(_BATCH) < 0.2).astype(int), picked]
        dbm += rng.normal(0, shake_db, dbm.shape) + rng.normal(0, 1, (_BATCH, 1))
        for share in (_DEAD_SHARE, _DEAD_SHARE / 5):
            hit = np.flatnonzero(rng.random(_BATCH) < share)
            dbm[hit, rng.integers(anchors, size=len(hit))] = np.nan
        logits = network(torch.from_numpy(scaling.masked(dbm)))
        labels = torch.from_numpy(survey.region[point[picked]])
        return torch.nn.functional.cross_entropy(logits, labels)

    with repeatable(seed):
        network = perceptron(2 * anchors, _HIDDEN, len(survey.regions))
        Descent(network, _STEPS, rate=0.02, decay=0.02).run(loss, _STEPS)
    return RegionClassifier(scaling, export(network), novelty)
