"""Which rounds of rehearsed shipments the watching network learns from, and what they show."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from movement_detector.network import Floats
from movement_detector.recurrence import Flags
from movement_detector.training.dice import Doubles
from movement_detector.training.rehearsal import PLOT, SCENES, Shipments
from movement_detector.training.routes import CREEP_M_S, DOOR, STOWED, Story
from movement_detector.training.stage import Played
from movement_detector.watcher import CARRIED, CREPT, INSIDE, OUTSIDE, SHIELDED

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
    handicap: Floats  # [N, sides] log odds added to each side before the loss


def sample(played: Played, rng: np.random.Generator) -> Examples:
    """Sample rounds, and most often those in which an alarm is won or lost."""
    shipments, _, inputs = played
    # Whether a live anchor marks the moment at which each package would cross the sill.
    alive = ~np.isnan(shipments.rssi[:, SCENES[-1]]).all(axis=1)
    shown = (shipments.routes.shadow_db * alive).max(axis=1) > _TELLING_DB
    side = _sides(shipments, shown)
    carried = shipments.routes.under_way(shipments.plot.time_s, 0, 1)
    worth = _worth(shipments, shown, side, carried)
    chance = worth * _EXAMPLES_PER_SHIPMENT / worth.sum(axis=1).mean()
    picked = np.flatnonzero(rng.random(chance.shape) < chance)
    # Left alone, the odds level off once they are right. A plain case must be past any threshold.
    faded_db = np.minimum(shipments.faded_db, np.roll(shipments.faded_db, 1, axis=1))
    margin = np.interp(faded_db, _PLAIN_DB, (0, _PLAIN_MARGIN)) * (side != INSIDE)
    return Examples(
        inputs.reshape(len(inputs), -1)[:, picked].T.astype(np.float16, order='C'),
        side.ravel()[picked],
        carried.ravel()[picked].astype(np.float32),
        np.outer(margin.ravel()[picked], np.arange(CARRIED) == INSIDE).astype(np.float32),
    )


def _sides(shipments: Shipments, shown: Flags) -> Sides:
    """Creeping is a side of its own only where a live anchor shows it.

    Elsewhere it looks like a weak tag at rest, and would teach the network to suspect every one.
    """
    plot, routes = shipments.plot, shipments.routes
    creeps = shown & (routes.speed < CREEP_M_S) & (plot.story != Story.ON_THE_DOCK)
    outside = shipments.out > _PAST_THE_SILL
    crept = outside & creeps[:, None] & (plot.time_s > routes.time_s[:, [STOWED]])
    thick = shipments.shield_db > _SHIELD_DB[1]
    return np.select([thick, crept, outside], [SHIELDED, CREPT, OUTSIDE], INSIDE)


def _worth(shipments: Shipments, shown: Flags, side: Sides, carried: Flags) -> Doubles:
    """Return how much each round [N, T] has to teach."""
    plot, routes, out = shipments.plot, shipments.routes, shipments.out
    outside, crept, thick = side == OUTSIDE, side == CREPT, side == SHIELDED
    rounds_out = (plot.time_s - routes.time_s[:, [DOOR]]) / plot.pace_s.clip(min=0.2)[:, None]
    set_off, creeping = plot.time_s > routes.time_s[:, [STOWED]], routes.speed[:, None] < CREEP_M_S
    # Without a telling anchor, only a fall of the others shows a removal. Where one has been put
    # out, thieves are expected, so the fall must also last when the hands are off.
    fallen_db = shipments.faded_db - shipments.faded_db[:, [PLOT]]
    worth = np.select(
        [
            thick,
            outside & (plot.story == Story.ON_THE_DOCK)[:, None],
            outside & shipments.blinded[:, None],
            outside & set_off & creeping,
            outside & set_off & ~shown[:, None] & (rounds_out < 50),
            outside & set_off & (rounds_out < 50),
            crept & (rounds_out < 150),
            outside | crept,  # an alarm latches, so later rounds matter less
        ],
        [
            np.where(np.roll(thick, 5, axis=1), 0.5, 10),
            np.where(np.arange(side.shape[1]) < PLOT, 2, 0.5),
            np.interp(fallen_db, (4, 9), (0.1, 5)) * np.where(carried, 0.2, 1),
            np.interp(fallen_db, (3, 8), (0.1, 2.2)),
            np.interp(fallen_db, (4, 10), (0.1, 4)),
            1,
            2.2,
            0.5,
        ],
        1,
    )
    worth[carried] *= 2
    worth[:, :8] *= 2  # a tag without a past
    return worth * (
        ((out < 0.05) | (out > _PAST_THE_SILL))
        & (thick | (shipments.shield_db < _SHIELD_DB[0]))
        & ~np.isnan(shipments.rssi).all(axis=-1)
    )
