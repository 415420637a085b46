"""Hold-out validation: training on some of a survey's points, and testing on the rest.

Windows of one point are nearly alike, so a point is never divided between the two sets.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from movement_detector.inference.points import usable_rows
from movement_detector.model import Model
from movement_detector.training.paper import EPOCHS, OPTIMISERS, train_paper
from movement_detector.training.regions import train_regions
from movement_detector.training.survey import Survey, SurveyError
from rssi_common.readings import INTERIOR, Readings
from rssi_filter.gaussian import SIGMAS, WINDOW, gaussian_mean
from rssi_guard.evaluation.confusion import ConfusionMatrix

TEST_SHARE = 0.3
MIN_POINTS = 10  # inside, and outside; with fewer, a test has under three of them
PAPER, DEFAULT = "the paper's", 'the default'
METHODS = (PAPER, DEFAULT)


@dataclass(frozen=True)
class EvaluationSettings:
    """The settings of an evaluation."""

    splits: int = 5
    seed: int = 0
    epochs: int = EPOCHS
    window: int = WINDOW
    sigmas: float = SIGMAS


class Epoch(NamedTuple):
    """The figures after one epoch of training."""

    loss: float  # on the training points
    confusion: ConfusionMatrix  # of the held-out ones


class SplitResult(NamedTuple):
    """The result of one method on one split."""

    confusion: ConfusionMatrix
    error_with_a_dead_anchor: float  # inside/outside; the mean over the anchors

    @property
    def error(self) -> float:
        """The share of samples that are put on the wrong side."""
        return 1 - self.confusion.sides().accuracy


class Split:
    """A survey in two parts, each with about its share of every region's points."""

    def __init__(self, survey: Readings, settings: EvaluationSettings, number: int) -> None:
        rows = usable_rows(survey)
        survey = survey.take(rows[survey.region[rows] >= 0])
        self._settings, self._seed = settings, settings.seed + number
        self.regions = Survey.of(survey).regions
        held_out = _hold_out(survey, np.random.default_rng(self._seed))[survey.point]
        self.training, self.test = survey.take(~held_out), survey.take(held_out)
        test = Survey.of(self.test)
        windows, point = test.windows(settings.window)
        self._filtered = gaussian_mean(windows, settings.sigmas)
        self._true = self._indices(test.regions)[test.region[point]]

    def evaluate(self, method: str) -> SplitResult:
        """Train one of `METHODS` and test it, also with each anchor silent in turn."""
        settings = self._settings
        train = partial(train_paper, epochs=settings.epochs) if method == PAPER else train_regions
        model = train(
            self.training, seed=self._seed, window=settings.window, sigmas=settings.sigmas
        )
        dead = (self._confusion(model, anchor) for anchor in range(len(model.anchors)))
        accuracy = np.mean([confusion.sides().accuracy for confusion in dead])
        return SplitResult(self._confusion(model), 1 - float(accuracy))

    def epochs(self, optimiser: str) -> list[Epoch]:
        """Train the paper's network with this optimiser, and test it after every epoch."""
        found: list[Epoch] = []
        train_paper(
            self.training,
            optimiser=optimiser,
            epochs=self._settings.epochs,
            seed=self._seed,
            window=self._settings.window,
            sigmas=self._settings.sigmas,
            on_epoch=lambda _, model, loss: found.append(Epoch(loss, self._confusion(model))),
        )
        return found

    def _confusion(self, model: Model, dead_anchor: int | None = None) -> ConfusionMatrix:
        filtered = self._filtered.copy()
        if dead_anchor is not None:
            filtered[:, dead_anchor] = np.nan
        answer = model.classifier.probabilities(filtered).argmax(axis=-1)
        return ConfusionMatrix.of(self.regions, self._true, self._indices(model.regions)[answer])

    def _indices(self, regions: tuple[str, ...]) -> NDArray[np.intp]:
        return np.array([self.regions.index(name) for name in regions])


def _hold_out(survey: Readings, rng: np.random.Generator) -> NDArray[np.bool_]:
    """Return which points to test on. A point in several regions counts for its commonest."""
    region = np.array([np.bincount(survey.region[rows]).argmax() for rows in survey.by_point()])
    inside = int((region == survey.regions.index(INTERIOR)).sum())
    if min(inside, len(region) - inside) < MIN_POINTS:
        raise SurveyError(
            f'the survey is too small to evaluate: it has {inside} points inside and '
            f'{len(region) - inside} outside, and {MIN_POINTS} of each are needed'
        )
    # Evenly spaced picks along the points, sorted by region, also serve regions with few points.
    order = np.lexsort((rng.random(len(region)), region, region != survey.regions.index(INTERIOR)))
    quota = np.floor(rng.random() + TEST_SHARE * np.arange(len(region) + 1))
    held_out = np.empty(len(region), bool)
    held_out[order] = np.diff(quota) > 0
    return held_out


def compare(survey: Readings, settings: EvaluationSettings) -> dict[str, list[SplitResult]]:
    """Return each method's result on every split."""
    results: dict[str, list[SplitResult]] = {method: [] for method in METHODS}
    for number in tqdm(range(settings.splits), 'splits', delay=2, leave=False):
        split = Split(survey, settings, number)
        for method, found in results.items():
            found.append(split.evaluate(method))
    return results


def learning_curves(split: Split) -> dict[str, list[Epoch]]:
    """Return every epoch of each of the paper's optimisers."""
    optimisers = tqdm(OPTIMISERS, 'optimisers', delay=2, leave=False)
    return {name: split.epochs(name) for name in optimisers}
