"""Routes through a surveyed vehicle. A survey has no positions, so they run through its levels."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from movement_detector.inference.mlp import Floats
from movement_detector.training.radio_map import RadioMap
from movement_detector.training.routes import (
    CREEP_M_S,
    Routes,
    Scenario,
    Scenarios,
    speeds,
    timetable,
)
from movement_detector.training.sampler import BatchSampler, Doubles

# An anchor that stands out by this much across the sill is taken to cross the edge of a shadow.
_SHADOW_DB = (4, 9)


class RoutePlanner:
    """A source of routes on one radio map. Hard ones keep closer to the sill, on both sides."""

    def __init__(self, radio_map: RadioMap, hard: bool) -> None:
        self._hard = hard
        self._reach = 0.4 + 0.2 * radio_map.sparsity
        self._floor = radio_map.statistics.floor
        self._weight = radio_map.statistics.weight / radio_map.statistics.weight.sum()
        self._within = (2 * radio_map.statistics.weight).clip(max=1)
        self._inside = radio_map.level[radio_map.inside]
        outside = radio_map.level[~radio_map.inside]
        sample = self._inside[:: len(self._inside) // 100 + 1]
        nearest = np.min([self._apart(outside, level) for level in sample], axis=0)
        self._outside = outside[np.argsort(nearest, kind='stable')]
        self._near = self._outside[: len(outside) // 30 + 1].mean(axis=0)

    def plan(
        self, draw: BatchSampler, scenario: Scenarios, loaded_s: Doubles, start_s: Doubles
    ) -> Routes:
        """Return routes that come inside at `loaded_s` and set off, if at all, at `start_s`."""
        leaves = np.isin(scenario, (Scenario.CARRIED_OFF, Scenario.SET_DOWN, Scenario.ON_THE_DOCK))
        speed = speeds(draw, scenario)
        door, further, stop = self._way_out(draw, scenario)
        home, edge, new_home = self._way_within(draw, scenario, door, leaves)
        door = self._just_past_the_sill(draw, edge, door)
        # A package left on the lift reads like the door. Where a shadow marks the sill, that is a
        # worst case, since no place outside is more like the interior. Elsewhere it is usual.
        unmarked = self._shadow_db(door - edge).max(axis=1) < _SHADOW_DB[1]
        on_the_lift = (
            (scenario == Scenario.SET_DOWN) & draw.bernoulli(0.4) & (self._hard | unmarked)
        )
        beyond = np.where(on_the_lift[:, None], door, [door, further, stop])
        # A package that is inched out goes straight, and not by way of the worst corner. It keeps
        # its height too, so an anchor that was faint inside is not at its strongest outside.
        straight = (leaves & (speed < CREEP_M_S))[:, None]
        edge = np.where(straight, home + (edge - home) * draw.uniform(0, 0.2)[:, None], edge)
        beyond = beyond - straight * (door - edge - draw.uniform(11, 20)[:, None]).clip(0, 8)
        sill, past, shadow_db = self._over_the_sill(draw, edge, beyond[0])

        # Each of these has the four stations outside, from the sill to the stop.
        none = np.zeros(draw.count)
        level, out = np.array([sill, *beyond]), np.array([past, *[none + 1] * 3])
        legs = self._legs_outside(draw, *beyond)
        gone, gone_out, gone_legs = (
            np.where(leaves[:, None], level, edge),
            leaves * out,
            leaves * legs,
        )
        metres = np.cumsum(
            [
                *(none, *legs[::-1], draw.log_uniform(0.4, 3)),
                *(none, draw.log_uniform(0.4, 7), *gone_legs),
                *(none, *gone_legs[::-1], draw.log_uniform(0.4, 7)),
            ],
            axis=0,
        ).T
        return Routes(
            np.stack([*level[::-1], edge, home, home, edge, *gone, *gone[::-1], edge, new_home], 1),
            np.stack([*out[::-1], *[none] * 4, *gone_out, *gone_out[::-1], none, none], 1),
            metres,
            timetable(draw, scenario, metres, speed, loaded_s, start_s),
            speed,
            shadow_db,
        )

    def _over_the_sill(
        self, draw: BatchSampler, edge: Floats, door: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """A shadow ends within a hand's breadth or two, while the other levels change gradually.

        Return the levels there, how far they have come towards the door's, and the shadows' depth.
        """
        step = door - edge
        shadow_db = self._shadow_db(step)
        sudden = np.interp(shadow_db, _SHADOW_DB, (0, 1)) * draw.uniform(0.7, 1.1)[:, None]
        done = step * sudden.clip(min=0.3)
        past = np.linalg.norm(done, axis=1) / (np.linalg.norm(step, axis=1) + 1e-3)
        return edge + done, past.clip(max=1), shadow_db

    def _shadow_db(self, step: Floats) -> Floats:
        return np.abs(step - (step @ self._weight)[:, None])

    def _legs_outside(
        self, draw: BatchSampler, door: Floats, further: Floats, stop: Floats
    ) -> Doubles:
        """Return the metres [4, N] to the sill, the door, further out and the stop."""
        db_per_metre = draw.uniform(3, 7) * np.sqrt(draw.anchors)
        return np.array(
            [
                draw.uniform(0.2, 0.55),
                draw.uniform(0.2, 0.6),
                self._apart(door, further) / db_per_metre,
                self._apart(further, stop) / db_per_metre * 3,  # levels fall ever more slowly
            ]
        )

    def _way_out(self, draw: BatchSampler, scenario: Scenarios) -> tuple[Floats, Floats, Floats]:
        """Most ways out begin where the outside is most like the inside: at the open doors."""
        off, docked = scenario == Scenario.CARRIED_OFF, scenario == Scenario.ON_THE_DOCK
        door = draw.log_uniform(0.001, np.where(draw.bernoulli(0.85), 0.03, 1))
        stop = np.select(
            [off, docked],
            [draw.uniform(door.clip(min=0.2), 1), draw.uniform(0, 1) ** 1.5],
            draw.log_uniform(door, door.clip(min=0.06)),
        )
        ranks = np.stack([door, np.sqrt(door * stop), stop]) * len(self._outside)
        ranks += draw.rng.uniform(0, 2, ranks.shape)
        levels = self._outside[ranks.astype(int).clip(max=len(self._outside) - 1)]
        beyond_the_survey = draw.bernoulli(0.8 * off + 0.3 * docked)
        levels[2] -= (beyond_the_survey * draw.uniform(5, 15))[:, None]
        return levels[0], levels[1], levels[2]

    def _just_past_the_sill(self, draw: BatchSampler, edge: Floats, door: Floats) -> Floats:
        """Few surveyed points lie there, where the box still pours out its signals."""
        too_low_db = ((edge - door) @ self._weight - draw.uniform(1.5, 5)).clip(0, 8)
        follows = np.maximum(self._within, draw.uniform(0, 1)[:, None])
        return door + ((draw.bernoulli(0.7) * too_low_db)[:, None] * follows).astype(np.float32)

    def _way_within(
        self, draw: BatchSampler, scenario: Scenarios, door: Floats, leaves: NDArray[np.bool_]
    ) -> tuple[Floats, Floats, Floats]:
        def overreach(level: Floats, most: float) -> Floats:
            """No survey reaches the very edge of the interior, so go a little beyond it."""
            step = door - level
            step -= 0.7 * np.outer(step @ self._weight, self._within)
            share = draw.uniform(0, most if self._hard else 0.1).astype(np.float32)
            return level + step * share[:, None]

        def from_door(level: Floats) -> Floats:
            return -np.einsum('kna,na->kn', level, outward)

        def other_doors(level: Floats) -> Floats:
            """Tell a place that was surveyed with the doors otherwise than at home."""
            return 2 * np.abs((level - home) @ self._weight)

        outward = (door + self._near) / 2 - self._inside.mean(axis=0)
        outward /= np.linalg.norm(outward, axis=1, keepdims=True) + 1e-3
        # Packages are handled with the doors open, when the interior is at its weakest.
        home = self._best(
            draw, 2, lambda level: (level @ self._weight) * (scenario != Scenario.CALM)
        )
        by_the_door = draw.bernoulli(np.where(~leaves & self._hard, 0.3, 0.1))[:, None]
        home = np.where(by_the_door, overreach(self._best(draw, 20, from_door), 0.3), home)
        edge = overreach(
            self._best(draw, 10, lambda level: from_door(level) + other_doors(level)), self._reach
        )
        elsewhere, new_home = self._best(draw, 3, other_doors), self._best(draw, 3, other_doors)
        return home, np.where(draw.bernoulli(0.6)[:, None], edge, elsewhere), new_home

    def _best(self, draw: BatchSampler, among: int, cost: Callable[[Floats], Floats]) -> Floats:
        """Return, for each package, the cheapest of a few interior places."""
        levels = draw.rng.choice(self._inside, (among, draw.count))
        return levels[cost(levels).argmin(axis=0), np.arange(draw.count)]

    def _apart(self, one: Floats, other: Floats) -> Floats:
        return np.linalg.norm(one.clip(min=self._floor) - other.clip(min=self._floor), axis=-1)
