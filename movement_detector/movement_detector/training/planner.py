"""Routes through a surveyed vehicle. A survey has no positions, so they run through its levels."""

import numpy as np

from movement_detector.inference.mlp import Floats
from movement_detector.inference.recursive import Flags
from movement_detector.training import priors
from movement_detector.training.radio_map import RadioMap, widening
from movement_detector.training.routes import Routes, creeps, draw_speeds, timetable
from movement_detector.training.sampler import BatchSampler, Doubles
from movement_detector.training.timeline import Scenario, Timeline

# An anchor that stands out by this much across the sill is taken to cross the edge of a shadow.
_SHADOW_DB = (4, 9)
_MOST_SHIFT_DB = 8  # by which a surveyed level is moved to stand for a place that was not surveyed
_NEAR_STOP_RANK, _FAR_STOP_RANK = 0.06, 0.2  # shares of the places outside
_EDGE_AMONG = 20  # places inside, of which the one most like the doorway stands for the edge


class RoutePlanner:
    """A source of routes on one radio map."""

    def __init__(self, radio_map: RadioMap) -> None:
        statistics = radio_map.statistics
        self._sparsity, self._floor = radio_map.sparsity, statistics.floor
        self._weight, self._within = statistics.weight / statistics.weight.sum(), statistics.within
        self._at_sill = statistics.at_sill
        self._inside = radio_map.level[radio_map.inside]
        self._outside = radio_map.level[~radio_map.inside]  # those most like the interior first
        self._near = statistics.centre + statistics.rise
        self._usual_db = np.median(self._inside @ self._weight)
        # For each place inside: how near to the doors the other anchors put it, and how strong the
        # sill anchors are there. The second is mostly chance, and makes an honest move look worse.
        slope = (statistics.rise - statistics.rise @ self._weight) * self._weight * ~self._at_sill
        self._rearward = _standardised(self._inside @ slope)
        self._leaky = _standardised(self._inside @ self._at_sill)

    def plan(self, draw: BatchSampler, timeline: Timeline) -> Routes:
        """Return a route for each shipment."""
        leaves = timeline.any_of(Scenario.CARRIED_OFF, Scenario.SET_DOWN, Scenario.ON_THE_DOCK)
        speed = draw_speeds(draw, timeline)
        by_doors = draw.happens(priors.BY_THE_DOORS)
        door, further, stop = self._way_out(draw, timeline, by_doors)
        to_edge = draw.happens(priors.TOWARDS_DOOR) | leaves & by_doors
        home, edge, new_home = self._way_within(draw, door, leaves, to_edge)
        door = np.where(by_doors[:, None], self._beside(draw, edge, door), door)
        door = self._just_past_the_sill(draw, edge, door)
        left = timeline.any_of(Scenario.SET_DOWN) & draw.happens(priors.LEFT_AT_THE_SILL)
        beyond = np.where((left & ~creeps(speed))[:, None], door, [door, further, stop])
        # A package that is inched out starts near the edge. It keeps its height, so an anchor that
        # was faint inside is not at its strongest outside.
        straight = (leaves & creeps(speed))[:, None]
        home = np.where(straight, edge, home)
        excess_db = (door - edge - draw(priors.CREEP_RISE)[:, None]).clip(0, _MOST_SHIFT_DB)
        beyond = beyond - straight * excess_db
        sill, past = self._over_the_sill(draw, edge, beyond[0])

        # Each of these has the four stations outside, from the sill to the stop.
        none = np.zeros(draw.count)
        level, out = np.array([sill, *beyond]), np.array([past, *[none + 1] * 3])
        legs = self._legs_outside(draw, *beyond)
        gone = np.where(leaves[:, None], level, edge)
        gone_out, gone_legs = leaves * out, leaves * legs
        metres = np.cumsum(
            [
                *(none, *legs[::-1], draw(priors.WAY_INSIDE) / 2),
                *(none, draw(priors.WAY_INSIDE), *gone_legs),
                *(none, *gone_legs[::-1], draw(priors.WAY_INSIDE)),
            ],
            axis=0,
        ).T
        return Routes(
            np.stack([*level[::-1], edge, home, home, edge, *gone, *gone[::-1], edge, new_home], 1),
            np.stack([*out[::-1], *[none] * 4, *gone_out, *gone_out[::-1], none, none], 1),
            metres,
            timetable(draw, timeline, metres, speed, to_edge),
            speed,
        )

    def _over_the_sill(
        self, draw: BatchSampler, edge: Floats, door: Floats
    ) -> tuple[Floats, Floats]:
        """Return the levels at the sill, and how far they have come towards the door's.

        A shadow ends within a few centimetres, while the other levels change gradually.
        """
        step = door - edge
        shadow_db = np.abs(step - (step @ self._weight)[:, None])
        sudden = (
            np.interp(shadow_db, _SHADOW_DB, (0, 1)) * draw(priors.SHADOW_DONE_AT_SILL)[:, None]
        )
        done = step * sudden.clip(min=0.3)
        past = np.linalg.norm(done, axis=1) / (np.linalg.norm(step, axis=1) + 1e-3)
        return edge + done, past.clip(max=1)

    def _legs_outside(
        self, draw: BatchSampler, door: Floats, further: Floats, stop: Floats
    ) -> Doubles:
        """Return the metres [4, N] to the sill, the door, further out and the stop."""
        door, further, stop = (level.clip(min=self._floor) for level in (door, further, stop))
        db_per_metre = draw(priors.SLOPE_OUTSIDE) * np.sqrt(draw.anchors)
        return np.array(
            [
                draw(priors.WAY_OVER_SILL),
                draw(priors.WAY_PAST_SILL),
                np.linalg.norm(further - door, axis=1) / db_per_metre,
                np.linalg.norm(stop - further, axis=1) / db_per_metre * 3,  # the slope flattens
            ]
        )

    def _way_out(
        self, draw: BatchSampler, timeline: Timeline, by_doors: Flags
    ) -> tuple[Floats, Floats, Floats]:
        """Most ways out begin where the outside is most like the inside: at the open doors."""
        near, wider = timeline.any_of(Scenario.SET_DOWN), widening(len(self._outside))
        door = np.where(by_doors, wider * draw(priors.DOOR_RANK), draw(priors.ANY_RANK))
        stop = np.select(
            [near, timeline.any_of(Scenario.ON_THE_DOCK)],
            [
                np.exp(draw.between(np.log(door), np.log(door.clip(min=wider * _NEAR_STOP_RANK)))),
                draw.between(0, 1) ** 2.5,
            ],
            draw.between(door.clip(min=1 - (1 - _FAR_STOP_RANK) ** wider), 1),
        )
        ranks = np.stack([door, np.sqrt(door * stop), stop]) * len(self._outside)
        ranks += draw.rng.uniform(0, 2, ranks.shape)
        levels = self._outside[ranks.astype(int).clip(max=len(self._outside) - 1)]
        far = timeline.any_of(Scenario.CARRIED_OFF) & draw.happens(priors.BEYOND_SURVEY)
        levels[2] -= (far * draw(priors.BEYOND_SURVEY_FALL))[:, None]
        return levels[0], levels[1], levels[2]

    def _beside(self, draw: BatchSampler, edge: Floats, door: Floats) -> Floats:
        """Make each place outside more like the one inside that it is a step from.

        Otherwise the network would learn the chance differences of a few surveyed points.
        """
        offset = (edge - edge.mean(axis=0)) - (door - self._near)
        offset -= np.outer(offset @ self._weight, self._within)
        return door + offset * np.outer(draw(priors.ALIKE_ACROSS_SILL), ~self._at_sill)

    def _just_past_the_sill(self, draw: BatchSampler, edge: Floats, door: Floats) -> Floats:
        """Few surveyed points lie there, where the anchors in the box are still strong."""
        too_low_db = (edge - door) @ self._weight - draw(priors.FALL_PAST_SILL)
        raised_db = draw.happens(priors.NEAR_THE_SILL) * too_low_db.clip(0, _MOST_SHIFT_DB)
        follows = np.maximum(self._within, draw.between(0, 1)[:, None])
        follows[:, self._at_sill] = draw(priors.SILL_FOLLOWS)[:, None]
        peak_db = np.outer(draw(priors.SILL_PEAK), self._at_sill)
        return door + (raised_db[:, None] * follows + peak_db).astype(np.float32)

    def _way_within(
        self, draw: BatchSampler, door: Floats, leaves: Flags, to_edge: Flags
    ) -> tuple[Floats, Floats, Floats]:
        """Return the levels at home, at the edge or another place inside, and at the new home."""
        spread_db = draw(priors.DOOR_SPREAD)
        by_sill = np.where(leaves, draw(priors.LEAK_AT_EDGE_IN_THEFT), draw(priors.LEAK_AT_EDGE))

        def place(among: int) -> Floats:
            """Return the nearest to the door of a few places, as it reads with the doors open."""
            picked = draw.rng.integers(len(self._inside), size=(among, draw.count))
            best = (self._rearward[picked] + by_sill * self._leaky[picked]).argmax(axis=0)
            level = self._inside[picked[best, np.arange(draw.count)]]
            above_db = (level @ self._weight - self._usual_db).clip(-spread_db, spread_db)
            return level - np.outer(above_db + spread_db / 2, self._within)

        def edge() -> Floats:
            """No survey reaches the very edge of the interior, so go a little beyond it."""
            level = place(_EDGE_AMONG)
            step = door - level
            step -= np.outer(step @ self._weight, self._within)
            share = draw(priors.UNSURVEYED_EDGE) + self._sparsity * draw(
                priors.UNSURVEYED_IF_SPARSE
            )
            return level + step * share[:, None] - np.outer(draw(priors.FALL_AT_EDGE), self._within)

        home = np.where((draw.happens(priors.STOWED_BY_DOOR) & ~leaves)[:, None], edge(), place(1))
        elsewhere = place(1)
        # A thief who does not leave by the doors still passes an edge.
        elsewhere -= np.outer(leaves * draw(priors.FALL_AT_EDGE), self._within)
        return home, np.where(to_edge[:, None], edge(), elsewhere), place(1)


def _standardised(values: Floats) -> Floats:
    return (values - values.mean()) / (values.std() + 1e-6)
