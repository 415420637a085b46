"""Train a model by either method."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from movement_detector.inference.temporal import TemporalModel
from movement_detector.model import DEFAULT_METHOD, PAPER, WATCH, Model
from movement_detector.training.batches import BatchRunner
from movement_detector.training.calibration import (
    CALIBRATION_BATCHES,
    FORECAST_BATCHES,
    Validation,
    calibrate,
    estimate_performance,
)
from movement_detector.training.fit_temporal import TRAINING_BATCHES, fit_temporal
from movement_detector.training.generator import SequenceGenerator
from movement_detector.training.paper import train_paper
from movement_detector.training.radio_map import RadioMap
from movement_detector.training.regions import fit_classifier
from movement_detector.training.report import PAPER_REPORT, describe
from movement_detector.training.survey import Survey
from rssi_common.readings import Readings
from rssi_filter.gaussian import SIGMAS, WINDOW

_HOLD_OUT_ONE_IN = 6
_FEWEST_TO_HOLD_OUT = 25
_USUAL_FAULT_RATE = 0.25  # of the rate in training, which is far above that of a real trip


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
    """Learn from this labelled survey alone. The same survey and seed give the same model.

    `effort` scales the work that the default method does. Much below 1, the model is a rough one.
    """
    if method == PAPER:
        return Trained(train_paper(readings, seed=seed, window=window, sigmas=sigmas), PAPER_REPORT)
    survey = Survey.of(readings)
    rng = np.random.default_rng(seed)
    shown = 'Training {percentage:3.0f}% |{bar}| {elapsed}'
    with (
        tqdm(bar_format=shown, disable=not progress, mininterval=1, leave=False, total=1) as bar,
        threadpool_limits(1),
    ):
        # More anchors cost more a shipment, and need fewer shipments to be told apart.
        runner = BatchRunner(
            window, sigmas, rng, effort * min(1, 12 / len(survey.anchors)), bar.update
        )
        bar.total = (
            2 * runner.scaled(TRAINING_BATCHES)
            + runner.scaled(CALIBRATION_BATCHES)
            + runner.scaled(FORECAST_BATCHES)
        )
        radio_map = RadioMap.of(survey, seed)
        classifier = fit_classifier(survey, radio_map.novelty, seed, window, sigmas)
        training, testing = (radio_map.take(points) for points in _split(radio_map.inside, rng))
        network = fit_temporal(
            runner, SequenceGenerator(training, rng, hard=True, fault_rate=1), seed
        )
        hard, ordinary = (
            Validation.run(
                runner,
                SequenceGenerator(testing, rng, hard, _USUAL_FAULT_RATE),
                batches,
                network,
                classifier,
            )
            for hard, batches in ((True, CALIBRATION_BATCHES), (False, FORECAST_BATCHES))
        )
    thresholds = calibrate(hard, radio_map.sparsity)
    forecast = estimate_performance(ordinary, thresholds)
    temporal = TemporalModel(radio_map.statistics, network, thresholds)
    model = Model(
        WATCH,
        survey.anchors,
        survey.regions,
        window,
        sigmas,
        survey.round_s,
        classifier,
        temporal,
        forecast,
    )
    return Trained(model, describe(survey, forecast))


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
