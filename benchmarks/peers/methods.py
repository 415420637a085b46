"""The other methods. Each learns from the survey, and gives a number that rises with suspicion."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import minimum_filter1d, uniform_filter1d
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from whereami.pipeline import get_pipeline

from movement_detector.inference.features import FeatureSpec
from movement_detector.inference.points import usable_rows
from movement_detector.inference.temporal import INSIDE
from movement_detector.training.batches import BatchRunner
from movement_detector.training.examples import sample, synthetic_labels
from movement_detector.training.generator import SequenceGenerator
from movement_detector.training.paper import train_paper
from movement_detector.training.radio_map import RadioMap
from movement_detector.training.survey import Survey
from rssi_common.readings import INTERIOR, Readings
from rssi_filter.gaussian import SIGMAS, WINDOW, SlidingFilter
from rssi_sim.radio import SENSITIVITY_DBM
from rssi_sim.truck import Truck

Floats = NDArray[np.floating]
Suspicions = Iterator[tuple[str, str, Floats]]  # method, setting, and a value for each round

PAPER = "the paper's method"
SYNTHETIC = 'gradient boosting on our shipments'
SYNTHETIC_BATCHES = 300
RUNS = (2, 3, 5, 8, 12, 20, 35, 60)  # rounds over which a method may gather its answers
SHORT_WINDOW = 5
CORNERS = (0, 1, 5, 4)  # the anchors in the box's top corners, going round
EXPONENTS = (2, 3, 4)  # of path loss


class ShipmentRounds:
    """The usable rounds of several shipments, one shipment after another."""

    def __init__(self, readings: Readings) -> None:
        rows = usable_rows(readings)
        self.time_s, self.rssi = readings.time_s[rows], readings.rssi[rows]
        self.inside = readings.region[rows] == readings.regions.index(INTERIOR)
        counts = np.bincount(readings.point[rows], minlength=len(readings.points))
        self.shipments = [slice(*ends) for ends in pairwise([0, *counts.cumsum()])]

    @cached_property
    def filtered(self) -> dict[int, NDArray[np.float32]]:
        """The Gaussian filter's output, by the length of its window."""
        stream, anchors = np.zeros(1, np.intp), self.rssi.shape[1]
        return {
            window: np.concatenate(
                [
                    SlidingFilter(anchors, window).step(stream, self.rssi[None, rows])[0]
                    for rows in self.shipments
                ]
            )
            for window in (SHORT_WINDOW, WINDOW)
        }


class Peer(Protocol):
    """A method that has been trained."""

    def suspicions(self, rounds: ShipmentRounds) -> Suspicions:
        """Yield the result of each of its settings."""


def gathered(method: str, values: Floats, prefix: str = '') -> Suspicions:
    """Yield the values as they are, and as the least and the mean of each of `RUNS` rounds.

    A run that reaches back into the previous shipment is over before the package is armed.
    """
    yield method, f'{prefix}each round', values
    for run in RUNS:
        past = (run - 1) // 2  # moves the filter's window so that it ends at the round
        yield method, f'{prefix}{run} in a row', minimum_filter1d(values, run, origin=past)
        yield method, f'{prefix}mean of {run}', uniform_filter1d(values, run, origin=past)


class Paper:
    """The paper's network. Alone it alarms on one round; otherwise on several."""

    def __init__(self, survey: Readings, seed: int) -> None:
        self._model = train_paper(survey, seed=seed)

    def suspicions(self, rounds: ShipmentRounds) -> Suspicions:
        chances = self._model.classifier.probabilities(rounds.filtered[WINDOW]).astype(float)
        inside = chances[:, self._model.interior]
        elsewhere = np.delete(chances, self._model.interior, axis=1).max(axis=1)
        odds = np.log(elsewhere + 1e-40) - np.log(inside + 1e-40)  # the paper alarms above 0
        settings = gathered(f'{PAPER}, k in a row', odds)
        yield PAPER, *next(settings)[1:]
        yield from settings


class WhereAmI:
    """The `whereami` package: a random forest on single scans."""

    def __init__(self, survey: Readings, seed: int) -> None:
        self._anchors, rows = survey.anchors, usable_rows(survey)
        self.pipeline = clone(get_pipeline())  # the package shares one forest among its pipelines
        self.pipeline[-1].set_params(random_state=seed)
        self.pipeline.fit(
            self.scans(survey.rssi[rows]), np.take(survey.regions, survey.region[rows])
        )

    def scans(self, rssi: Floats) -> list[dict[str, float]]:
        """Return rounds as the package takes them."""
        return [dict(zip(self._anchors, row, strict=True)) for row in _quality(rssi).tolist()]

    def suspicions(self, rounds: ShipmentRounds) -> Suspicions:
        # The pipeline's first step only turns each scan into a row, and is slow at it.
        vectoriser, forest = self.pipeline
        columns = [self._anchors.index(name) for name in vectoriser.feature_names_]
        chances = forest.predict_proba(_quality(rounds.rssi[:, columns]))
        yield from gathered('whereami', 1 - chances[:, list(forest.classes_).index(INTERIOR)])


def _quality(rssi: Floats) -> Floats:
    """The package's scale, on which 0 means not heard."""
    return np.nan_to_num(2 * (rssi + 100).clip(min=1))


class Boosting:
    """Gradient-boosted trees that say inside or outside, on a short window and on the paper's."""

    def __init__(self, survey: Readings, seed: int) -> None:
        rounds = ShipmentRounds(survey)
        self._trees = {
            window: HistGradientBoostingClassifier(
                l2_regularization=1, early_stopping=False, random_state=seed
            ).fit(filtered, ~rounds.inside)
            for window, filtered in rounds.filtered.items()
        }

    def suspicions(self, rounds: ShipmentRounds) -> Suspicions:
        for window, trees in self._trees.items():
            odds = trees.decision_function(rounds.filtered[window])
            yield from gathered('gradient boosting', odds, f'window {window}, ')


class SyntheticBoosting:
    """Gradient-boosted trees in place of our network: on our synthetic shipments and features."""

    def __init__(self, survey: Readings, seed: int) -> None:
        radio_map, rng = RadioMap.of(Survey.of(survey), seed), np.random.default_rng(seed)
        self._runner = BatchRunner(radio_map, WINDOW, SIGMAS, FeatureSpec(), rng, lambda _: None)
        parts = self._runner.run(
            SequenceGenerator(radio_map, rng),
            SYNTHETIC_BATCHES,
            lambda batch, rng: sample(batch.inputs, synthetic_labels(batch), None, rng),
        )
        inputs, side, _, weight, _ = map(np.concatenate, zip(*parts, strict=True))
        self._trees = HistGradientBoostingClassifier(
            learning_rate=0.15,
            max_iter=150,
            l2_regularization=10,
            early_stopping=False,
            random_state=seed,
        ).fit(inputs, side != INSIDE, weight / weight.mean())

    def suspicions(self, rounds: ShipmentRounds) -> Suspicions:
        inputs, stream = [], np.zeros(1, np.intp)
        for rows in rounds.shipments:
            _, extractor = self._runner.pipeline()
            rssi, filtered = rounds.rssi[None, rows], rounds.filtered[WINDOW][None, rows]
            block = extractor.step(stream, rounds.time_s[None, rows], rssi, filtered)
            inputs.append(block.inputs[:, 0].T)
        yield from gathered(SYNTHETIC, self._trees.decision_function(np.concatenate(inputs)))


class Angles:
    """Zeng et al.'s triangle: seen from outside, an edge of the box has an obtuse angle at one end.

    Distances come from the log-distance model. It is given the anchors' true positions.
    """

    def __init__(self, survey: Readings, truck: Truck) -> None:
        self._corners = truck.anchor_positions[CORNERS, :]
        centre = np.array([truck.length / 2, 0, truck.floor + truck.height / 2])
        self._usual_m = np.linalg.norm(self._corners - centre, axis=1)
        inside = survey.region == survey.regions.index(INTERIOR)
        self._usual_dbm = np.nanmedian(survey.rssi[inside][:, CORNERS], axis=0)

    def suspicions(self, rounds: ShipmentRounds) -> Suspicions:
        dbm = np.nan_to_num(rounds.filtered[WINDOW][:, CORNERS], nan=SENSITIVITY_DBM)
        for exponent in EXPONENTS:
            near = self._usual_m * 10 ** ((self._usual_dbm - dbm) / (10 * exponent))
            cosines = []
            for turn in (1, -1):
                far = np.roll(near, turn, axis=1)
                edge = np.linalg.norm(self._corners - np.roll(self._corners, turn, axis=0), axis=1)
                cosines.append((near**2 + edge**2 - far**2) / (2 * near * edge))
            obtuse = -np.min(cosines, axis=(0, 2))
            yield from gathered('Zeng et al., angle test', obtuse, f'exponent {exponent}, ')
