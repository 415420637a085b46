"""The way that a package goes, as levels and times at a fixed row of stations.

A route comes in from the dock, and rests at home. It leaves by the edge of the interior, the sill,
the door and further out to a stop, and returns the same way to a new home. Most packages came in
long before their shipment begins, and one that stays inside turns round at the edge.
"""

from dataclasses import dataclass

import numpy as np

from movement_detector.inference.mlp import Floats
from movement_detector.inference.recursive import Flags
from movement_detector.training import priors
from movement_detector.training.sampler import NEVER_S, BatchSampler, Doubles
from movement_detector.training.timeline import Handicap, Scenario, Timeline

DOCK, *_, LOADED, STOWED = range(6)
HOME, EDGE, SILL, DOOR, FURTHER, STOP = range(6, 12)
RESTART, *_, NEW_HOME = range(12, 18)
_LEAP_M_S = 50.0


@dataclass(frozen=True)
class Routes:
    """The routes of N packages, with values at each of their stations."""

    level: Floats  # [N, stations, A] dBm
    out: Doubles  # [N, stations] 1 where outside
    metres: Doubles  # [N, stations] travelled so far
    time_s: Doubles  # [N, stations]
    speed: Doubles  # [N] m/s from home on

    def at(self, time_s: Doubles) -> tuple[Floats, Floats, Floats]:
        """Return the level [N, T, A], how far out (0 to 1) and the metres at times [N, T]."""
        values = np.dstack([self.level, self.out, self.metres]).astype(np.float32)
        done = time_s.astype(np.float32)[:, None] - self.time_s[:, :-1, None].astype(np.float32)
        done /= np.diff(self.time_s).clip(min=1e-3).astype(np.float32)[..., None]
        now = done.clip(0, 1).transpose(0, 2, 1) @ np.diff(values, axis=1)
        now += values[:, :1]
        return now[..., :-2], now[..., -2], now[..., -1]

    def carried(self, time_s: Doubles, before_s: float, after_s: float) -> Flags:
        """Say at which times [N, T] a package is being carried, or nearly."""
        aboard, there, back = (
            (time_s > self.time_s[:, [first]] - before_s)
            & (time_s < self.time_s[:, [last]] + after_s)
            for first, last in ((DOCK, STOWED), (HOME, STOP), (RESTART, NEW_HOME))
        )
        return aboard | (there | back) & ~creeps(self.speed)[:, None]

    def since_stowed_s(self, time_s: Doubles) -> Doubles:
        """Return how long before times [N, T] each package was first put in its place."""
        return time_s - self.time_s[:, [STOWED]]


def creeps(speed: Doubles) -> Flags:
    """Say which speeds are too low for carrying."""
    return speed < priors.WALKING.low


def draw_speeds(draw: BatchSampler, timeline: Timeline) -> Doubles:
    """Draw how fast each package moves, if it does."""
    slow = draw.happens(priors.CREEPS) | timeline.handicaps[Handicap.CREEPING]
    speed = np.where(slow, draw(priors.CREEPING), draw(priors.WALKING))
    return np.where(draw.happens(priors.LEAPS), _LEAP_M_S, speed)


def timetable(
    draw: BatchSampler, timeline: Timeline, metres: Doubles, speed: Doubles, to_edge: Flags
) -> Doubles:
    """Return when each station is reached. A creeping package is at the edge at the event."""
    origin_m = np.where(creeps(speed), metres[:, EDGE], metres[:, HOME])
    time_s = timeline.event_s[:, None] + (metres - origin_m[:, None]) / speed[:, None]
    moved, docked = timeline.any_of(Scenario.MOVED), timeline.any_of(Scenario.ON_THE_DOCK)
    time_s[docked] -= NEVER_S
    pause_s = np.where(moved, draw(priors.PAUSE_INSIDE), draw(priors.PAUSE_OUTSIDE))
    pause_s[docked] = NEVER_S
    returns = np.where(
        moved | docked, draw.happens(priors.MOVES_BACK), draw.happens(priors.BROUGHT_BACK)
    )
    returns[moved & to_edge] = draw.happens(priors.MOVES_BACK_FROM_DOOR)[moved & to_edge]
    time_s[:, RESTART:] += (pause_s + NEVER_S * ~returns)[:, None]
    still = timeline.any_of(Scenario.CALM, Scenario.BUSY, Scenario.CHANGED, Scenario.SHIELDED)
    time_s[still] += NEVER_S
    loading_s = (metres[:, :HOME] - metres[:, [LOADED]]) / draw(priors.LOADING)[:, None]
    time_s[:, :HOME] = timeline.loaded_s[:, None] + loading_s
    return np.maximum.accumulate(time_s, axis=1)
