"""Train a model by either method."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from movement_detector.inference.features import FeatureSpec
from movement_detector.inference.temporal import Smoothing, TemporalModel
from movement_detector.model import DEFAULT_METHOD, PAPER, WATCH, Model
from movement_detector.training.batches import BatchRunner
from movement_detector.training.calibration import calibrate, estimate_performance, validate
from movement_detector.training.fit_temporal import fit_temporal
from movement_detector.training.generator import SequenceGenerator
from movement_detector.training.paper import train_paper
from movement_detector.training.radio_map import RadioMap
from movement_detector.training.regions import fit_classifier
from movement_detector.training.report import PAPER_REPORT, describe
from movement_detector.training.survey import Survey
from rssi_common.readings import Readings
from rssi_filter.gaussian import SIGMAS, WINDOW

_TRAINING_BATCHES, _VALIDATION_BATCHES, _FEWEST_BATCHES = 1200, 150, 8
_HOLD_OUT_ONE_IN = 6
_FEWEST_TO_HOLD_OUT = 25


class Trained(NamedTuple):
    """A model, and what to expect of it in plain words. `model.forecast` has the numbers."""

    model: Model
    report: str


def train(
    readings: Readings,
    method: str = DEFAULT_METHOD,
    *,
    seed: int = 0,
    window: int = WINDOW,
    sigmas: float = SIGMAS,
    progress: bool = False,
    effort: float = 1,
) -> Trained:
    """Learn from a labelled survey. The same inputs give the same model.

    `effort` scales the work that the default method does. Much below 1, the model is a rough one.
    """
    if method == PAPER:
        return Trained(train_paper(readings, seed=seed, window=window, sigmas=sigmas), PAPER_REPORT)
    survey = Survey.of(readings)
    rng, spec, smoothing = np.random.default_rng(seed), FeatureSpec(), Smoothing()
    effort *= min(1, 12 / len(survey.anchors))  # more anchors cost more for each shipment
    training, validating = (
        max(_FEWEST_BATCHES, round(effort * batches))
        for batches in (_TRAINING_BATCHES, _VALIDATION_BATCHES)
    )
    shown = 'Training {percentage:3.0f}% |{bar}| {elapsed}'
    with (
        tqdm(
            bar_format=shown,
            disable=not progress,
            mininterval=1,
            leave=False,
            total=training + validating,
        ) as bar,
        threadpool_limits(1),
    ):
        radio_map = RadioMap.of(survey, seed)
        classifier = fit_classifier(survey, radio_map.novelty, seed, window, sigmas)
        runner = BatchRunner(radio_map, window, sigmas, spec, rng, bar.update)
        seen, unseen = (
            SequenceGenerator(radio_map.take(points), rng)
            for points in _split(radio_map.inside, rng)
        )
        network = fit_temporal(runner, seen, training, seed)
        validation = validate(runner, unseen, validating, network, smoothing, classifier)
    thresholds = calibrate(validation, radio_map.sparsity)
    forecast = estimate_performance(validation, thresholds)
    model = Model(
        WATCH,
        survey.anchors,
        survey.regions,
        window,
        sigmas,
        survey.round_s,
        classifier,
        TemporalModel(radio_map.statistics, spec, network, smoothing, thresholds),
        forecast,
    )
    return Trained(model, describe(survey, radio_map.statistics, forecast))


def _split(
    inside: NDArray[np.bool_], rng: np.random.Generator
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the points to learn from, and those to test on.

    A few held-out points may miss the hardest corner of a vehicle. So the test has all the points,
    with the held-out ones repeated until they are half of it.
    """
    held = np.zeros(len(inside), bool)
    for side in (inside, ~inside):
        if side.sum() >= _FEWEST_TO_HOLD_OUT:
            held[rng.permutation(np.flatnonzero(side))[::_HOLD_OUT_ONE_IN]] = True
    return np.flatnonzero(~held), np.arange(len(held)).repeat(
        np.where(held, _HOLD_OUT_ONE_IN - 1, 1)
    )
