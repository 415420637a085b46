"""Synthetic shipments made from a survey, with the truth about each round.

The survey gives the levels, their noise and their floor. The sizes of what it cannot show (tags,
loads, hands, doors, shielding) are the estimates in this module; docs/method.md lists them.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from movement_detector.inference.mlp import Floats
from movement_detector.training.channel import ChannelModel
from movement_detector.training.planner import RoutePlanner
from movement_detector.training.radio_map import RadioMap
from movement_detector.training.routes import Routes, Scenario, Scenarios
from movement_detector.training.sampler import NEVER_S, BatchSampler, Doubles, ramp_envelope

# A shipment has four segments, and minutes may pass unseen after each. The event is in the third.
# Routes leave those minutes out, since a package that moved in them would seem to leap.
SEGMENTS = tuple(slice(*ends) for ends in pairwise((0, 32, 96, 256, 296)))
ROUNDS = SEGMENTS[-1].stop
EVENT_ROUND = SEGMENTS[2].start
_MOST_SKIPPED = (3000, 500, 1000)
_JUST_LOADED = 0.12  # share of packages that come aboard in the second segment
_OTHER_PACES_S = (0.2, 0.5, 1.0, 1.0, 2.5, 2.5)

_SCENARIO_SHARES = {
    Scenario.CALM: 0.08,
    Scenario.BUSY: 0.09,
    Scenario.COVERED: 0.12,
    Scenario.MOVED: 0.32,
    Scenario.CARRIED_OFF: 0.09,
    Scenario.SET_DOWN: 0.18,
    Scenario.SHIELDED: 0.05,
    Scenario.ON_THE_DOCK: 0.07,
}


@dataclass(frozen=True)
class Timeline:
    """What happens in N sequences, and when."""

    scenario: Scenarios  # [N]
    pace_s: Doubles  # [N] between rounds
    skipped: Floats  # [N, segments] rounds that pass unseen after each segment
    time_s: Doubles  # [N, T], which leaves those out
    clock_s: Doubles  # [N, T], which counts them
    start_s: Doubles  # [N] on that clock
    set_off_s: Doubles  # [N] the same moment, in `time_s`
    loaded_s: Doubles  # [N] when it was carried in, in `time_s`; for most, long before the start


@dataclass(frozen=True)
class Sequences:
    """N shipments of T rounds."""

    timeline: Timeline
    routes: Routes
    rssi: Floats  # [N, T, A]
    out: Floats  # [N, T]; from 0 at the edge of the interior to 1 at the first place outside
    shield_db: Floats  # [N, T]
    faded_db: Floats  # [N, T] below the interior, by place and shielding alone
    blinded: NDArray[np.bool_]  # [N] whether the most useful anchor is disabled


class SequenceGenerator:
    """A source of synthetic shipments for one radio map, by domain randomisation.

    Hard ones keep close to the sill. `fault_rate` scales how often a tag is odd or an anchor dead.
    """

    def __init__(
        self, radio_map: RadioMap, rng: np.random.Generator, hard: bool, fault_rate: float
    ) -> None:
        self.radio_map = radio_map
        self._planner = RoutePlanner(radio_map, hard)
        self._channel = ChannelModel(radio_map, rng)
        self._fault_rate = fault_rate

    def generate(self, rng: np.random.Generator, count: int) -> Sequences:
        """Return fresh sequences."""
        draw = BatchSampler(rng, count, self.radio_map.level.shape[1])
        timeline, jam = _timeline(draw, self.radio_map.round_s)
        routes = self._planner.plan(draw, timeline.scenario, timeline.loaded_s, timeline.set_off_s)
        level, out, metres = routes.at(timeline.time_s)
        busy = _doors_open(draw, timeline)
        unwrapped_s = timeline.start_s + np.where(draw.bernoulli(0.3), draw.uniform(5, 40), NEVER_S)
        shield_db = ramp_envelope(
            timeline.clock_s, timeline.start_s, unwrapped_s, draw.uniform(1, 4)
        )
        shield_db *= ((timeline.scenario == Scenario.SHIELDED) * draw.uniform(20, 45))[:, None]
        level -= shield_db[..., None]
        statistics = self.radio_map.statistics
        faded_db = (statistics.centre - level) @ (statistics.weight / statistics.weight.sum())
        level -= _losses(draw, timeline, routes, busy, statistics.weight, self._fault_rate)
        rssi = self._channel.report(draw, level, timeline.clock_s, metres, busy, jam)
        blinded = _kill_anchors(
            draw, rssi, timeline.scenario, routes.shadow_db.argmax(axis=1), self._fault_rate
        )
        return Sequences(timeline, routes, rssi, out, shield_db, faded_db, blinded)


def _timeline(draw: BatchSampler, round_s: float) -> tuple[Timeline, Floats]:
    """Return a timeline, and the share of beacons [N, T] that spells of interference destroy."""
    rng = draw.rng
    scenario = rng.choice(list(_SCENARIO_SHARES), draw.count, p=list(_SCENARIO_SHARES.values()))
    pace_s = np.where(draw.bernoulli(0.7), round_s, rng.choice(_OTHER_PACES_S, draw.count))
    trouble = draw.integers(0, ROUNDS)
    jam = ramp_envelope(np.arange(ROUNDS), trouble, trouble + draw.integers(20, 150), 1)
    jam *= (draw.bernoulli(0.1) * draw.uniform(0.2, 0.75))[:, None]
    steps = pace_s[:, None] * (1 + (rng.random(jam.shape) < 0.003 + 0.4 * jam))
    steps[np.arange(draw.count), trouble] += draw.bernoulli(0.1) * draw.uniform(1, 9)  # a reconnect
    time_s = steps.cumsum(axis=1)

    skipped = np.zeros((draw.count, len(SEGMENTS)), np.float32)
    for segment, most in enumerate(_MOST_SKIPPED):
        skipped[:, segment] = draw.bernoulli(0.65) * draw.log_uniform(20, most)
    unseen = (skipped.cumsum(axis=1) - skipped).repeat([s.stop - s.start for s in SEGMENTS], axis=1)
    clock_s = time_s + unseen * pace_s[:, None]
    start = np.arange(draw.count), EVENT_ROUND + draw.integers(5, 70)
    fresh = draw.bernoulli(_JUST_LOADED) & ~np.isin(scenario, (Scenario.CALM, Scenario.ON_THE_DOCK))
    loaded_s = np.where(
        fresh, time_s[start[0], SEGMENTS[1].start + draw.integers(0, 20)], -2 * NEVER_S
    )
    return Timeline(
        scenario, pace_s, skipped, time_s, clock_s, clock_s[start], time_s[start], loaded_s
    ), jam


def _doors_open(draw: BatchSampler, timeline: Timeline) -> Floats:
    """Thefts and honest work begin alike, so that open doors alone tell nothing."""
    opened_s = timeline.start_s - draw.log_uniform(3, 150) * (
        (timeline.scenario != Scenario.BUSY) | draw.bernoulli(0.5)
    )
    slides = (timeline.scenario == Scenario.MOVED) & draw.bernoulli(0.1)
    opened_s[(timeline.scenario == Scenario.CALM) | slides] = NEVER_S
    opened_s[timeline.loaded_s > 0] = -NEVER_S
    return ramp_envelope(timeline.clock_s, opened_s, timeline.start_s + draw.uniform(30, 600), 2)


def _losses(
    draw: BatchSampler,
    timeline: Timeline,
    routes: Routes,
    busy: Floats,
    weight: Floats,
    fault_rate: float,
) -> Floats:
    """Return dB [N, T, A], as a sum of causes that each have a course in time and a size."""
    scenario, clock_s = timeline.scenario, timeline.clock_s
    within = (2 * weight).clip(max=1)  # whether an anchor seems to be in the box

    odd_tag = draw.bernoulli(0.12 * fault_rate) * draw.uniform(-8, 8)
    tag = (draw.normal(2.2) + odd_tag - draw.uniform(0, 1.5))[:, None] + draw.normal_per_anchor(1.3)
    load = np.outer(draw.uniform(0, 3), within)
    settled = np.tanh((clock_s + 2000 * draw.bernoulli(0.1)[:, None]) / 1200)
    drift = draw.normal(2)[:, None] + draw.normal_per_anchor(2)
    # Shut doors keep in the signals from within, and keep out the others.
    doors = np.outer(draw.uniform(0, 5), within) + (1 - within) * (
        draw.normal_per_anchor(2.5) - 1.5
    )
    doors[scenario == Scenario.CALM] = 0
    people = draw.uniform(0, 2)[:, None] + draw.normal_per_anchor(0.5)
    held = np.mean(
        [routes.under_way(timeline.time_s, *s) for s in ((0.7, 0.3), (0.3, 0.7))], axis=0
    )
    hands = draw.uniform_per_anchor(0, 1) * (draw.bernoulli(0.85) * draw.uniform(3, 6.5))[:, None]
    covered_s = timeline.start_s + (scenario != Scenario.COVERED) * draw.normal(60)
    covered = ramp_envelope(
        clock_s, covered_s, covered_s + draw.log_uniform(10, 1e5), draw.uniform(1, 5)
    )
    cargo = draw.uniform(1, 9)[:, None] + draw.uniform_per_anchor(0, 4)
    cargo[(scenario != Scenario.COVERED) & ~draw.bernoulli(0.015 * fault_rate)] = 0
    glitched = draw.rng.random(busy.shape) < 5e-5
    glitch = draw.uniform(0, 30)[:, None] + draw.normal_per_anchor(3)

    courses = [np.ones_like(busy), settled, busy - 1, busy, held, covered, glitched]
    sizes = [tag + load, drift, doors, people, hands, cargo, glitch]
    return np.stack(courses, 1, dtype='f').transpose(0, 2, 1) @ np.stack(sizes, 1, dtype='f')


def _kill_anchors(
    draw: BatchSampler,
    rssi: Floats,
    scenario: Scenarios,
    telling: NDArray[np.intp],
    fault_rate: float,
) -> NDArray[np.bool_]:
    """Any anchor may fail, and a thief may disable the one that matters most. Say where he does."""
    failed = draw.bernoulli(0.2 * fault_rate)
    blinded = draw.bernoulli(np.where(scenario == Scenario.SET_DOWN, 0.2, 0.03 * fault_rate))
    for hit, anchor in (
        (failed, draw.integers(0, draw.anchors)),
        (failed & draw.bernoulli(0.2), draw.integers(0, draw.anchors)),
        (blinded, telling),
    ):
        since = np.where(
            draw.bernoulli(0.3), draw.integers(0, ROUNDS), draw.integers(-20, EVENT_ROUND + 20)
        )
        for shipment in np.flatnonzero(hit):
            rssi[shipment, max(since[shipment], 0) :, anchor[shipment]] = np.nan
    return blinded
