"""Shipments made up from a survey, with the truth about each round.

The survey gives the levels, their noise and their floor. The sizes of what it cannot show (tags,
loads, hands, doors, shielding) are the estimates in this module; docs/method.md lists them.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from movement_detector.network import Floats
from movement_detector.training.dice import NEVER_S, Dice, Doubles, spell
from movement_detector.training.places import Places
from movement_detector.training.planner import RoutePlanner
from movement_detector.training.radio import Radio
from movement_detector.training.routes import Routes, Stories, Story

# A shipment has four scenes, and minutes may pass unseen after each. The plot is in the third.
# Routes leave those minutes out, since a package that moved in them would seem to leap.
SCENES = tuple(slice(*ends) for ends in pairwise((0, 32, 96, 256, 296)))
ROUNDS = SCENES[-1].stop
PLOT = SCENES[2].start
_MOST_SKIPPED = (3000, 500, 1000)
_JUST_LOADED = 0.12  # share of packages that come aboard in the second scene
_OTHER_PACES_S = (0.2, 0.5, 1.0, 1.0, 2.5, 2.5)

_STORIES = {
    Story.CALM: 0.08,
    Story.BUSY: 0.09,
    Story.COVERED: 0.12,
    Story.MOVED: 0.32,
    Story.CARRIED_OFF: 0.09,
    Story.SET_DOWN: 0.18,
    Story.SHIELDED: 0.05,
    Story.ON_THE_DOCK: 0.07,
}


@dataclass(frozen=True)
class Plot:
    """What happens in N shipments, and when."""

    story: Stories  # [N]
    pace_s: Doubles  # [N] between rounds
    skipped: Floats  # [N, scenes] rounds that pass unseen after each scene
    time_s: Doubles  # [N, T], which leaves those out
    clock_s: Doubles  # [N, T], which counts them
    start_s: Doubles  # [N] on that clock
    set_off_s: Doubles  # [N] the same moment, in `time_s`
    loaded_s: Doubles  # [N] when it was carried in, in `time_s`; for most, long before the start


@dataclass(frozen=True)
class Shipments:
    """N shipments of T rounds."""

    plot: Plot
    routes: Routes
    rssi: Floats  # [N, T, A]
    out: Floats  # [N, T]; from 0 at the edge of the interior to 1 at the first place outside
    shield_db: Floats  # [N, T]
    faded_db: Floats  # [N, T] below the interior, by place and shielding alone
    blinded: NDArray[np.bool_]  # [N] whether the most telling anchor is put out


class Rehearsal:
    """Makes shipments among one set of places.

    Harsh ones keep close to the sill. `mishaps` scales how often a tag is odd or an anchor dead.
    """

    def __init__(
        self, places: Places, rng: np.random.Generator, harsh: bool, mishaps: float
    ) -> None:
        self.places = places
        self._planner = RoutePlanner(places, harsh)
        self._radio = Radio(places, rng)
        self._mishaps = mishaps

    def play(self, rng: np.random.Generator, count: int) -> Shipments:
        """Return fresh shipments."""
        dice = Dice(rng, count, self.places.level.shape[1])
        plot, jam = _plot(dice, self.places.round_s)
        routes = self._planner.plan(dice, plot.story, plot.loaded_s, plot.set_off_s)
        level, out, metres = routes.at(plot.time_s)
        busy = _doors_open(dice, plot)
        unwrapped_s = plot.start_s + np.where(dice.some(0.3), dice.uniform(5, 40), NEVER_S)
        shield_db = spell(plot.clock_s, plot.start_s, unwrapped_s, dice.uniform(1, 4))
        shield_db *= ((plot.story == Story.SHIELDED) * dice.uniform(20, 45))[:, None]
        level -= shield_db[..., None]
        hearing = self.places.hearing
        faded_db = (hearing.centre - level) @ (hearing.weight / hearing.weight.sum())
        level -= _losses(dice, plot, routes, busy, hearing.weight, self._mishaps)
        rssi = self._radio.report(dice, level, plot.clock_s, metres, busy, jam)
        blinded = _kill_anchors(
            dice, rssi, plot.story, routes.shadow_db.argmax(axis=1), self._mishaps
        )
        return Shipments(plot, routes, rssi, out, shield_db, faded_db, blinded)


def _plot(dice: Dice, round_s: float) -> tuple[Plot, Floats]:
    """Return a plot, and the share of beacons [N, T] that spells of interference destroy."""
    rng = dice.rng
    story = rng.choice(list(_STORIES), dice.count, p=list(_STORIES.values()))
    pace_s = np.where(dice.some(0.7), round_s, rng.choice(_OTHER_PACES_S, dice.count))
    trouble = dice.whole(0, ROUNDS)
    jam = spell(np.arange(ROUNDS), trouble, trouble + dice.whole(20, 150), 1)
    jam *= (dice.some(0.1) * dice.uniform(0.2, 0.75))[:, None]
    steps = pace_s[:, None] * (1 + (rng.random(jam.shape) < 0.003 + 0.4 * jam))
    steps[np.arange(dice.count), trouble] += dice.some(0.1) * dice.uniform(1, 9)  # a reconnect
    time_s = steps.cumsum(axis=1)

    skipped = np.zeros((dice.count, len(SCENES)), np.float32)
    for scene, most in enumerate(_MOST_SKIPPED):
        skipped[:, scene] = dice.some(0.65) * dice.log_uniform(20, most)
    unseen = (skipped.cumsum(axis=1) - skipped).repeat([s.stop - s.start for s in SCENES], axis=1)
    clock_s = time_s + unseen * pace_s[:, None]
    start = np.arange(dice.count), PLOT + dice.whole(5, 70)
    fresh = dice.some(_JUST_LOADED) & ~np.isin(story, (Story.CALM, Story.ON_THE_DOCK))
    loaded_s = np.where(fresh, time_s[start[0], SCENES[1].start + dice.whole(0, 20)], -2 * NEVER_S)
    return Plot(
        story, pace_s, skipped, time_s, clock_s, clock_s[start], time_s[start], loaded_s
    ), jam


def _doors_open(dice: Dice, plot: Plot) -> Floats:
    """Thefts and honest work begin alike, so that open doors alone tell nothing."""
    opened_s = plot.start_s - dice.log_uniform(3, 150) * (
        (plot.story != Story.BUSY) | dice.some(0.5)
    )
    slides = (plot.story == Story.MOVED) & dice.some(0.1)
    opened_s[(plot.story == Story.CALM) | slides] = NEVER_S
    opened_s[plot.loaded_s > 0] = -NEVER_S
    return spell(plot.clock_s, opened_s, plot.start_s + dice.uniform(30, 600), 2)


def _losses(
    dice: Dice, plot: Plot, routes: Routes, busy: Floats, weight: Floats, mishaps: float
) -> Floats:
    """Return dB [N, T, A], as a sum of causes that each have a course in time and a size."""
    story, clock_s = plot.story, plot.clock_s
    within = (2 * weight).clip(max=1)  # whether an anchor seems to be in the box

    odd_tag = dice.some(0.12 * mishaps) * dice.uniform(-8, 8)
    tag = (dice.normal(2.2) + odd_tag - dice.uniform(0, 1.5))[:, None] + dice.each_normal(1.3)
    load = np.outer(dice.uniform(0, 3), within)
    settled = np.tanh((clock_s + 2000 * dice.some(0.1)[:, None]) / 1200)
    drift = dice.normal(2)[:, None] + dice.each_normal(2)
    # Shut doors keep in the signals from within, and keep out the others.
    doors = np.outer(dice.uniform(0, 5), within) + (1 - within) * (dice.each_normal(2.5) - 1.5)
    doors[story == Story.CALM] = 0
    people = dice.uniform(0, 2)[:, None] + dice.each_normal(0.5)
    held = np.mean([routes.under_way(plot.time_s, *s) for s in ((0.7, 0.3), (0.3, 0.7))], axis=0)
    hands = dice.each_uniform(0, 1) * (dice.some(0.85) * dice.uniform(3, 6.5))[:, None]
    covered_s = plot.start_s + (story != Story.COVERED) * dice.normal(60)
    covered = spell(clock_s, covered_s, covered_s + dice.log_uniform(10, 1e5), dice.uniform(1, 5))
    cargo = dice.uniform(1, 9)[:, None] + dice.each_uniform(0, 4)
    cargo[(story != Story.COVERED) & ~dice.some(0.015 * mishaps)] = 0
    glitched = dice.rng.random(busy.shape) < 5e-5
    glitch = dice.uniform(0, 30)[:, None] + dice.each_normal(3)

    courses = [np.ones_like(busy), settled, busy - 1, busy, held, covered, glitched]
    sizes = [tag + load, drift, doors, people, hands, cargo, glitch]
    return np.stack(courses, 1, dtype='f').transpose(0, 2, 1) @ np.stack(sizes, 1, dtype='f')


def _kill_anchors(
    dice: Dice, rssi: Floats, story: Stories, telling: NDArray[np.intp], mishaps: float
) -> NDArray[np.bool_]:
    """Any anchor may fail, and a thief may put out the one that matters most. Say where he does."""
    failed = dice.some(0.2 * mishaps)
    blinded = dice.some(np.where(story == Story.SET_DOWN, 0.2, 0.03 * mishaps))
    for hit, anchor in (
        (failed, dice.whole(0, dice.anchors)),
        (failed & dice.some(0.2), dice.whole(0, dice.anchors)),
        (blinded, telling),
    ):
        since = np.where(dice.some(0.3), dice.whole(0, ROUNDS), dice.whole(-20, PLOT + 20))
        for shipment in np.flatnonzero(hit):
            rssi[shipment, max(since[shipment], 0) :, anchor[shipment]] = np.nan
    return blinded
