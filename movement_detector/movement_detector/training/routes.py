"""The way that a package goes, as levels and times at a fixed row of stations.

A route comes in from the dock, and rests at home. It leaves by the edge of the interior, the sill,
the door and further out to a stop, and returns the same way to a new home. Most packages came in
long before their shipment begins, and one that stays inside turns round at the edge.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from movement_detector.inference.mlp import Floats
from movement_detector.training.sampler import NEVER_S, BatchSampler, Doubles

DOCK, *_, LOADED, STOWED = range(6)
HOME, EDGE, SILL, DOOR, FURTHER, STOP = range(6, 12)
RESTART, *_, NEW_HOME = range(12, 18)
CREEP_M_S = 0.2  # slower than this, a package is not being carried

Scenarios = NDArray[np.intp]


class Scenario(IntEnum):
    """What happens to a package. The first four must raise no alarm."""

    CALM = 0  # parked, or on the road
    BUSY = 1  # the doors are open, and people move around it
    COVERED = 2
    MOVED = 3
    CARRIED_OFF = 4
    SET_DOWN = 5  # taken out, and left near by
    SHIELDED = 6
    ON_THE_DOCK = 7  # outside from the start


@dataclass(frozen=True)
class Routes:
    """For N packages, at each of their stations."""

    level: Floats  # [N, stations, A] dBm
    out: Doubles  # [N, stations] 1 where outside
    metres: Doubles  # [N, stations] travelled so far
    time_s: Doubles  # [N, stations]
    speed: Doubles  # [N] m/s from home on
    shadow_db: Floats  # [N, A] by which an anchor stands out from the others across the sill

    def at(self, time_s: Doubles) -> tuple[Floats, Floats, Floats]:
        """Return the level [N, T, A], how far out (0 to 1) and the metres at times [N, T]."""
        values = np.dstack([self.level, self.out, self.metres]).astype(np.float32)
        done = (time_s[:, None] - self.time_s[:, :-1, None]).astype(np.float32)
        done /= np.diff(self.time_s).clip(min=1e-3).astype(np.float32)[..., None]
        now = done.clip(0, 1).transpose(0, 2, 1) @ np.diff(values, axis=1)
        now += values[:, :1]
        return now[..., :-2], now[..., -2], now[..., -1]

    def under_way(self, time_s: Doubles, before_s: float, after_s: float) -> NDArray[np.bool_]:
        """Say at which times [N, T] a package is being carried, or nearly."""
        aboard, there, back = (
            (time_s > self.time_s[:, [first]] - before_s)
            & (time_s < self.time_s[:, [last]] + after_s)
            for first, last in ((DOCK, STOWED), (HOME, STOP), (RESTART, NEW_HOME))
        )
        return aboard | (there | back) & (self.speed > CREEP_M_S)[:, None]


def speeds(draw: BatchSampler, scenario: Scenarios) -> Doubles:
    """Draw how fast each package moves, if it does."""
    creeps = draw.bernoulli(np.where(scenario == Scenario.SET_DOWN, 0.35, 0.002))
    speed = np.where(creeps, draw.log_uniform(0.015, 0.1), draw.uniform(0.25, 1.5))
    # From one round to the next, as across a gap in a recording.
    speed[draw.bernoulli(np.where(scenario == Scenario.MOVED, 0.015, 0.03))] = 50
    return speed


def timetable(
    draw: BatchSampler,
    scenario: Scenarios,
    metres: Doubles,
    speed: Doubles,
    loaded_s: Doubles,
    start_s: Doubles,
) -> Doubles:
    """Return when each station is reached. A creeping package is at the edge by `start_s`."""
    origin_m = np.where(speed < CREEP_M_S, metres[:, EDGE], metres[:, HOME])
    time_s = start_s[:, None] + (metres - origin_m[:, None]) / speed[:, None]
    moved, docked = scenario == Scenario.MOVED, scenario == Scenario.ON_THE_DOCK
    time_s[docked] -= NEVER_S
    pause_s = np.where(docked, NEVER_S, draw.log_uniform(1, np.where(moved, 15.0, 60.0)))
    pause_s[~draw.bernoulli(np.where(moved | docked, 0.45, 0.25))] += NEVER_S
    time_s[:, RESTART:] += pause_s[:, None]
    time_s[
        np.isin(scenario, (Scenario.CALM, Scenario.BUSY, Scenario.COVERED, Scenario.SHIELDED))
    ] += NEVER_S
    loading_s = (metres[:, :HOME] - metres[:, [LOADED]]) / draw.uniform(0.6, 1.5)[:, None]
    time_s[:, :HOME] = loaded_s[:, None] + loading_s
    return np.maximum.accumulate(time_s, axis=1)
