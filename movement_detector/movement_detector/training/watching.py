"""Train the watching network on rehearsed shipments."""

from itertools import count
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from movement_detector.network import Floats, Network
from movement_detector.training.perceptron import descend, export, perceptron, repeatable
from movement_detector.training.rehearsal import ROUNDS, SCENES, Rehearsal
from movement_detector.training.routes import CREEP_M_S, DOOR, Story
from movement_detector.training.stage import Played, Stage
from movement_detector.watcher import CARRIED, INSIDE, OUTPUTS, OUTSIDE, SHIELDED

LESSON_BATCHES = 420
_STEPS_PER_BATCH = 28
_EXAMPLES_PER_STEP = 512
_EXAMPLES_PER_SHIPMENT = 26
_HIDDEN = (64, 32)
_RATE, _DECAY = 0.005, 0.25
_CARRIED_WEIGHT = 0.4
_PAST_THE_SILL = 0.7  # of the way from the last place inside to the first outside
_PLAIN_DB, _PLAIN_MARGIN = (15, 25), 4
_SHIELD_DB = (6, 13)  # between these, a package is neither in the open nor shielded


class _Examples(NamedTuple):
    inputs: NDArray[np.float16]  # [N, F]
    side: NDArray[np.intp]  # [N] INSIDE, OUTSIDE or SHIELDED
    carried: Floats  # [N] 0 or 1
    handicap: Floats  # [N, 3] log odds added to each side before the loss


def fit_watcher(stage: Stage, rehearsal: Rehearsal, seed: int) -> Network:
    """Return a network that takes `Features`. The descent reports as much work as the rehearsal."""
    batches = zip(*stage.run(rehearsal, LESSON_BATCHES, _examples), strict=True)
    examples = _Examples(*map(np.concatenate, batches))
    del batches
    mean, whiten = _whitening(examples.inputs)
    inputs, side, carried, handicap = map(torch.from_numpy, examples)
    for part in torch.split(inputs, 10_000):
        part[:] = (part.float() - torch.from_numpy(mean)) @ torch.from_numpy(whiten)
    steps = count(1)

    def loss() -> torch.Tensor:
        if next(steps) % _STEPS_PER_BATCH == 0:
            stage.on_work(1)
        picked = torch.randint(len(inputs), (_EXAMPLES_PER_STEP,))
        where, moving = module(inputs.index_select(0, picked).float()).split(CARRIED, dim=1)
        handling = binary_cross_entropy_with_logits(moving[:, 0], carried[picked])
        return cross_entropy(where + handicap[picked], side[picked]) + _CARRIED_WEIGHT * handling

    with repeatable(seed):
        module = perceptron(len(mean), *_HIDDEN, OUTPUTS)
        descend(module, loss, stage.scaled(LESSON_BATCHES) * _STEPS_PER_BATCH, _RATE, _DECAY)
    weights, biases = (network := export(module)).weights, network.biases
    first = whiten @ weights[0]
    return Network((first, *weights[1:]), (biases[0] - mean @ first, *biases[1:]))


def _examples(played: Played, rng: np.random.Generator) -> _Examples:
    """Sample rounds, and most often those in which an alarm is won or lost."""
    shipments, _, inputs = played
    plot, routes, out = shipments.plot, shipments.routes, shipments.out
    thin, thick = shipments.shield_db < _SHIELD_DB[0], shipments.shield_db > _SHIELD_DB[1]
    side = np.select([thick, out > _PAST_THE_SILL], [SHIELDED, OUTSIDE], INSIDE)
    carried = routes.under_way(plot.clock_s, 0, 1)

    creeping = (routes.speed < CREEP_M_S)[:, None]
    rounds_out = (plot.clock_s - routes.time_s[:, [DOOR]]) / plot.pace_s.clip(min=0.2)[:, None]
    late = rounds_out > np.where(creeping, 150, 50)  # an alarm latches, so these matter less
    worth = np.where(side == OUTSIDE, np.where(late, 0.25, np.where(creeping, 2.2, 1)), 1)
    docked = (plot.story == Story.ON_THE_DOCK)[:, None] & (side == OUTSIDE)
    worth[docked] = np.where(np.arange(ROUNDS) < SCENES[1].stop, 2, 0.5)[docked.nonzero()[1]]
    worth[shipments.blinded[:, None] & (side == OUTSIDE)] *= 2.5
    worth[thick] = np.where(np.roll(thick, 5, axis=1), 0.5, 10)[thick]
    worth[carried] *= 2
    worth[:, :8] *= 2  # a tag without a past
    worth *= (
        ((out < 0.05) | (out > _PAST_THE_SILL))
        & (thin | thick)
        & ~np.isnan(shipments.rssi).all(axis=-1)
    )
    chance = worth * _EXAMPLES_PER_SHIPMENT / worth.sum(axis=1).mean()
    picked = np.flatnonzero(rng.random(chance.shape) < chance)
    # Left alone, the odds level off once they are right. A plain case must be past any threshold.
    faded_db = np.minimum(shipments.faded_db, np.roll(shipments.faded_db, 1, axis=1))
    margin = np.interp(faded_db, _PLAIN_DB, (0, _PLAIN_MARGIN)) * (side != INSIDE)
    return _Examples(
        inputs.reshape(len(inputs), -1)[:, picked].T.astype(np.float16, order='C'),
        side.ravel()[picked],
        carried.ravel()[picked].astype(np.float32),
        np.outer(margin.ravel()[picked], np.arange(CARRIED) == INSIDE).astype(np.float32),
    )


def _whitening(inputs: NDArray[np.float16]) -> tuple[Floats, Floats]:
    """Levels at several time scales are much alike, and it is their differences that tell."""
    sample = inputs[:: len(inputs) // 30_000 + 1].astype(float)
    mean, scale = sample.mean(axis=0), sample.std(axis=0) + 0.05
    variances, axes = np.linalg.eigh(np.cov(((sample - mean) / scale).T))
    whiten = (axes / np.sqrt(variances + 0.05)) @ axes.T / scale[:, None]
    return mean.astype(np.float32), whiten.astype(np.float32)
