"""Estimate where each package is from its rounds. Arming and silence are the guard's job."""

from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from movement_detector.inference.features import FeatureExtractor
from movement_detector.inference.flags import DetectionFlag
from movement_detector.inference.frozen import FrozenCheck
from movement_detector.inference.mlp import Floats
from movement_detector.inference.parameters import Model
from movement_detector.inference.recursive import MAX_ROUNDS
from movement_detector.inference.rules import DecisionRules
from movement_detector.inference.sill_check import weak_sill_anchors
from movement_detector.inference.temporal import OddsSmoother, classifier_log_odds
from rssi_common.streams import StreamIndices


class Estimates(NamedTuple):
    """The result for each of L streams and T rounds."""

    signs: NDArray[np.uint8]  # [L, T] of `DetectionFlag`
    lost_anchors: NDArray[np.uint64]  # [L, T]; bit i is set while anchor i seems dead
    probabilities: Floats  # [L, T, R]
    region: NDArray[np.intp]  # [L, T] index into the model's regions; -1 if unknown


class Estimator:
    """The inference pipeline: features, network, smoothing, decision rules and the frozen check.

    It runs many streams at once. It does not matter how a stream is cut into blocks.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self._bits = np.uint64(1) << np.arange(len(model.anchors), dtype=np.uint64)
        self._frozen = FrozenCheck(len(model.anchors))
        if temporal := model.temporal:
            self._features = FeatureExtractor(temporal.statistics, model.round_s, temporal.features)
            self._smoother = OddsSmoother(temporal.smoothing)
            self._rules = DecisionRules(temporal.statistics, temporal.thresholds)

    def reset(self, streams: StreamIndices) -> None:
        """Forget these streams' past."""
        self._frozen.reset(streams)
        if self._model.temporal:
            for part in (self._features, self._smoother, self._rules):
                part.reset(streams)

    def step(
        self, streams: StreamIndices, time_s: NDArray[np.float64], rssi: Floats, filtered: Floats
    ) -> Estimates:
        """Take the next usable rounds of distinct streams: times [L, T] and dBm [L, T, A]."""
        count, length = shape = time_s.shape
        signs, lost = np.empty(shape, np.uint8), np.empty(shape, np.uint64)
        probabilities = np.empty((*shape, len(self._model.regions)), np.float32)
        region = np.empty(shape, np.intp)
        # Small tiles keep the features in the processor's cache.
        rows = max(1, MAX_ROUNDS // max(1, length))
        for row, column in product(range(0, count, rows), range(0, length, MAX_ROUNDS)):
            tile = np.s_[row : row + rows, column : column + MAX_ROUNDS]
            parts = self._estimate(streams[tile[0]], time_s[tile], rssi[tile], filtered[tile])
            signs[tile], lost[tile], probabilities[tile], region[tile] = parts
        frozen = self._frozen.step(streams, time_s, rssi)
        signs[frozen] = signs[frozen] & ~np.uint8(DetectionFlag.INSIDE) | DetectionFlag.FROZEN.value
        return Estimates(signs, lost, probabilities, region)

    def weak_sill_anchors(self, streams: StreamIndices) -> list[str]:
        """Return the sill anchors that these streams, all inside, have heard far too weakly."""
        if not self._model.temporal:
            return []
        statistics = self._model.temporal.statistics
        weak = weak_sill_anchors(statistics, *self._features.long_term(streams))
        return [self._model.anchors[index] for index in np.flatnonzero(weak)]

    def _estimate(
        self, streams: StreamIndices, time_s: NDArray[np.float64], rssi: Floats, filtered: Floats
    ) -> Estimates:
        classifier, interior = self._model.classifier, self._model.interior
        probabilities = classifier.probabilities(filtered)
        if (
            temporal := self._model.temporal
        ) is None:  # the paper's method takes each round as it comes
            region = probabilities.argmax(axis=-1)
            signs = np.where(
                region == interior, np.uint8(DetectionFlag.INSIDE), np.uint8(DetectionFlag.OUTSIDE)
            )
            return Estimates(signs, np.zeros(region.shape, np.uint64), probabilities, region)

        known = classifier.is_inlier(filtered)
        features = self._features.step(streams, time_s, rssi, filtered)
        logits, trust = temporal.network(features.inputs), temporal.thresholds.trust
        added = trust and np.float32(trust) * classifier_log_odds(probabilities[..., interior])
        odds = self._smoother.step(streams, logits, features.pace_s, added)
        signs, lost, gone = self._rules.step(streams, features, odds, filtered, known)
        # The rules say whether a package is inside. The classifier says where else it is.
        inside = 1 / (1 + np.exp(gone))
        probabilities += np.float32(1e-20)
        probabilities[..., interior] = 0
        probabilities *= ((1 - inside) / np.einsum('ltr->lt', probabilities))[..., None]
        probabilities[..., interior] = inside
        placed = known & (signs & np.uint8(DetectionFlag.SHIELDED | DetectionFlag.UNKNOWN) == 0)
        region = np.where(placed, probabilities.argmax(axis=-1), -1)
        return Estimates(signs, np.einsum('a,alt->lt', self._bits, lost), probabilities, region)
