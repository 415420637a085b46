"""Labelled examples for the temporal network, sampled from synthetic shipments."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from movement_detector.inference.mlp import Floats
from movement_detector.inference.recursive import Flags
from movement_detector.inference.temporal import CARRIED, CREPT, INSIDE, OUTSIDE, SHIELDED
from movement_detector.training.batches import FeatureBatch
from movement_detector.training.generator import EVENT_ROUND, SEGMENTS, Sequences
from movement_detector.training.routes import CREEP_M_S, DOOR, STOWED, Scenario
from movement_detector.training.sampler import Doubles

_EXAMPLES_PER_SHIPMENT = 26
_PAST_THE_SILL = 0.7  # of the way from the last place inside to the first outside
_PLAIN_DB, _PLAIN_MARGIN = (15, 25), 4
_SHIELD_DB = (6, 13)  # between these, a package is neither in the open nor shielded
_TELLING_DB = 8  # the least depth of a shadow that marks the sill

Sides = NDArray[np.intp]


class Examples(NamedTuple):
    """N rounds, and the truth about each."""

    inputs: NDArray[np.float16]  # [N, F]
    side: Sides  # [N] INSIDE, OUTSIDE, SHIELDED or CREPT
    carried: Floats  # [N] 0 or 1
    logit_margin: Floats  # [N, sides] log odds added to each side before the loss


def sample(batch: FeatureBatch, rng: np.random.Generator) -> Examples:
    """Sample rounds, and most often those in which an alarm is won or lost."""
    sequences, _, inputs = batch
    # Whether a live anchor marks the moment at which each package would cross the sill.
    alive = ~np.isnan(sequences.rssi[:, SEGMENTS[-1]]).all(axis=1)
    shown = (sequences.routes.shadow_db * alive).max(axis=1) > _TELLING_DB
    side = _sides(sequences, shown)
    carried = sequences.routes.under_way(sequences.timeline.time_s, 0, 1)
    weight = _sample_weight(sequences, shown, side, carried)
    chance = weight * _EXAMPLES_PER_SHIPMENT / weight.sum(axis=1).mean()
    picked = np.flatnonzero(rng.random(chance.shape) < chance)
    # Left alone, the odds level off once they are right. A plain case must be past any threshold.
    faded_db = np.minimum(sequences.faded_db, np.roll(sequences.faded_db, 1, axis=1))
    margin = np.interp(faded_db, _PLAIN_DB, (0, _PLAIN_MARGIN)) * (side != INSIDE)
    return Examples(
        inputs.reshape(len(inputs), -1)[:, picked].T.astype(np.float16, order='C'),
        side.ravel()[picked],
        carried.ravel()[picked].astype(np.float32),
        np.outer(margin.ravel()[picked], np.arange(CARRIED) == INSIDE).astype(np.float32),
    )


def _sides(sequences: Sequences, shown: Flags) -> Sides:
    """Creeping is a side of its own only where a live anchor shows it.

    Elsewhere it looks like a weak tag at rest, and would teach the network to suspect every one.
    """
    timeline, routes = sequences.timeline, sequences.routes
    creeps = shown & (routes.speed < CREEP_M_S) & (timeline.scenario != Scenario.ON_THE_DOCK)
    outside = sequences.out > _PAST_THE_SILL
    crept = outside & creeps[:, None] & (timeline.time_s > routes.time_s[:, [STOWED]])
    thick = sequences.shield_db > _SHIELD_DB[1]
    return np.select([thick, crept, outside], [SHIELDED, CREPT, OUTSIDE], INSIDE)


def _sample_weight(sequences: Sequences, shown: Flags, side: Sides, carried: Flags) -> Doubles:
    """Return the sample weight of each round [N, T]."""
    timeline, routes, out = sequences.timeline, sequences.routes, sequences.out
    outside, crept, thick = side == OUTSIDE, side == CREPT, side == SHIELDED
    rounds_out = (timeline.time_s - routes.time_s[:, [DOOR]]) / timeline.pace_s.clip(min=0.2)[
        :, None
    ]
    set_off, creeping = (
        timeline.time_s > routes.time_s[:, [STOWED]],
        routes.speed[:, None] < CREEP_M_S,
    )
    # Without a sill anchor, only a fall of the others shows a removal. If the sill anchor is
    # disabled, give more weight to falls that remain after the package is put down.
    fallen_db = sequences.faded_db - sequences.faded_db[:, [EVENT_ROUND]]
    weight = np.select(
        [
            thick,
            outside & (timeline.scenario == Scenario.ON_THE_DOCK)[:, None],
            outside & sequences.blinded[:, None],
            outside & set_off & creeping,
            outside & set_off & ~shown[:, None] & (rounds_out < 50),
            outside & set_off & (rounds_out < 50),
            crept & (rounds_out < 150),
            outside | crept,  # an alarm latches, so later rounds matter less
        ],
        [
            np.where(np.roll(thick, 5, axis=1), 0.5, 10),
            np.where(np.arange(side.shape[1]) < EVENT_ROUND, 2, 0.5),
            np.interp(fallen_db, (4, 9), (0.1, 5)) * np.where(carried, 0.2, 1),
            np.interp(fallen_db, (3, 8), (0.1, 2.2)),
            np.interp(fallen_db, (4, 10), (0.1, 4)),
            1,
            2.2,
            0.5,
        ],
        1,
    )
    weight[carried] *= 2
    weight[:, :8] *= 2  # a tag without a past
    return weight * (
        ((out < 0.05) | (out > _PAST_THE_SILL))
        & (thick | (sequences.shield_db < _SHIELD_DB[0]))
        & ~np.isnan(sequences.rssi).all(axis=-1)
    )
