"""Notice when a tag stops hearing an anchor that it was hearing well."""

import numpy as np

from movement_detector.features import Hearing, Seen
from movement_detector.recurrence import Flags, latest
from rssi_common.lanes import Lanes, LaneState

PATIENCE_S = 5.0
_WELL_HEARD = 0.7  # share of rounds
_CHANCE = 4e-6  # that so many beacons in a row are lost by luck alone
_USUAL_LOSS = 0.03
_FAINT_DB = 5  # above the floor; such a signal comes and goes
_STRONG_DB = 18  # above the floor; a tag hears such an anchor anywhere inside


class LostAnchors:
    """Each time an anchor is heard well, it is given a round by which it must be heard again."""

    def __init__(self, hearing: Hearing) -> None:
        self._strong = (hearing.centre > hearing.floor + _STRONG_DB)[:, None, None]
        self._faint_db = (hearing.floor + _FAINT_DB - hearing.centre)[:, None, None]
        self._rounds_left = LaneState((len(hearing.centre),), np.nan, np.float32)

    def reset(self, lanes: Lanes) -> None:
        """Forget these lanes' past."""
        self._rounds_left.reset(lanes)

    def step(self, lanes: Lanes, seen: Seen, moving: Flags) -> tuple[Flags, Flags]:
        """Return which anchors [A, L, T] are lost, and which are overdue and so may be.

        A weak anchor that fades away while the package is moved or covered is neither.
        """
        rounds = np.arange(1, moving.shape[1] + 1, dtype=np.float32)
        by_time = np.rint(PATIENCE_S / seen.pace_s)
        by_chance = np.float32(np.log(_CHANCE)) / np.log((1 - seen.share).clip(_USUAL_LOSS, 0.9))
        well = (seen.share > _WELL_HEARD) & (seen.level > self._faint_db)
        well &= self._strong | ~moving
        deadline = np.where(well, rounds + np.ceil(np.maximum(by_time, by_chance)), np.inf)
        before = self._rounds_left[lanes].T
        at_start = np.where(self._strong[..., 0], np.maximum(by_time[:, 0], 4), np.inf)
        deadline = latest(deadline, seen.heard, np.where(np.isnan(before), at_start, before))
        self._rounds_left[lanes] = (deadline[..., -1].T - rounds[-1]).clip(min=0)
        return rounds >= deadline, np.isfinite(deadline) & ~seen.heard
