"""Routes through a surveyed vehicle. A survey has no positions, so they run through its levels."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from movement_detector.network import Floats
from movement_detector.training.dice import Dice, Doubles
from movement_detector.training.places import Places
from movement_detector.training.routes import CREEP_M_S, Routes, Stories, Story, speeds, timetable

# An anchor that stands out by this much across the sill is taken to cross the edge of a shadow.
_SHADOW_DB = (4, 9)


class RoutePlanner:
    """Draws routes among one set of places. Harsh ones keep closer to the sill, on both sides."""

    def __init__(self, places: Places, harsh: bool) -> None:
        self._harsh = harsh
        self._reach = 0.4 + 0.2 * places.sparsity
        self._floor = places.hearing.floor
        self._weight = places.hearing.weight / places.hearing.weight.sum()
        self._within = (2 * places.hearing.weight).clip(max=1)
        self._inside = places.level[places.inside]
        outside = places.level[~places.inside]
        sample = self._inside[:: len(self._inside) // 100 + 1]
        nearest = np.min([self._apart(outside, level) for level in sample], axis=0)
        self._outside = outside[np.argsort(nearest, kind='stable')]
        self._near = self._outside[: len(outside) // 30 + 1].mean(axis=0)

    def plan(self, dice: Dice, story: Stories, loaded_s: Doubles, start_s: Doubles) -> Routes:
        """Return routes that come inside at `loaded_s` and set off, if at all, at `start_s`."""
        leaves = np.isin(story, (Story.CARRIED_OFF, Story.SET_DOWN, Story.ON_THE_DOCK))
        speed = speeds(dice, story)
        door, further, stop = self._way_out(dice, story)
        home, edge, new_home = self._way_within(dice, story, door, leaves)
        door = self._just_past_the_sill(dice, edge, door)
        # A package left on the lift reads like the door. Where a shadow marks the sill, that is a
        # worst case, since no place outside is more like the interior. Elsewhere it is usual.
        unmarked = self._shadow_db(door - edge).max(axis=1) < _SHADOW_DB[1]
        on_the_lift = (story == Story.SET_DOWN) & dice.some(0.4) & (self._harsh | unmarked)
        beyond = np.where(on_the_lift[:, None], door, [door, further, stop])
        # A package that is inched out goes straight, and not by way of the worst corner. It keeps
        # its height too, so an anchor that was faint inside is not at its strongest outside.
        straight = (leaves & (speed < CREEP_M_S))[:, None]
        edge = np.where(straight, home + (edge - home) * dice.uniform(0, 0.2)[:, None], edge)
        beyond = beyond - straight * (door - edge - dice.uniform(11, 20)[:, None]).clip(0, 8)
        sill, past, shadow_db = self._over_the_sill(dice, edge, beyond[0])

        # Each of these has the four stations outside, from the sill to the stop.
        none = np.zeros(dice.count)
        level, out = np.array([sill, *beyond]), np.array([past, *[none + 1] * 3])
        legs = self._legs_outside(dice, *beyond)
        gone, gone_out, gone_legs = (
            np.where(leaves[:, None], level, edge),
            leaves * out,
            leaves * legs,
        )
        metres = np.cumsum(
            [
                *(none, *legs[::-1], dice.log_uniform(0.4, 3)),
                *(none, dice.log_uniform(0.4, 7), *gone_legs),
                *(none, *gone_legs[::-1], dice.log_uniform(0.4, 7)),
            ],
            axis=0,
        ).T
        return Routes(
            np.stack([*level[::-1], edge, home, home, edge, *gone, *gone[::-1], edge, new_home], 1),
            np.stack([*out[::-1], *[none] * 4, *gone_out, *gone_out[::-1], none, none], 1),
            metres,
            timetable(dice, story, metres, speed, loaded_s, start_s),
            speed,
            shadow_db,
        )

    def _over_the_sill(
        self, dice: Dice, edge: Floats, door: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """A shadow ends within a hand's breadth or two, while the other levels change gradually.

        Return the levels there, how far they have come towards the door's, and the shadows' depth.
        """
        step = door - edge
        shadow_db = self._shadow_db(step)
        sudden = np.interp(shadow_db, _SHADOW_DB, (0, 1)) * dice.uniform(0.7, 1.1)[:, None]
        done = step * sudden.clip(min=0.3)
        past = np.linalg.norm(done, axis=1) / (np.linalg.norm(step, axis=1) + 1e-3)
        return edge + done, past.clip(max=1), shadow_db

    def _shadow_db(self, step: Floats) -> Floats:
        return np.abs(step - (step @ self._weight)[:, None])

    def _legs_outside(self, dice: Dice, door: Floats, further: Floats, stop: Floats) -> Doubles:
        """Return the metres [4, N] to the sill, the door, further out and the stop."""
        db_per_metre = dice.uniform(3, 7) * np.sqrt(dice.anchors)
        return np.array(
            [
                dice.uniform(0.2, 0.55),
                dice.uniform(0.2, 0.6),
                self._apart(door, further) / db_per_metre,
                self._apart(further, stop) / db_per_metre * 3,  # levels fall ever more slowly
            ]
        )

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
            self._best(dice, 10, lambda level: from_door(level) + other_doors(level)), self._reach
        )
        elsewhere, new_home = self._best(dice, 3, other_doors), self._best(dice, 3, other_doors)
        return home, np.where(dice.some(0.6)[:, None], edge, elsewhere), new_home

    def _best(self, dice: Dice, among: int, cost: Callable[[Floats], Floats]) -> Floats:
        """Return, for each package, the cheapest of a few interior places."""
        levels = dice.rng.choice(self._inside, (among, dice.count))
        return levels[cost(levels).argmin(axis=0), np.arange(dice.count)]

    def _apart(self, one: Floats, other: Floats) -> Floats:
        return np.linalg.norm(one.clip(min=self._floor) - other.clip(min=self._floor), axis=-1)
