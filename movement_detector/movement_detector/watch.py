"""The default method's rules: from the network's odds to signs that hold steady."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from movement_detector.features import Features
from movement_detector.lost_anchors import LostAnchors
from movement_detector.network import Floats
from movement_detector.recurrence import Flags, latch, latest, previous
from movement_detector.signs import Sign
from movement_detector.watcher import Accumulator, Watcher, second_opinion
from rssi_common.lanes import Lanes, LaneState

# A package that was gone is believed to be back at these log odds: readily if it was seen to move
# or its signals rose, and otherwise only when there is no doubt. Time alone never brings it back.
_BACK_IF_MOVED, _BACK_ANYWAY = -1.0, -5.0
# Doubt about an honest package passes. These log odds are an alarm if they hold for half a minute.
_LINGERING = 1.0
# A package that was just loaded has such odds behind it too. But it has surely been inside since.
_SURE, _UNBROKEN_S = -2.0, 15.0
_SLOW_PACE_S = 0.75  # from here on, the shorter of the long memories spans that
_STIRS = -0.4  # log odds of being carried: too low for a warning, but enough to look closer
_RISE_DB = 3.0
_MOVED_LATELY_S = 15.0
_DOUBT_ONCE_PUT_DOWN = -3.0  # log odds; handling has shown that something is afoot
_WARNING_S = 10.0  # a warning outlasts its cause by this, so that one job gives one warning
_HYSTERESIS = 2.0
_QUORUM = 0.4  # of the anchors' weight, which must be heard for a package to be inside


class Judgement(NamedTuple):
    """For each of L lanes and T rounds."""

    signs: NDArray[np.uint8]  # [L, T]
    lost: Flags  # [A, L, T]
    gone: Floats  # [L, T] log odds that it is outside or shielded


class _Latch:
    """A flag for each lane."""

    def __init__(self) -> None:
        self.state = LaneState((), False, np.bool_)

    def __call__(self, lanes: Lanes, on: Flags, off: Flags) -> Flags:
        flags = latch(on, off, self.state[lanes])
        self.state[lanes] = flags[:, -1]
        return flags


class _Stopwatch:
    """For each lane, the seconds since something held. It stands still while no round arrives."""

    def __init__(self) -> None:
        self.state = LaneState((), np.inf, np.float64)

    def __call__(
        self, lanes: Lanes, clock_s: NDArray[np.float64], held: Flags
    ) -> NDArray[np.float64]:
        since_s = clock_s - latest(clock_s, held, -self.state[lanes])
        self.state[lanes] = since_s[:, -1]
        return since_s


class Watch:
    """Follows many streams."""

    def __init__(self, watcher: Watcher, round_s: float) -> None:
        self._thresholds = watcher.thresholds
        self._weight = watcher.hearing.weight / watcher.hearing.weight.sum()
        self._features = Features(watcher.hearing, round_s)
        self._odds = Accumulator(watcher.network)
        self._lost = LostAnchors(watcher.hearing)
        latches = [_Latch() for _ in range(4)]
        stopwatches = [_Stopwatch() for _ in range(5)]
        self._carried, self._gone, self._shielded, self._doubtful = latches
        self._since_carried, self._since_handled, self._since_rise = stopwatches[:3]
        self._since_doubt, self._since_sure = stopwatches[3:]
        self._states = [part.state for part in latches] + [part.state for part in stopwatches]

    def reset(self, lanes: Lanes) -> None:
        """Forget these lanes' past."""
        self._features.reset(lanes)
        self._odds.reset(lanes)
        self._lost.reset(lanes)
        for state in self._states:
            state.reset(lanes)

    def step(
        self,
        lanes: Lanes,
        time_s: NDArray[np.float64],
        rssi: Floats,
        filtered: Floats,
        known: Flags,
        inside: Floats,
    ) -> Judgement:
        """Take the next rounds. `known` and `inside` are what the classifier makes of each."""
        limit = self._thresholds
        seen = self._features.step(lanes, time_s, rssi, filtered)
        odds = self._odds.step(lanes, seen.inputs)
        if limit.trust:
            odds = odds.raised(np.float32(limit.trust) * second_opinion(inside))
        clock_s = seen.pace_s.cumsum(axis=1, dtype=np.float64)

        carried = self._carried(lanes, odds.carried > _STIRS, odds.carried < _STIRS - 1)
        rested_s = self._since_carried(lanes, clock_s, carried)
        risen_s = self._since_rise(lanes, clock_s, seen.rise_db > _RISE_DB)
        # The classifier has no past to grow used to, so its word needs no movement behind it.
        moved = (np.minimum(rested_s, risen_s) < _MOVED_LATELY_S) | (limit.trust > 0)
        lost, missing = self._lost.step(lanes, seen, carried | (seen.rise_db < -_RISE_DB))
        complete = ~missing.any(axis=0)

        worst = np.maximum(odds.gone, odds.gone_lately)
        lingering = np.where(seen.pace_s > _SLOW_PACE_S, *odds.lingering)
        alarming = odds.alarming > limit.alarm
        unbroken = self._since_sure(lanes, clock_s, worst < _SURE) > _UNBROKEN_S
        alarming |= unbroken & (np.minimum(lingering, worst) > max(_LINGERING, limit.alarm / 4))
        back = (moved & (worst < _BACK_IF_MOVED)) | (complete & (worst < _BACK_ANYWAY))
        was_gone = self._gone.state[lanes]
        gone = self._gone(lanes, alarming, back)
        wrapped = gone & ~previous(gone, was_gone) & (odds.shielded > 0)
        shielded = self._shielded(lanes, wrapped, ~gone | (odds.shielded < -2 * _HYSTERESIS))

        put_down = (rested_s < _WARNING_S) & (odds.gone_lately > _DOUBT_ONCE_PUT_DOWN)
        doubt = ((odds.gone > limit.doubt) | put_down) & ~(carried | gone)
        undoubted_s = self._since_doubt(lanes, clock_s, doubt)
        settled = (
            (moved | complete) & (worst < limit.doubt - _HYSTERESIS) & (undoubted_s > _WARNING_S)
        )
        doubtful = self._doubtful(lanes, doubt, settled | gone)

        unknown = ~known | (~np.isnan(filtered) @ self._weight < _QUORUM)
        signs = {
            Sign.INSIDE: (odds.gone < 0) & ~(gone | doubtful | unknown),
            Sign.OUTSIDE: gone & ~shielded,
            Sign.SHIELDED: shielded,
            Sign.DOUBTFUL: doubtful,
            Sign.HANDLED: self._since_handled(lanes, clock_s, odds.carried > limit.handled)
            < _WARNING_S,
            Sign.UNKNOWN: unknown & ~gone,
        }
        return Judgement(
            np.bitwise_or.reduce([flags * np.uint8(sign) for sign, flags in signs.items()]),
            lost,
            np.where(gone, odds.gone.clip(min=limit.alarm), odds.gone),
        )
