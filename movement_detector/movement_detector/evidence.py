"""What each round says about where a package is. It knows nothing of arming or silence."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from movement_detector.model import Model
from movement_detector.network import Floats
from movement_detector.signs import Sign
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

    def reset(self, lanes: Lanes) -> None:
        """Forget these lanes' past."""

    def step(
        self, lanes: Lanes, time_s: NDArray[np.float64], rssi: Floats, filtered: Floats
    ) -> Verdicts:
        """Take the next usable rounds of distinct lanes: times [L, T] and dBm [L, T, A]."""
        probabilities = self._model.classifier.probabilities(filtered)
        region = probabilities.argmax(axis=-1)
        signs = np.where(region == self._model.interior, Sign.INSIDE, Sign.OUTSIDE)
        lost = np.zeros(region.shape, np.uint64)
        return Verdicts(signs.astype(np.uint8), lost, probabilities, region)
