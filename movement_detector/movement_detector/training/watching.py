"""Train the watching network on rehearsed shipments.

Nearly every round is easy. So a first, rough network picks the hard ones out of many more
shipments, and the rest of the training is spent on those.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from movement_detector.network import Floats, Network
from movement_detector.training.perceptron import descend, export, perceptron, repeatable
from movement_detector.training.rehearsal import SCENES, Rehearsal, Shipments
from movement_detector.training.routes import DOOR, Story
from movement_detector.training.stage import Stage
from movement_detector.watcher import CARRIED, INSIDE, OUTPUTS, OUTSIDE, SHIELDED, gone_odds

LESSONS = ((50, 2000), (400, 12000))  # batches of shipments, and steps of descent
HIDDEN = (96, 48)
RATE = 0.004
DECAY = 0.05
KEPT = 22  # rounds of each shipment
CAUTION = 2.0  # log of how much worse it is to mistake a round inside than one outside
LATE = 0.15
EASY = 0.03
CW = 0.1
BS = 512


class Examples(NamedTuple):
    inputs: NDArray[np.float16]  # [N, F]
    side: NDArray[np.intp]  # [N] INSIDE, OUTSIDE or SHIELDED
    carried: Floats  # [N]
    weight: Floats  # [N, 2] of each of those two labels


def fit_watcher(stage: Stage, rehearsal: Rehearsal, seed: int) -> Network:
    """Return a network that takes `Features`."""
    network = None
    with repeatable(seed):
        for batches, steps in LESSONS:
            parts = stage.run(rehearsal, batches, partial(_pick, network))
            examples = Examples(*map(np.concatenate, zip(*parts, strict=True)))
            del parts
            if network is None:
                mean, whiten = _whitening(examples.inputs)
                module = perceptron(len(mean), *HIDDEN, OUTPUTS)
            _learn(module, examples, mean, whiten, steps)
            network = _fold(export(module), mean, whiten)
    return network


def _pick(
    judge: Network | None, shipments: Shipments, inputs: Floats, rng: np.random.Generator
) -> Examples:
    """Sample rounds, the hard ones more often, with weights that make up for that."""
    out, shield_db, clock_s = shipments.out, shipments.shield_db, shipments.plot.clock_s
    side = np.select([shield_db > 13, out > 0.5], [SHIELDED, OUTSIDE], INSIDE)
    carried = shipments.routes.under_way(clock_s, 0, 1)
    clear = ((out < 0.05) | (out > 0.5)) & ((shield_db < 6) | (shield_db > 13))
    worth = (clear & ~np.isnan(shipments.rssi).all(axis=-1)).astype(np.float32)
    # An alarm latches, so what counts is to raise it soon.
    creep = shipments.routes.speed[:, None] < 0.2
    since_s = clock_s - shipments.routes.time_s[:, [DOOR]]
    late = (side == OUTSIDE) & (
        since_s > np.where(creep, 30, 10) * shipments.plot.pace_s[:, None].clip(0.2) / 0.2
    )
    worth *= np.where(side == INSIDE, np.exp(CAUTION), np.where(late, LATE, 1))
    worth *= np.where(carried | ((shield_db > 13) & (np.roll(shield_db, 8, axis=1) < 13)), 2, 1)
    worth[:, :8] *= 2

    hardness = np.ones_like(worth)
    if judge:
        logits = judge(inputs.transpose(1, 2, 0)).transpose(2, 0, 1)
        margin = (gone_odds(logits) - CAUTION) * np.where(side == INSIDE, 1, -1)
        margin2 = logits[CARRIED] * np.where(carried, -1, 1)
        hardness = (
            EASY / np.sqrt(worth + 1e-3)
            + 1 / (1 + np.exp(-margin.clip(-30, 30) / 1.5))
            + CW / (1 + np.exp(-margin2.clip(-30, 30))) / (worth + 1e-3)
        )
    chance = worth * hardness
    chance = (chance * (KEPT / chance.sum(axis=1).mean())).clip(max=0.5)
    picked = np.flatnonzero(rng.random(chance.shape) < chance)
    weight = (
        np.stack([worth.ravel()[picked], CW * np.exp(CAUTION) * np.ones(len(picked))], axis=1)
        / chance.ravel()[picked, None]
    )
    weight[:, 1] *= np.where(
        side.ravel()[picked] == INSIDE, 1, worth.ravel()[picked] / np.exp(CAUTION) * 2
    )
    return Examples(
        inputs.reshape(len(inputs), -1)[:, picked].T.astype(np.float16, order='C'),
        side.ravel()[picked],
        carried.ravel()[picked].astype(np.float32),
        weight.astype(np.float32),
    )


def _whitening(inputs: NDArray[np.float16]) -> tuple[Floats, Floats]:
    """Levels at several time scales are much alike, and it is their differences that tell."""
    sample = inputs[:: len(inputs) // 30_000 + 1].astype(float)
    mean, scale = sample.mean(axis=0), sample.std(axis=0) + 0.01
    variances, axes = np.linalg.eigh(np.cov(((sample - mean) / scale).T))
    whiten = (axes / np.sqrt(variances + WH)) @ axes.T / scale[:, None]
    return mean.astype(np.float32), whiten.astype(np.float32)


WH = 0.05


def _learn(
    module: torch.nn.Module, examples: Examples, mean: Floats, whiten: Floats, steps: int
) -> None:
    inputs, side, carried, weight = map(torch.from_numpy, examples)
    for part in inputs.split(10_000):
        part[:] = (part.float() - torch.from_numpy(mean)) @ torch.from_numpy(whiten)
    weight /= weight[:, 0].mean()

    def loss() -> torch.Tensor:
        picked = torch.randint(len(inputs), (BS,))
        logits = module(inputs[picked].float())
        losses = [
            cross_entropy(logits[:, :CARRIED], side[picked], reduction='none'),
            binary_cross_entropy_with_logits(logits[:, CARRIED], carried[picked], reduction='none'),
        ]
        return (torch.stack(losses, dim=1) * weight[picked]).mean()

    descend(module, loss, steps, RATE, DECAY)


def _fold(network: Network, mean: Floats, whiten: Floats) -> Network:
    """Move the whitening into the first layer, and take the caution out of the last."""
    first = whiten @ network.weights[0]
    network.biases[-1][INSIDE] -= CAUTION
    return Network(
        (first, *network.weights[1:]), (network.biases[0] - mean @ first, *network.biases[1:])
    )
