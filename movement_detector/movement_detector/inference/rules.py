"""The default method's decision rules: from the network's log odds to steady flags."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from movement_detector.inference.features import AnchorStatistics, FeatureBlock
from movement_detector.inference.flags import DetectionFlag
from movement_detector.inference.lost_anchors import LostAnchors
from movement_detector.inference.mlp import Floats
from movement_detector.inference.recursive import Flags, Latch, Timer, lagged
from movement_detector.inference.temporal import LogOdds, Thresholds
from rssi_common.streams import StreamIndices

# A package that was gone is believed to be back at these log odds: readily if it was seen to move
# or its signals rose, and otherwise only when there is no doubt. Time alone never brings it back.
_BACK_IF_MOVED, _BACK_ANYWAY = -3.0, -5.0
_CARRIED = -0.4  # log odds of being carried: too low for a warning, but enough to look closer
_RISE_DB = 3.0
_MOVED_LATELY_S = 15.0
_DOUBT_ONCE_PUT_DOWN = -3.0  # log odds; a package that was just handled needs less for a warning
_WARNING_S = 10.0  # a warning outlasts its cause by this, so that one job gives one warning
_UNLIKELY_S = 1.5  # a package that is more likely gone than inside for so long is doubtful too
_HYSTERESIS = 2.0  # log odds
_QUORUM = 0.4  # of the anchors' weight, which must be heard for a package to be inside

_BITS = np.array(
    [
        DetectionFlag.INSIDE,
        DetectionFlag.OUTSIDE,
        DetectionFlag.SHIELDED,
        DetectionFlag.DOUBTFUL,
        DetectionFlag.HANDLED,
        DetectionFlag.UNKNOWN,
    ],
    np.uint8,
)[:, None, None]


class Decisions(NamedTuple):
    """The result of the rules for each of L streams and T rounds."""

    flags: NDArray[np.uint8]  # [L, T] of `DetectionFlag`
    lost: Flags  # [A, L, T]
    gone: Floats  # [L, T] log odds that it is outside or shielded


class DecisionRules:
    """Thresholds with hysteresis, for many streams."""

    def __init__(self, statistics: AnchorStatistics, thresholds: Thresholds) -> None:
        self._thresholds = thresholds
        self._weight = statistics.weight / statistics.weight.sum()
        self._lost = LostAnchors(statistics)
        self._carried, self._gone, self._shielded, self._doubtful = latches = [
            Latch() for _ in range(4)
        ]
        self._since_carried, self._since_handled, self._since_rise, self._since_doubt = timers = [
            Timer() for _ in range(4)
        ]
        self._since_inside = Timer()
        self._parts: list[Latch | Timer | LostAnchors] = [self._lost, self._since_inside]
        self._parts += [*latches, *timers]

    def reset(self, streams: StreamIndices) -> None:
        """Forget these streams' past."""
        for part in self._parts:
            part.reset(streams)

    def step(
        self,
        streams: StreamIndices,
        features: FeatureBlock,
        odds: LogOdds,
        filtered: Floats,
        known: Flags,
    ) -> Decisions:
        """Take the next rounds. `known` says which are like something in the survey."""
        limit, pace_s = self._thresholds, features.pace_s
        carried = self._carried(streams, odds.carried > _CARRIED, odds.carried < _CARRIED - 1)
        rested_s = self._since_carried(streams, pace_s, carried)
        risen_s = self._since_rise(streams, pace_s, features.rise_db > _RISE_DB)
        # The classifier has no memory, so a trusted one needs no movement to change its answer.
        moved = (np.minimum(rested_s, risen_s) < _MOVED_LATELY_S) | (limit.trust > 0)
        lost, missing = self._lost.step(streams, features)
        complete = ~missing.any(axis=0)

        worst = np.maximum(odds.gone, odds.gone_lately)
        back = (moved & (worst < _BACK_IF_MOVED)) | (complete & (worst < _BACK_ANYWAY))
        was_gone = self._gone.last(streams)
        gone = self._gone(streams, odds.score > limit.alarm, back)
        wrapped = gone & ~lagged(gone, was_gone) & (odds.shielded > 0)
        shielded = self._shielded(streams, wrapped, ~gone | (odds.shielded < -2 * _HYSTERESIS))

        put_down = (rested_s < _WARNING_S) & (odds.gone_lately > _DOUBT_ONCE_PUT_DOWN)
        unlikely = self._since_inside(streams, pace_s, odds.gone < 0) > _UNLIKELY_S
        doubt = ((odds.gone > limit.doubt) | put_down | unlikely) & ~(carried | gone)
        settled = self._since_doubt(streams, pace_s, doubt) > _WARNING_S
        settled &= (moved | complete) & (worst < min(limit.doubt, _HYSTERESIS / 2) - _HYSTERESIS)
        doubtful = self._doubtful(streams, doubt, settled | gone)

        handled = self._since_handled(streams, pace_s, odds.carried > limit.handled) < _WARNING_S
        unknown = ~known | (~np.isnan(filtered) @ self._weight < _QUORUM)
        inside = (odds.gone < 0) & ~(gone | doubtful | unknown)
        flags = np.array([inside, gone & ~shielded, shielded, doubtful, handled, unknown & ~gone])
        return Decisions(
            np.bitwise_or.reduce(flags * _BITS),
            lost,
            np.where(gone, np.maximum(odds.gone, limit.alarm), odds.gone),
        )
