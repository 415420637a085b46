"""The default method's decision rules: from the network's log odds to steady flags."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from movement_detector.inference.features import AnchorStatistics, FeatureBlock
from movement_detector.inference.flags import DetectionFlag
from movement_detector.inference.lost_anchors import LostAnchors
from movement_detector.inference.mlp import Floats
from movement_detector.inference.recursive import Flags, forward_fill, lagged, latch
from movement_detector.inference.temporal import LogOdds, Thresholds, classifier_log_odds
from rssi_common.streams import StreamIndices, StreamState

# A package that was gone is believed to be back at these log odds: readily if it was seen to move
# or its signals rose, and otherwise only when there is no doubt. Time alone never brings it back.
_BACK_IF_MOVED, _BACK_ANYWAY = -1.0, -5.0
# Doubt about an honest package passes. These log odds are an alarm if they hold for half a minute.
_LINGERING = 1.0
# Ignore the long averages until 15 s after the last confident "inside": they may still hold
# readings from before the package was loaded.
_SURE, _UNBROKEN_S = -2.0, 15.0
_SLOW_PACE_S = 0.75  # from here on, the shorter of the long averages spans that
_STIRS = -0.4  # log odds of being carried: too low for a warning, but enough to look closer
_RISE_DB = 3.0
_MOVED_LATELY_S = 15.0
_DOUBT_ONCE_PUT_DOWN = -3.0  # log odds; handling has shown that something is afoot
_WARNING_S = 10.0  # a warning outlasts its cause by this, so that one job gives one warning
_HYSTERESIS = 2.0
_QUORUM = 0.4  # of the anchors' weight, which must be heard for a package to be inside


class Decisions(NamedTuple):
    """The result of the rules for each of L streams and T rounds."""

    signs: NDArray[np.uint8]  # [L, T]
    lost: Flags  # [A, L, T]
    gone: Floats  # [L, T] log odds that it is outside or shielded


class _Latch:
    """A flag for each stream."""

    def __init__(self) -> None:
        self.state = StreamState((), False, np.bool_)

    def __call__(self, streams: StreamIndices, on: Flags, off: Flags) -> Flags:
        flags = latch(on, off, self.state[streams])
        self.state[streams] = flags[:, -1]
        return flags


class _Timer:
    """The seconds since something held in each stream. It stops while no round arrives."""

    def __init__(self) -> None:
        self.state = StreamState((), np.inf, np.float64)

    def __call__(
        self, streams: StreamIndices, clock_s: NDArray[np.float64], held: Flags
    ) -> NDArray[np.float64]:
        since_s = clock_s - forward_fill(clock_s, held, -self.state[streams])
        self.state[streams] = since_s[:, -1]
        return since_s


class DecisionRules:
    """Thresholds with hysteresis, for many streams."""

    def __init__(self, statistics: AnchorStatistics, thresholds: Thresholds) -> None:
        self._thresholds = thresholds
        self._weight = statistics.weight / statistics.weight.sum()
        self._lost = LostAnchors(statistics)
        latches = [_Latch() for _ in range(4)]
        timers = [_Timer() for _ in range(5)]
        self._carried, self._gone, self._shielded, self._doubtful = latches
        self._since_carried, self._since_handled, self._since_rise = timers[:3]
        self._since_doubt, self._since_sure = timers[3:]
        self._states = [part.state for part in latches] + [part.state for part in timers]

    def reset(self, streams: StreamIndices) -> None:
        """Forget these streams' past."""
        self._lost.reset(streams)
        for state in self._states:
            state.reset(streams)

    def step(
        self,
        streams: StreamIndices,
        features: FeatureBlock,
        odds: LogOdds,
        filtered: Floats,
        known: Flags,
        inside: Floats,
    ) -> Decisions:
        """Take the next rounds. `known` and `inside` are what the classifier makes of each."""
        limit = self._thresholds
        if limit.trust:
            odds = odds.raised(np.float32(limit.trust) * classifier_log_odds(inside))
        clock_s = features.pace_s.cumsum(axis=1, dtype=np.float64)

        carried = self._carried(streams, odds.carried > _STIRS, odds.carried < _STIRS - 1)
        rested_s = self._since_carried(streams, clock_s, carried)
        risen_s = self._since_rise(streams, clock_s, features.rise_db > _RISE_DB)
        # The classifier has no past to grow used to, so its word needs no movement behind it.
        moved = (np.minimum(rested_s, risen_s) < _MOVED_LATELY_S) | (limit.trust > 0)
        lost, missing = self._lost.step(streams, features, carried | (features.rise_db < -_RISE_DB))
        complete = ~missing.any(axis=0)

        worst = np.maximum(odds.gone, odds.gone_lately)
        lingering = np.where(features.pace_s > _SLOW_PACE_S, *odds.lingering)
        alarming = odds.alarming > limit.alarm
        unbroken = self._since_sure(streams, clock_s, worst < _SURE) > _UNBROKEN_S
        alarming |= unbroken & (np.minimum(lingering, worst) > max(_LINGERING, limit.alarm / 4))
        back = (moved & (worst < _BACK_IF_MOVED)) | (complete & (worst < _BACK_ANYWAY))
        was_gone = self._gone.state[streams]
        gone = self._gone(streams, alarming, back)
        wrapped = gone & ~lagged(gone, was_gone) & (odds.shielded > 0)
        shielded = self._shielded(streams, wrapped, ~gone | (odds.shielded < -2 * _HYSTERESIS))

        put_down = (rested_s < _WARNING_S) & (odds.gone_lately > _DOUBT_ONCE_PUT_DOWN)
        doubt = ((odds.gone > limit.doubt) | put_down) & ~(carried | gone)
        undoubted_s = self._since_doubt(streams, clock_s, doubt)
        settled = (
            (moved | complete) & (worst < limit.doubt - _HYSTERESIS) & (undoubted_s > _WARNING_S)
        )
        doubtful = self._doubtful(streams, doubt, settled | gone)

        unknown = ~known | (~np.isnan(filtered) @ self._weight < _QUORUM)
        signs = {
            DetectionFlag.INSIDE: (odds.gone < 0) & ~(gone | doubtful | unknown),
            DetectionFlag.OUTSIDE: gone & ~shielded,
            DetectionFlag.SHIELDED: shielded,
            DetectionFlag.DOUBTFUL: doubtful,
            DetectionFlag.HANDLED: self._since_handled(
                streams, clock_s, odds.carried > limit.handled
            )
            < _WARNING_S,
            DetectionFlag.UNKNOWN: unknown & ~gone,
        }
        return Decisions(
            np.bitwise_or.reduce([flags * np.uint8(sign) for sign, flags in signs.items()]),
            lost,
            np.where(gone, odds.gone.clip(min=limit.alarm), odds.gone),
        )
