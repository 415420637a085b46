"""Detect a tag that repeats the same readings."""

import numpy as np
from numpy.typing import NDArray

from movement_detector.inference.mlp import Floats
from movement_detector.inference.recursive import Flags
from rssi_common.streams import StreamIndices, StreamState

FROZEN_S = 30.0


class FrozenCheck:
    """A stuck-value check. Real readings never stay the same for long, so those confirm nothing."""

    def __init__(self, anchors: int) -> None:
        self._weights = np.sqrt(np.arange(2, anchors + 2, dtype=np.float32) + np.pi)
        self._digest = StreamState((1,), np.nan, np.float32)
        self._changed_at = StreamState((1,), -np.inf, np.float64)

    def reset(self, streams: StreamIndices) -> None:
        """Forget these streams' past."""
        self._digest.reset(streams)
        self._changed_at.reset(streams)

    def step(self, streams: StreamIndices, time_s: NDArray[np.float64], rssi: Floats) -> Flags:
        """Return, for each round [L, T], whether the readings have been the same for too long."""
        digest = np.einsum('lta,a->lt', np.fmin(rssi, 0), self._weights)
        changed = np.diff(digest, prepend=self._digest[streams]) != 0
        changed_at = np.maximum.accumulate(np.where(changed, time_s, self._changed_at[streams]), 1)
        self._digest[streams], self._changed_at[streams] = digest[:, -1:], changed_at[:, -1:]
        return time_s - changed_at >= FROZEN_S
