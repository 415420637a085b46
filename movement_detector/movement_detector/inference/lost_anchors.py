"""Notice when a tag stops hearing an anchor that it was hearing well."""

import numpy as np

from movement_detector.inference.features import MEDIUM, SHORT, AnchorStatistics, FeatureBlock
from movement_detector.inference.recursive import Flags, Latch, forward_fill
from rssi_common.streams import StreamIndices, StreamState

PATIENCE_S, _PATIENCE_IF_WEAK_S = 5.0, 8.0  # a body seldom hides an anchor for longer
_WELL_HEARD = 0.7  # share of rounds
_LOG_CHANCE = np.float32(np.log(4e-6))  # that so many beacons in a row are lost by luck alone
_USUAL_LOSS = 0.03
_FAINT_DB = 5  # above the floor; such a signal comes and goes
_STRONG_DB = 18  # above the floor; a tag hears such an anchor anywhere inside
# While the other anchors change, one may fall by this many times as much, or by so many dB more.
_SHADOW_FACTOR, _SHADOW_MORE_DB = 3, 12
# Shutting the doors makes the anchors in the box stronger by so much, and may hide any weak one.
_SHUT_RISE_DB, _SHUT_CHANGE_DB = 1.0, 2.6
_MOVED_CHANGE_DB = 3.0  # so may a move to another place


class LostAnchors:
    """A timeout for each anchor: once heard well, it must be heard again by a certain round.

    The timeout is cancelled if the other anchors change so much that a shadow explains the silence.
    """

    def __init__(self, statistics: AnchorStatistics) -> None:
        anchors = len(statistics.centre)
        self._centre_db = (statistics.centre - np.float32(statistics.floor))[:, None, None]
        self._strong = self._centre_db[..., 0] > _STRONG_DB
        self._rounds_left = StreamState((anchors,), np.nan, np.float32)
        self._lost = Latch(anchors)

    def reset(self, streams: StreamIndices) -> None:
        """Forget these streams' past."""
        self._rounds_left.reset(streams)
        self._lost.reset(streams)

    def step(self, streams: StreamIndices, features: FeatureBlock) -> tuple[Flags, Flags]:
        """Return which anchors [A, L, T] are lost, and which are lost or overdue."""
        heard, pace_s, change_db = features.heard, features.pace_s, features.change_db
        rounds = np.arange(1, heard.shape[-1] + 1, dtype=np.float32)
        margin_db = np.minimum(features.levels[SHORT], features.levels[MEDIUM]) + self._centre_db
        shadowed = margin_db < np.minimum(_SHADOW_FACTOR * change_db, change_db + _SHADOW_MORE_DB)
        shutting = (features.rise_db > _SHUT_RISE_DB) & (change_db > _SHUT_CHANGE_DB)
        shadowed |= (shutting | (change_db > _MOVED_CHANGE_DB)) & ~self._strong[..., None]
        well = (features.share > _WELL_HEARD) & (margin_db > _FAINT_DB) & ~shadowed
        patience_s = np.where(margin_db > _STRONG_DB, np.float32(PATIENCE_S), _PATIENCE_IF_WEAK_S)
        by_chance = _LOG_CHANCE / np.log((1 - features.share).clip(_USUAL_LOSS, 0.9))
        waiting = np.ceil(np.maximum(np.rint(patience_s / pace_s), by_chance))
        before = self._rounds_left[streams].T
        at_start = np.where(self._strong, np.maximum(np.rint(PATIENCE_S / pace_s[:, 0]), 4), np.inf)
        deadline = forward_fill(
            np.where(well, rounds + waiting, np.inf),
            heard | shadowed,
            np.where(np.isnan(before), at_start, before),
        )
        self._rounds_left[streams] = np.maximum(deadline[..., -1].T - rounds[-1], 0)
        lost = self._lost(streams, rounds >= deadline, heard)
        return lost, lost | np.isfinite(deadline) & ~heard
