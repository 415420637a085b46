"""The disturbances of synthetic shipments that have one course in time for all anchors."""

from typing import NamedTuple

import numpy as np

from movement_detector.inference.features import AnchorStatistics
from movement_detector.inference.mlp import Floats
from movement_detector.inference.recursive import Flags
from movement_detector.training import priors
from movement_detector.training.routes import EDGE, RESTART, Routes
from movement_detector.training.sampler import NEVER_S, BatchSampler, Doubles, ramp_envelope
from movement_detector.training.timeline import (
    EVENT_ROUND,
    ROUNDS,
    SEGMENTS,
    Handicap,
    Scenario,
    Timeline,
)

_ALWAYS_S = -NEVER_S


class Disturbed(NamedTuple):
    """The disturbances of N shipments of T rounds."""

    loss_db: Floats  # [N, T, A]
    doors: Floats  # [N, T] from 0, shut, to 1, open
    shaken_m: Floats  # [N, T] apparent travel of a package that is tipped or turned in place
    dead: Flags  # [N, T, A]


def disturb(
    draw: BatchSampler,
    timeline: Timeline,
    routes: Routes,
    out: Floats,
    statistics: AnchorStatistics,
) -> Disturbed:
    """Sum the losses. Each has a course in time [N, T] and a size for each anchor [N, A]."""
    within, doors = statistics.within, _doors(draw, timeline)
    shut_db = np.outer(draw(priors.SHUT_INNER), within)
    shut_db += draw.per_anchor(priors.SHUT_OUTER) * (1 - within)
    reflected = timeline.disturbed(draw, priors.REFLECTION)
    open_db = draw(priors.PEOPLE)[:, None] + _reflection(draw, reflected, within)
    held = sum(
        routes.carried(timeline.time_s, *s) * np.float32(0.5) for s in ((0.7, 0.3), (0.3, 0.7))
    )
    grip_db = np.where(draw.happens(priors.CLOSE_TO_BODY), draw(priors.BODY), draw(priors.HANDS))
    grip_db *= draw.happens(priors.BY_HAND)
    glitched = draw.rng.random(doors.shape) < priors.GLITCH.value
    steps, shaken_m = _steps(draw, timeline, within)
    courses, sizes = zip(
        (np.ones_like(doors), _offsets(draw, timeline, within)),
        (1 - doors, shut_db),
        (doors, open_db),
        (out * (1 - doors), np.outer(draw(priors.SHUT_OUT), within)),
        (held, grip_db[:, None] * draw.rng.random(shut_db.shape)),
        (glitched, draw(priors.GLITCH_SIZE)[:, None] + draw.per_anchor(priors.EACH_ANCHOR)),
        _weakened(draw, timeline, statistics),
        _hot_spot(draw, timeline, routes, doors.max(axis=1) == 0, statistics),
        *steps,
        strict=True,
    )
    loss_db = np.stack(courses, 1, dtype='f').transpose(0, 2, 1) @ np.stack(sizes, 1, dtype='f')
    disabled = _key_anchor(draw, statistics) & timeline.handicaps[Handicap.KEY_DEAD, :, None]
    return Disturbed(loss_db, doors, shaken_m, _dead(draw, disabled))


def _doors(draw: BatchSampler, timeline: Timeline) -> Floats:
    """Thefts and honest work begin alike, so that open doors alone tell nothing."""
    opened_s = timeline.event_s - draw(priors.DOORS_OPEN_BEFORE) * timeline.pace_s
    slides = timeline.any_of(Scenario.MOVED) & draw.happens(priors.MOVES_WITH_DOORS_SHUT)
    opened_s[timeline.any_of(Scenario.CALM) | slides] = NEVER_S
    opened_s[timeline.loaded_s > 0] = _ALWAYS_S
    shut_s = timeline.event_s + draw(priors.DOORS_SHUT_AFTER)
    return ramp_envelope(timeline.time_s, opened_s, shut_s, draw(priors.DOOR_SWING))


def _offsets(draw: BatchSampler, timeline: Timeline, within: Floats) -> Doubles:
    common_db = draw(priors.TAG_GAIN)
    large = draw.happens_unless(priors.LARGE_OFFSET, ~timeline.honest, priors.LARGE_OFFSET_IN_THEFT)
    common_db += large * draw(priors.LARGE_OFFSET_SIZE)
    own_db = draw.per_anchor(priors.ANCHOR_GAIN) + np.outer(draw(priors.LOAD), within)
    odd_db = _on_one_anchor(draw, timeline.disturbed(draw, priors.ODD_ANCHOR))
    return common_db[:, None] + own_db + odd_db


def _on_one_anchor(draw: BatchSampler, hit: Flags) -> Doubles:
    return draw.one_anchor() * (hit * draw(priors.ODD_ANCHOR_SIZE))[:, None]


def _reflection(draw: BatchSampler, hit: Flags, within: Floats) -> Doubles:
    gain_db = np.outer(hit * draw(priors.REFLECTION_GAIN), 1 - within)
    return -gain_db * draw.per_anchor(priors.REFLECTED_SHARE)


def _steps(
    draw: BatchSampler, timeline: Timeline, within: Floats
) -> tuple[list[tuple[Floats, Doubles]], Floats]:
    """Return up to three steps, and how far they shake the package."""
    rows, still = np.arange(draw.count), timeline.any_of(Scenario.BUSY, Scenario.CHANGED)
    at_event = timeline.any_of(Scenario.CHANGED) | timeline.disturbed(draw, priors.STEP_AT_EVENT)
    earlier_s = timeline.time_s[rows, draw.integers(0, SEGMENTS[1].stop - SEGMENTS[0].stop)]
    moments = [
        (at_event, timeline.event_s + draw(priors.STEP_AT_EVENT_DELAY)),
        (timeline.disturbed(draw, priors.STEP_EARLIER), earlier_s),
        (still & draw.happens(priors.STEP_AGAIN), timeline.time_s[rows, draw.integers(0, ROUNDS)]),
    ]
    calm = timeline.any_of(Scenario.CALM)
    steps, shaken_m = [], np.zeros(timeline.time_s.shape, np.float32)
    for hit, start_s in moments:
        start_s, ramp_s = np.where(hit & ~calm, start_s, NEVER_S), draw(priors.STEP_RAMP)
        course = ramp_envelope(timeline.time_s, start_s, start_s + draw(priors.STEP_LASTS), ramp_s)
        kind = draw.choice(priors.STEP_KINDS)
        absorbs, turns, single, reflects = (
            (kind == index) | draw.happens(priors.STEP_MIXED) for index in range(4)
        )
        scale_db = np.where(turns, draw(priors.TURN_SCALE), draw(priors.STEP_SCALE))
        size_db = scale_db[:, None] * draw.per_anchor(priors.EACH_ANCHOR)
        size_db += (absorbs * draw(priors.ABSORBED))[:, None]
        size_db += _on_one_anchor(draw, single) + _reflection(draw, reflects, within)
        steps.append((course, size_db))
        shaken_m += course * (turns * draw(priors.TURN_TRAVEL))[:, None]
    return steps, shaken_m


def _key_anchor(draw: BatchSampler, statistics: AnchorStatistics) -> Flags:
    """Return [N, A], true for one anchor at the sill, or else the one that falls least there."""
    keys = np.flatnonzero(statistics.at_sill | (statistics.rise == statistics.rise.max()))
    return draw.rng.choice(keys, draw.count)[:, None] == np.arange(draw.anchors)


def _weakened(
    draw: BatchSampler, timeline: Timeline, statistics: AnchorStatistics
) -> tuple[Floats, Doubles]:
    anchors = _key_anchor(draw, statistics)
    anchors |= statistics.at_sill & draw.happens_per_anchor(priors.OTHER_KEY_TOO)
    start_s = timeline.time_s[np.arange(draw.count), draw.integers(0, EVENT_ROUND)]
    start_s[draw.happens(priors.KEY_WEAK_FROM_START)] = _ALWAYS_S
    course = ramp_envelope(timeline.time_s, start_s, start_s + 3 * NEVER_S, draw(priors.WRAPPING))
    hit = timeline.handicaps[Handicap.KEY_WEAK]
    return course, anchors * (hit * draw(priors.KEY_WEAK_SIZE))[:, None]


def _hot_spot(
    draw: BatchSampler,
    timeline: Timeline,
    routes: Routes,
    shut: Flags,
    statistics: AnchorStatistics,
) -> tuple[Floats, Doubles]:
    arrived_s, left_s = routes.time_s[:, [EDGE, RESTART]].T
    way_s = draw(priors.WAY_OVER_SILL) / routes.speed
    course = ramp_envelope(timeline.time_s, arrived_s - way_s, left_s, way_s)
    gain_db = (shut & draw.happens(priors.HOT_SPOT)) * draw(priors.HOT_SPOT_GAIN)
    return course, _key_anchor(draw, statistics) * -gain_db[:, None]


def _dead(draw: BatchSampler, disabled: Flags) -> Flags:
    """Return [N, T, A]. Any anchor may fail, and most do so before the event."""
    failed = draw.happens(priors.DEAD_ANCHOR)
    again = failed & draw.happens(priors.SECOND_DEAD_ANCHOR)
    since = np.full(disabled.shape, ROUNDS)
    for hit in (draw.one_anchor() & failed[:, None], draw.one_anchor() & again[:, None], disabled):
        latest = np.where(draw.happens(priors.DIES_LATE), ROUNDS, EVENT_ROUND)
        since = np.where(hit, draw.between(-EVENT_ROUND / 4, latest.astype(float))[:, None], since)
    return np.arange(ROUNDS, dtype=np.int16)[:, None] >= since.astype(np.int16)[:, None]
