"""Labelled examples for the temporal network, by importance sampling.

Most rounds are easy. Those that the network in training gets wrong are kept more often, and carry
less weight for it. The loss is unchanged on average, and far less noisy near the threshold.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit

from movement_detector.inference.mlp import Floats, Mlp
from movement_detector.inference.temporal import (
    CARRIED,
    CREPT,
    INSIDE,
    KEY_DEAD,
    KEY_WEAK,
    OUTSIDE,
    SHIELDED,
    gone_log_odds,
)
from movement_detector.training.batches import FeatureBatch
from movement_detector.training.routes import creeps
from movement_detector.training.timeline import Handicap, Scenario

# The loss is cost-sensitive: an error on a round inside costs e to this power times as much. That
# spends the network on the log odds near the threshold, and not on those near 0.
COST_LOG_ODDS = 3.0
# Odds stop rising once they are right. So a plain case, whose levels have fallen this far, must
# give up to these log odds more, to be past any threshold. It also weighs more.
_PLAIN_DB, _PLAIN_MARGIN, _PLAIN_WEIGHT = (10, 20), 4, 2.0

_STRIDE = 2  # neighbouring rounds are much alike, so only every second is looked at and counted
_INSIDE_UP_TO, _OUTSIDE_FROM = 0.05, 0.55  # of the way over the sill; between them is no label
_OPEN_UP_TO_DB, _SHIELDED_FROM_DB = 6, 16  # likewise
# The weight of a round outside is the cost of waiting for one more. It is highest at first, and
# small once the odds have been high enough for an alarm, since an alarm latches.
_LATE_WEIGHT, _EARLY_WEIGHT, _EARLY_ROUNDS = 0.5, 4.0, 4
_ALARMED_LOG_ODDS, _ALARMED_WEIGHT = 6.0, 0.4
_CARRIED_WEIGHT = 1.5
# Removals with a handicap are drawn often, so that they are learned well. They count for less, or
# they would take most of the false alarms that can be afforded.
_CREPT_WEIGHT, _MASKED_WEIGHT = 0.15, 0.22
# A shipment has at most one false alarm, however long its odds stay high. So rounds inside share
# their weight with the others near their shipment's highest odds. So many have a weight of 1.
_PEAK_ROUNDS = 7
# A round is kept with a chance of `_KEPT` times its weight times (`_EASY` + its gradient's root).
_KEPT, _EASY, _UNTRAINED = 0.6, 0.03, 0.2

Sides = NDArray[np.intp]


class Labels(NamedTuple):
    """The truth about rounds [N, T]."""

    side: Sides  # the index of the network's output that is true
    carried: Floats  # 0 or 1; NaN if not known
    weight: Floats  # 0 where the side is not known
    margin: Floats  # log odds


class Examples(NamedTuple):
    """N rounds, and the truth about each."""

    inputs: torch.Tensor  # [N, F] in half precision
    side: torch.Tensor
    carried: torch.Tensor
    weight: torch.Tensor
    margin: torch.Tensor


def synthetic_labels(batch: FeatureBatch) -> Labels:
    """Label a batch of synthetic shipments."""
    sequences = batch.sequences
    timeline, routes, out = sequences.timeline, sequences.routes, sequences.out
    outside, shielded = out > _OUTSIDE_FROM, sequences.shield_db > _SHIELDED_FROM_DB
    stowed = routes.since_stowed_s(timeline.time_s) > 0
    stowed &= ~timeline.any_of(Scenario.ON_THE_DOCK)[:, None]
    crept = outside & stowed & creeps(routes.speed)[:, None]
    dead, weak = timeline.handicaps[Handicap.KEY_DEAD :, :, None] & outside & stowed
    side = np.select(
        [shielded, crept, dead, weak, outside],
        [SHIELDED, CREPT, KEY_DEAD, KEY_WEAK, OUTSIDE],
        INSIDE,
    )
    carried = routes.carried(timeline.time_s, 0, 1)
    known = (side != INSIDE) | (out < _INSIDE_UP_TO) & (sequences.shield_db < _OPEN_UP_TO_DB)
    known &= ~np.isnan(sequences.rssi).all(axis=-1)
    weight = known * np.where(carried, np.float32(_CARRIED_WEIGHT), 1)
    weight *= np.select([side == CREPT, side > CREPT], [_CREPT_WEIGHT, _MASKED_WEIGHT], 1)
    weight[sequences.fallen_db > _PLAIN_DB[0]] *= _PLAIN_WEIGHT
    margin = np.interp(sequences.fallen_db, _PLAIN_DB, (0, _PLAIN_MARGIN)) * (side != INSIDE)
    return Labels(side, carried.astype(np.float32), weight, margin.astype(np.float32))


def sample(
    blocks: Sequence[Floats], labels: Labels, network: Mlp | None, rng: np.random.Generator
) -> Examples:
    """Choose among the rounds of blocks of features [F, N, T]. With no network, choose evenly."""
    inputs = np.concatenate([block[..., ::_STRIDE] for block in blocks], axis=-1)
    labels = Labels._make(part[:, ::_STRIDE] for part in labels)
    gone = labels.side != INSIDE
    waiting = _LATE_WEIGHT + _EARLY_WEIGHT / (1 + gone.cumsum(axis=1) / _EARLY_ROUNDS)
    weight = labels.weight * np.where(gone, waiting, 1)
    hardness: Floats | float = _UNTRAINED
    if network:
        logits = network(inputs)
        odds = gone_log_odds(logits)
        alarmed = (gone & (odds > _ALARMED_LOG_ODDS)).cumsum(axis=1) > 1
        weight[gone & alarmed] *= _ALARMED_WEIGHT
        inside_odds = np.where(gone | (weight == 0), -100, odds)
        peak_rounds = np.exp(inside_odds - inside_odds.max(axis=1, keepdims=True)).sum(axis=1)
        weight *= np.where(gone, 1, (_PEAK_ROUNDS / peak_rounds.clip(min=1.5)[:, None]))
        chance = expit(odds - COST_LOG_ODDS - labels.margin)
        gradient = np.where(gone, 1 - chance, chance * np.exp(COST_LOG_ODDS))
        gradient += np.nan_to_num(expit(logits[CARRIED]) - labels.carried) ** 2 / 10
        hardness = _EASY + np.sqrt(gradient)
    kept = (_KEPT * weight * hardness).clip(max=1)
    picked = np.flatnonzero(rng.random(kept.shape) < kept)
    weight = weight.ravel()[picked] / kept.ravel()[picked]
    return Examples(
        torch.from_numpy(inputs.reshape(len(inputs), -1).take(picked, axis=1))
        .T.half()
        .contiguous(),
        torch.from_numpy(labels.side.ravel()[picked]),
        torch.from_numpy(labels.carried.ravel()[picked]),
        torch.from_numpy(weight.astype(np.float32)),
        torch.from_numpy(labels.margin.ravel()[picked]),
    )
