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
from movement_detector.training.watching import fit_watcher
from movement_detector.watcher import Watcher
from rssi_common.readings import Readings
from rssi_filter.gaussian import SIGMAS, WINDOW

_HELD_OUT = 0.2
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
    """Learn from this labelled survey alone. The same survey and seed give the same model.

    `effort` scales the work that the default method does. Much below 1, the model is a rough one.
    """
    if method == PAPER:
        return Trained(train_paper(readings, seed=seed, window=window, sigmas=sigmas), PAPER_REPORT)
    survey = Survey.of(readings)
    bar = tqdm(
        total=1,
        desc='Training',
        disable=not progress,
        mininterval=1,
        leave=False,
        bar_format='{l_bar}{bar}| {elapsed}<{remaining}',
    )
    with bar, threadpool_limits(1):
        rng = np.random.default_rng(seed)
        places = Places.of(survey, seed)
        classifier = fit_classifier(survey, places.atlas, seed, window, sigmas)
        stage = Stage(window, sigmas, rng, lambda: None)
        taught, held = _split(places.inside, rng)
        network = fit_watcher(stage, Rehearsal(places.take(taught), rng), seed)
        mixed = np.r_[taught, held.repeat(max(1, len(taught) // len(held)))]
        thresholds = calibrate(stage, Rehearsal(places.take(mixed), rng), network)
        ordinary = Rehearsal(places.take(held), rng, harsh=False)
        forecast = foresee(stage, ordinary, network, thresholds.alarm)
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
    """Return the points to learn from, and those to check on. A tiny side has to serve for both."""
    taught, held = [], []
    for side in (inside, ~inside):
        points = rng.permutation(np.flatnonzero(side))
        spared = round(_HELD_OUT * len(points)) if len(points) >= _FEWEST_TO_HOLD_OUT else 0
        taught.append(points[spared:])
        held.append(points[:spared] if spared else points)
    return np.concatenate(taught), np.concatenate(held)
