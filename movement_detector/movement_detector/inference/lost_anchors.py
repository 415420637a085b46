"""Notice when a tag stops hearing an anchor that it was hearing well."""

import numpy as np

from movement_detector.inference.features import AnchorStatistics, FeatureBlock
from movement_detector.inference.recursive import Flags, forward_fill
from rssi_common.streams import StreamIndices, StreamState

PATIENCE_S = 5.0
_WELL_HEARD = 0.7  # share of rounds
_CHANCE = 4e-6  # that so many beacons in a row are lost by luck alone
_USUAL_LOSS = 0.03
_FAINT_DB = 5  # above the floor; such a signal comes and goes
_STRONG_DB = 18  # above the floor; a tag hears such an anchor anywhere inside


class LostAnchors:
    """A timeout for each anchor: once heard well, it must be heard again by a certain round."""

    def __init__(self, statistics: AnchorStatistics) -> None:
        self._strong = (statistics.centre > statistics.floor + _STRONG_DB)[:, None, None]
        self._faint_db = (statistics.floor + _FAINT_DB - statistics.centre)[:, None, None]
        self._rounds_left = StreamState((len(statistics.centre),), np.nan, np.float32)

    def reset(self, streams: StreamIndices) -> None:
        """Forget these streams' past."""
        self._rounds_left.reset(streams)

    def step(
        self, streams: StreamIndices, features: FeatureBlock, moving: Flags
    ) -> tuple[Flags, Flags]:
        """Return which anchors [A, L, T] are lost, and which are overdue and so may be.

        A weak anchor that fades away while the package is moved or covered is neither.
        """
        rounds = np.arange(1, moving.shape[1] + 1, dtype=np.float32)
        by_time = np.rint(PATIENCE_S / features.pace_s)
        by_chance = np.float32(np.log(_CHANCE)) / np.log(
            (1 - features.share).clip(_USUAL_LOSS, 0.9)
        )
        well = (features.share > _WELL_HEARD) & (features.level > self._faint_db)
        well &= self._strong | ~moving
        deadline = np.where(well, rounds + np.ceil(np.maximum(by_time, by_chance)), np.inf)
        before = self._rounds_left[streams].T
        at_start = np.where(self._strong[..., 0], np.maximum(by_time[:, 0], 4), np.inf)
        deadline = forward_fill(
            deadline, features.heard, np.where(np.isnan(before), at_start, before)
        )
        self._rounds_left[streams] = (deadline[..., -1].T - rounds[-1]).clip(min=0)
        return rounds >= deadline, np.isfinite(deadline) & ~features.heard
