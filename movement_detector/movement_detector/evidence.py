"""What each round says about where a package is. It knows nothing of arming or silence."""

from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from movement_detector.model import Model
from movement_detector.network import Floats
from movement_detector.recurrence import MAX_ROUNDS
from movement_detector.signs import Sign
from movement_detector.watch import Watch
from rssi_common.lanes import Lanes


class Verdicts(NamedTuple):
    """For each of L lanes and T rounds."""

    signs: NDArray[np.uint8]  # [L, T] of `Sign`
    lost_anchors: NDArray[np.uint64]  # [L, T]; bit i is set while anchor i seems dead
    probabilities: Floats  # [L, T, R]
    region: NDArray[np.intp]  # [L, T] index into the model's regions; -1 if unknown


class Evidence:
    """Judges many streams at once. It does not matter how a stream is cut into blocks."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._watch = Watch(model.watcher, model.round_s) if model.watcher else None
        self._bits = np.uint64(1) << np.arange(len(model.anchors), dtype=np.uint64)

    def reset(self, lanes: Lanes) -> None:
        """Forget these lanes' past."""
        if self._watch:
            self._watch.reset(lanes)

    def step(
        self, lanes: Lanes, time_s: NDArray[np.float64], rssi: Floats, filtered: Floats
    ) -> Verdicts:
        """Take the next usable rounds of distinct lanes: times [L, T] and dBm [L, T, A]."""
        count, length = shape = time_s.shape
        signs, lost = np.empty(shape, np.uint8), np.empty(shape, np.uint64)
        probabilities = np.empty((*shape, len(self._model.regions)), np.float32)
        region = np.empty(shape, np.intp)
        # Small tiles keep the features in the processor's cache.
        rows = max(1, MAX_ROUNDS // max(1, length))
        for row, column in product(range(0, count, rows), range(0, length, MAX_ROUNDS)):
            tile = np.s_[row : row + rows, column : column + MAX_ROUNDS]
            parts = self._judge(lanes[tile[0]], time_s[tile], rssi[tile], filtered[tile])
            signs[tile], lost[tile], probabilities[tile], region[tile] = parts
        return Verdicts(signs, lost, probabilities, region)

    def _judge(
        self, lanes: Lanes, time_s: NDArray[np.float64], rssi: Floats, filtered: Floats
    ) -> Verdicts:
        classifier, interior = self._model.classifier, self._model.interior
        probabilities = classifier.probabilities(filtered)
        if self._watch is None:  # the paper's method takes each round as it comes
            region = probabilities.argmax(axis=-1)
            signs = np.where(region == interior, np.uint8(Sign.INSIDE), np.uint8(Sign.OUTSIDE))
            return Verdicts(signs, np.zeros(region.shape, np.uint64), probabilities, region)

        known = classifier.knows(filtered)
        signs, lost, gone = self._watch.step(
            lanes, time_s, rssi, filtered, known, probabilities[..., interior]
        )
        # The watch knows best whether a package is inside; the classifier says where else it is.
        inside = 1 / (1 + np.exp(gone))
        probabilities += np.float32(1e-20)
        probabilities[..., interior] = 0
        probabilities *= ((1 - inside) / np.einsum('ltr->lt', probabilities))[..., None]
        probabilities[..., interior] = inside
        placed = known & (signs & np.uint8(Sign.SHIELDED | Sign.UNKNOWN) == 0)
        region = np.where(placed, probabilities.argmax(axis=-1), -1)
        return Verdicts(signs, np.einsum('a,alt->lt', self._bits, lost), probabilities, region)
