"""The evidence of a model, unless a tag only repeats itself."""

import numpy as np
from numpy.typing import NDArray

from movement_detector.evidence import Evidence, Verdicts
from movement_detector.model import Model
from movement_detector.signs import Sign
from rssi_common.lanes import Lanes, LaneState

FROZEN_S = 30.0


class Judge:
    """Real readings never stay the same for long. Those that do confirm nothing."""

    def __init__(self, model: Model) -> None:
        self._evidence = Evidence(model)
        self._weights = np.sqrt(np.arange(2, len(model.anchors) + 2, dtype=np.float32) + np.pi)
        self._digest = LaneState((1,), np.nan, np.float32)
        self._changed_at = LaneState((1,), -np.inf, np.float64)

    def reset(self, lanes: Lanes) -> None:
        """Forget these lanes' past."""
        self._evidence.reset(lanes)
        self._digest.reset(lanes)
        self._changed_at.reset(lanes)

    def step(
        self,
        lanes: Lanes,
        time_s: NDArray[np.float64],
        rssi: NDArray[np.float32],
        filtered: NDArray[np.float32],
    ) -> Verdicts:
        """As `Evidence.step`."""
        verdicts = self._evidence.step(lanes, time_s, rssi, filtered)
        digest = np.einsum('lta,a->lt', np.fmin(rssi, 0), self._weights)
        changed = np.diff(digest, prepend=self._digest[lanes]) != 0
        changed_at = np.maximum.accumulate(np.where(changed, time_s, self._changed_at[lanes]), 1)
        self._digest[lanes], self._changed_at[lanes] = digest[:, -1:], changed_at[:, -1:]
        frozen = time_s - changed_at >= FROZEN_S
        verdicts.signs[frozen] = verdicts.signs[frozen] & ~np.uint8(Sign.INSIDE) | Sign.FROZEN.value
        return verdicts
