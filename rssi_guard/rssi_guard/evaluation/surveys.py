"""Train on some of a survey's points, and test on the rest.

Windows of one point are nearly alike, so a split that parts them would test on what was learnt.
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
from rssi_guard.evaluation.confusion import Confusion

TEST_SHARE = 0.3
LEAST_POINTS = 10  # inside, and outside; with fewer, a test has under three of them
PAPER, OURS = "the paper's", 'the default'
METHODS = (PAPER, OURS)


@dataclass(frozen=True)
class EvaluationPlan:
    """The settings of an evaluation."""

    splits: int = 5
    seed: int = 0
    epochs: int = EPOCHS
    window: int = WINDOW
    sigmas: float = SIGMAS


class Epoch(NamedTuple):
    """The figures after one epoch of training."""

    loss: float  # on the training points
    confusion: Confusion  # of the held-out ones


class SplitResult(NamedTuple):
    """The result of one method on one split."""

    confusion: Confusion
    error_with_a_dead_anchor: float  # inside/outside; the mean over the anchors

    @property
    def error(self) -> float:
        """The share of samples that are put on the wrong side."""
        return 1 - self.confusion.sides().accuracy


class Split:
    """A survey in two parts, each with about its share of every region's points."""

    def __init__(self, survey: Readings, plan: EvaluationPlan, number: int) -> None:
        rows = usable_rows(survey)
        survey = survey.take(rows[survey.region[rows] >= 0])
        self._plan, self._seed = plan, plan.seed + number
        self.regions = Survey.of(survey).regions
        held_out = _hold_out(survey, np.random.default_rng(self._seed))[survey.point]
        self.training, self.test = survey.take(~held_out), survey.take(held_out)
        test = Survey.of(self.test)
        windows, point = test.windows(plan.window)
        self._filtered = gaussian_mean(windows, plan.sigmas)
        self._true = self._indices(test.regions)[test.region[point]]

    def outcome(self, method: str) -> SplitResult:
        """Train one of `METHODS` and test it, also with each anchor silent in turn."""
        plan = self._plan
        train = partial(train_paper, epochs=plan.epochs) if method == PAPER else train_regions
        model = train(self.training, seed=self._seed, window=plan.window, sigmas=plan.sigmas)
        dead = (self._confusion(model, anchor) for anchor in range(len(model.anchors)))
        accuracy = np.mean([confusion.sides().accuracy for confusion in dead])
        return SplitResult(self._confusion(model), 1 - float(accuracy))

    def epochs(self, optimiser: str) -> list[Epoch]:
        """Train the paper's network with this optimiser, and test it after every epoch."""
        found: list[Epoch] = []
        train_paper(
            self.training,
            optimiser=optimiser,
            epochs=self._plan.epochs,
            seed=self._seed,
            window=self._plan.window,
            sigmas=self._plan.sigmas,
            on_epoch=lambda _, model, loss: found.append(Epoch(loss, self._confusion(model))),
        )
        return found

    def _confusion(self, model: Model, dead_anchor: int | None = None) -> Confusion:
        filtered = self._filtered.copy()
        if dead_anchor is not None:
            filtered[:, dead_anchor] = np.nan
        answer = model.classifier.probabilities(filtered).argmax(axis=-1)
        return Confusion.of(self.regions, self._true, self._indices(model.regions)[answer])

    def _indices(self, regions: tuple[str, ...]) -> NDArray[np.intp]:
        return np.array([self.regions.index(name) for name in regions])


def _hold_out(survey: Readings, rng: np.random.Generator) -> NDArray[np.bool_]:
    """Return which points to test on. A point that passes through regions counts for its usual."""
    region = np.array([np.bincount(survey.region[rows]).argmax() for rows in survey.by_point()])
    inside = int((region == survey.regions.index(INTERIOR)).sum())
    if min(inside, len(region) - inside) < LEAST_POINTS:
        raise SurveyError(
            f'the survey is too small to evaluate: it has {inside} points inside and '
            f'{len(region) - inside} outside, and {LEAST_POINTS} of each are needed'
        )
    # Evenly spaced picks along the points, sorted by region, also serve regions with few points.
    order = np.lexsort((rng.random(len(region)), region, region != survey.regions.index(INTERIOR)))
    quota = np.floor(rng.random() + TEST_SHARE * np.arange(len(region) + 1))
    held_out = np.empty(len(region), bool)
    held_out[order] = np.diff(quota) > 0
    return held_out


def compare(survey: Readings, plan: EvaluationPlan) -> dict[str, list[SplitResult]]:
    """Return each method's outcome on every split."""
    outcomes: dict[str, list[SplitResult]] = {method: [] for method in METHODS}
    for number in tqdm(range(plan.splits), 'splits', delay=2, leave=False):
        split = Split(survey, plan, number)
        for method, found in outcomes.items():
            found.append(split.outcome(method))
    return outcomes


def learning_curves(split: Split) -> dict[str, list[Epoch]]:
    """Return every epoch of each of the paper's optimisers."""
    optimisers = tqdm(OPTIMISERS, 'optimisers', delay=2, leave=False)
    return {name: split.epochs(name) for name in optimisers}
