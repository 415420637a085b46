"""Train a model by either method."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from movement_detector.model import DEFAULT_METHOD, PAPER, WATCH, Model
from movement_detector.training.calibration import (
    CALIBRATION_BATCHES,
    FORECAST_BATCHES,
    Trial,
    calibrate,
    foresee,
)
from movement_detector.training.paper import train_paper
from movement_detector.training.places import Places
from movement_detector.training.regions import fit_classifier
from movement_detector.training.rehearsal import Rehearsal
from movement_detector.training.report import PAPER_REPORT, describe
from movement_detector.training.stage import Stage
from movement_detector.training.survey import Survey
from movement_detector.training.watching import LESSON_BATCHES, fit_watcher
from movement_detector.watcher import Watcher
from rssi_common.readings import Readings
from rssi_filter.gaussian import SIGMAS, WINDOW

_HOLD_OUT_ONE_IN = 6
_FEWEST_TO_HOLD_OUT = 25
_USUAL_MISHAPS = 0.25  # of those that are taught, which pile up far more often than on a real trip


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
        stage = Stage(window, sigmas, rng, effort * min(1, 12 / len(survey.anchors)), bar.update)
        bar.total = (
            2 * stage.scaled(LESSON_BATCHES)
            + stage.scaled(CALIBRATION_BATCHES)
            + stage.scaled(FORECAST_BATCHES)
        )
        places = Places.of(survey, seed)
        classifier = fit_classifier(survey, places.atlas, seed, window, sigmas)
        taught, tested = (places.take(points) for points in _split(places.inside, rng))
        network = fit_watcher(stage, Rehearsal(taught, rng, harsh=True, mishaps=1), seed)
        harsh, ordinary = (
            Trial.run(
                stage, Rehearsal(tested, rng, harsh, _USUAL_MISHAPS), batches, network, classifier
            )
            for harsh, batches in ((True, CALIBRATION_BATCHES), (False, FORECAST_BATCHES))
        )
    thresholds = calibrate(harsh, places.sparsity)
    forecast = foresee(ordinary, thresholds)
    watcher = Watcher(places.hearing, network, thresholds)
    model = Model(
        WATCH,
        survey.anchors,
        survey.regions,
        window,
        sigmas,
        survey.round_s,
        classifier,
        watcher,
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
