"""Score models on held-out trips, and say whether the new one is better than the old."""

import itertools
import math
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binom

from movement_detector.custody.tag_state import AWAY
from movement_detector.inference.estimator import Estimator
from movement_detector.model import Model
from movement_detector.training.recorded import AWAY_S, Rounds
from rssi_filter.gaussian import SlidingFilter
from rssi_guard.evaluation.recordings import LABEL_TOLERANCE_S
from rssi_guard.trips.tracks import SILENCE_S, Period, TagRecording, within

SIGNIFICANCE = 0.05
_SAME_ALARM_S = 300.0  # an alarm latches, so those that follow it this soon are not counted
_WATCHED_S = 120.0  # an exit with no alarm by then is missed


def flags_of(model: Model, rounds: Rounds, anchors: tuple[str, ...]) -> NDArray[np.uint8]:
    """Return the `DetectionFlag` that the guard would have got for each round of these anchors."""
    stream = np.zeros(1, np.intp)
    rssi = rounds.rssi.take([anchors.index(name) for name in model.anchors], axis=1)[None]
    filtered = SlidingFilter(len(model.anchors), model.window, model.sigmas).step(stream, rssi)
    return Estimator(model).step(stream, rounds.time_s[None], rssi, filtered).signs[0]


@dataclass
class TripScore:
    """What one model made of the held-out trips. Silence is no model's doing, so no false alarm."""

    false_alarms: Counter[str] = field(default_factory=Counter)  # by trip
    exit_delays_s: list[float] = field(default_factory=list)  # infinite for a miss
    delivery_delays_s: list[float] = field(default_factory=list)  # after the old model's alarm
    spliced_delays_s: list[float] = field(default_factory=list)  # of simulated exits

    @property
    def missed(self) -> int:
        """How many exits and deliveries raised no alarm."""
        return sum(map(math.isinf, self.exit_delays_s + self.delivery_delays_s))

    def add(self, track: TagRecording, rounds: Rounds, flags: NDArray[np.uint8]) -> None:
        """Score the flags that the model gave a track's rounds."""
        away = flags & AWAY > 0
        false = away & within(rounds, track.inside)
        quiet_until_s = -math.inf
        for time_s in rounds.time_s[false & np.diff(false, prepend=False)].tolist():
            if time_s >= quiet_until_s:
                self.false_alarms[track.trip] += 1
                quiet_until_s = time_s + _SAME_ALARM_S
        for period in track.outside:
            delay_s = _alarm_s(rounds, away, period, track) - period.start_s
            if track.delivered_s is not None:
                self.delivery_delays_s.append(delay_s)
            else:
                self.exit_delays_s.append(max(0.0, delay_s))

    def add_spliced(self, rounds: Rounds, flags: NDArray[np.uint8], sill_s: float) -> None:
        """Score a simulated exit. One with no alarm by its last round counts as that late."""
        away = (flags & AWAY > 0) & (rounds.time_s >= sill_s)
        self.spliced_delays_s.append((rounds.time_s[away] - sill_s).min(initial=AWAY_S))


def _alarm_s(
    rounds: Rounds, away: NDArray[np.bool_], outside: Period, track: TagRecording
) -> float:
    """Return when an exit raises an alarm, by its readings or by its silence."""
    first = max(0, int(np.searchsorted(rounds.time_s, outside.start_s - LABEL_TOLERANCE_S)) - 1)
    time_s = rounds.time_s[first:]
    silent = np.diff(time_s, append=track.period.end_s) >= SILENCE_S
    alarm_s = np.append(time_s[away[first:]], time_s[silent] + SILENCE_S).min(initial=np.inf)
    in_time = alarm_s <= min(outside.end_s + SILENCE_S, outside.start_s + _WATCHED_S)
    return float(alarm_s) if in_time else math.inf


class SignTest(NamedTuple):
    """A one-sided sign test. Its unit is the trip, since alarms on one trip are not independent."""

    fewer: int  # trips on which the new model had fewer false alarms
    more: int

    @classmethod
    def of(cls, old: TripScore, new: TripScore) -> 'SignTest':
        return cls(
            len(old.false_alarms - new.false_alarms), len(new.false_alarms - old.false_alarms)
        )

    @property
    def p_value(self) -> float:
        """The chance of a result this good from a model that is no better."""
        return float(binom.sf(self.fewer - 1, self.fewer + self.more, 0.5))

    def more_hours(self, hours: float) -> float:
        """Return the hours to add to these, if the new model wins each further trip that differs.

        Such trips are taken to come at the rate so far, or at one in these hours if there was none.
        """
        wins = next(
            more
            for more in itertools.count()
            if SignTest(self.fewer + more, self.more).p_value <= SIGNIFICANCE
        )
        return hours * wins / max(1, self.fewer + self.more)
