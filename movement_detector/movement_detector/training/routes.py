"""Routes through a surveyed vehicle. A survey has no positions, so they run through its levels.

Every route has the same stations: home, the edge of the interior, the door, further out and a stop,
and then the same way back to a new home. A package that stays inside turns round at the edge.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from movement_detector.network import Floats
from movement_detector.training.dice import NEVER_S, Dice, Doubles
from movement_detector.training.places import Places

HOME, EDGE, DOOR, FURTHER, STOP, RESTART, *_, NEW_HOME = range(10)
CREEP_M_S = 0.2  # slower than this, a package is not being carried

Stories = NDArray[np.intp]


class Story(IntEnum):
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
    speed: Doubles  # [N] m/s

    def at(self, time_s: Doubles) -> tuple[Floats, Floats, Floats]:
        """Return the level [N, T, A], how far out (0 to 1) and the metres at times [N, T]."""
        values = np.dstack([self.level, self.out, self.metres]).astype(np.float32)
        done = (time_s[:, None] - self.time_s[:, :-1, None]).astype(np.float32)
        done /= np.diff(self.time_s).clip(min=1e-3).astype(np.float32)[..., None]
        now = done.clip(0, 1).transpose(0, 2, 1) @ np.diff(values, axis=1)
        return now[..., :-2] + values[:, :1, :-2], now[..., -2], now[..., -1]

    def under_way(self, time_s: Doubles, before_s: float, after_s: float) -> NDArray[np.bool_]:
        """Say at which times [N, T] a package is being carried, or nearly."""
        there, back = (
            (time_s > self.time_s[:, [first]] - before_s)
            & (time_s < self.time_s[:, [last]] + after_s)
            for first, last in ((HOME, STOP), (RESTART, NEW_HOME))
        )
        return (there | back) & (self.speed > CREEP_M_S)[:, None]

    @property
    def telling(self) -> NDArray[np.intp]:
        """The anchor [N] that stands out most from the others on the way through the door."""
        step = self.level[:, DOOR] - self.level[:, EDGE]
        return np.abs(step - np.median(step, axis=1, keepdims=True)).argmax(axis=1)


class RoutePlanner:
    """Draws routes among one set of places. Harsh ones keep closer to the sill, on both sides."""

    def __init__(self, places: Places, harsh: bool) -> None:
        self._harsh = harsh
        self._floor = places.hearing.floor
        self._weight = places.hearing.weight / places.hearing.weight.sum()
        self._within = (2 * places.hearing.weight).clip(max=1)
        self._inside = places.level[places.inside]
        outside = places.level[~places.inside]
        sample = self._inside[:: len(self._inside) // 100 + 1]
        nearest = np.min([self._apart(outside, level) for level in sample], axis=0)
        self._outside = outside[np.argsort(nearest, kind='stable')]
        self._near = self._outside[: len(outside) // 30 + 1].mean(axis=0)

    def plan(self, dice: Dice, story: Stories, start_s: Doubles) -> Routes:
        """Return routes on which the packages that move at all set off at about `start_s`."""
        leaves = np.isin(story, (Story.CARRIED_OFF, Story.SET_DOWN, Story.ON_THE_DOCK))
        speed = _speeds(dice, story)
        door, further, stop = self._way_out(dice, story)
        home, edge, new_home = self._way_within(dice, story, door, leaves)
        door = self._just_past_the_sill(dice, edge, door)
        on_the_lift = ((story == Story.SET_DOWN) & dice.some(0.2 * self._harsh))[:, None]
        further, stop = np.where(on_the_lift, door, further), np.where(on_the_lift, door, stop)
        outward = [np.where(leaves[:, None], level, edge) for level in (door, further, stop)]
        level = np.stack([home, edge, *outward, *outward[::-1], edge, new_home], axis=1)

        db_per_metre = dice.uniform(3, 7) * np.sqrt(dice.anchors)
        outside_m = [
            leaves * dice.uniform(0.4, 0.9),
            leaves * self._apart(door, further) / db_per_metre,
            leaves * self._apart(further, stop) / db_per_metre * 3,  # levels fall ever more slowly
        ]
        none = np.zeros(dice.count)
        legs = [none, dice.log_uniform(0.4, 7), *outside_m, none, *outside_m[::-1]]
        metres = np.cumsum([*legs, dice.log_uniform(0.4, 7)], axis=0).T
        out = np.outer(leaves, [0.0, 0, 1, 1, 1, 1, 1, 1, 0, 0])
        # A package that is inched out goes straight, and not by way of the worst corner.
        straight = leaves & (speed < CREEP_M_S)
        level[straight, EDGE] = (home + (edge - home) * dice.uniform(0, 0.4)[:, None])[straight]
        return Routes(level, out, metres, _timetable(dice, story, metres, speed, start_s), speed)

    def _way_out(self, dice: Dice, story: Stories) -> tuple[Floats, Floats, Floats]:
        """Most ways out begin where the outside is most like the inside: at the open doors."""
        off, docked = story == Story.CARRIED_OFF, story == Story.ON_THE_DOCK
        door = dice.log_uniform(0.001, np.where(dice.some(0.85), 0.03, 1))
        stop = np.select(
            [off, docked],
            [dice.uniform(door.clip(min=0.2), 1), dice.uniform(0, 1) ** 1.5],
            dice.log_uniform(door, door.clip(min=0.06)),
        )
        ranks = np.stack([door, np.sqrt(door * stop), stop]) * len(self._outside)
        ranks += dice.rng.uniform(0, 2, ranks.shape)
        levels = self._outside[ranks.astype(int).clip(max=len(self._outside) - 1)]
        beyond_the_survey = dice.some(0.8 * off + 0.3 * docked)
        levels[2] -= (beyond_the_survey * dice.uniform(5, 15))[:, None]
        return levels[0], levels[1], levels[2]

    def _just_past_the_sill(self, dice: Dice, edge: Floats, door: Floats) -> Floats:
        """Few surveyed points lie there, where the box still pours out its signals."""
        too_low_db = ((edge - door) @ self._weight - dice.uniform(1.5, 5)).clip(0, 8)
        follows = np.maximum(self._within, dice.uniform(0, 1)[:, None])
        return door + ((dice.some(0.7) * too_low_db)[:, None] * follows).astype(np.float32)

    def _way_within(
        self, dice: Dice, story: Stories, door: Floats, leaves: NDArray[np.bool_]
    ) -> tuple[Floats, Floats, Floats]:
        def overreach(level: Floats, most: float) -> Floats:
            """No survey reaches the very edge of the interior, so go a little beyond it."""
            step = door - level
            step -= 0.7 * np.outer(step @ self._weight, self._within)
            share = dice.uniform(0, most if self._harsh else 0.1).astype(np.float32)
            return level + step * share[:, None]

        def from_door(level: Floats) -> Floats:
            return -np.einsum('kna,na->kn', level, outward)

        def other_doors(level: Floats) -> Floats:
            """Tell a place that was surveyed with the doors otherwise than at home."""
            return 2 * np.abs((level - home) @ self._weight)

        outward = (door + self._near) / 2 - self._inside.mean(axis=0)
        outward /= np.linalg.norm(outward, axis=1, keepdims=True) + 1e-3
        # Packages are handled with the doors open, when the interior is at its weakest.
        home = self._best(dice, 2, lambda level: (level @ self._weight) * (story != Story.CALM))
        by_the_door = dice.some(np.where(~leaves & self._harsh, 0.3, 0.1))[:, None]
        home = np.where(by_the_door, overreach(self._best(dice, 20, from_door), 0.3), home)
        edge = overreach(
            self._best(dice, 10, lambda level: from_door(level) + other_doors(level)), 0.42
        )
        elsewhere, new_home = self._best(dice, 3, other_doors), self._best(dice, 3, other_doors)
        return home, np.where(dice.some(0.6)[:, None], edge, elsewhere), new_home

    def _best(self, dice: Dice, among: int, cost: Callable[[Floats], Floats]) -> Floats:
        """Return, for each package, the cheapest of a few interior places."""
        levels = dice.rng.choice(self._inside, (among, dice.count))
        return levels[cost(levels).argmin(axis=0), np.arange(dice.count)]

    def _apart(self, one: Floats, other: Floats) -> Floats:
        return np.linalg.norm(one.clip(min=self._floor) - other.clip(min=self._floor), axis=-1)


def _speeds(dice: Dice, story: Stories) -> Doubles:
    creeps = dice.some(np.where(story == Story.SET_DOWN, 0.35, 0.005))
    speed = np.where(creeps, dice.log_uniform(0.015, 0.1), dice.uniform(0.25, 1.5))
    # From one round to the next, as across a gap in a recording.
    speed[dice.some(np.where(story == Story.MOVED, 0.015, 0.03))] = 50
    return speed


def _timetable(
    dice: Dice, story: Stories, metres: Doubles, speed: Doubles, start_s: Doubles
) -> Doubles:
    """Return when each station is reached."""
    creeps = speed < CREEP_M_S
    time_s = start_s[:, None] + metres / speed[:, None]
    time_s -= (creeps * (time_s[:, EDGE] - start_s) * dice.uniform(0.7, 1))[:, None]
    moved, docked = story == Story.MOVED, story == Story.ON_THE_DOCK
    time_s[docked] -= NEVER_S
    pause_s = np.where(docked, NEVER_S, dice.log_uniform(1, np.where(moved, 15.0, 60.0)))
    pause_s[~dice.some(np.where(moved | docked, 0.45, 0.25))] += NEVER_S
    time_s[:, RESTART:] += pause_s[:, None]
    time_s[np.isin(story, (Story.CALM, Story.BUSY, Story.COVERED, Story.SHIELDED))] += NEVER_S
    return time_s
