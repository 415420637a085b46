"""Train the temporal network, in passes that each draw fresh shipments and then descend."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from movement_detector.inference.mlp import Floats, Mlp
from movement_detector.inference.temporal import CARRIED, INSIDE, OUTPUTS
from movement_detector.training.batches import BatchRunner, FeatureBatch
from movement_detector.training.examples import (
    COST_LOG_ODDS,
    Examples,
    sample,
    synthetic_labels,
)
from movement_detector.training.generator import SequenceGenerator
from movement_detector.training.perceptron import Descent, export, perceptron, repeatable

# Each pass's share of the shipments, and of the descent. The first has no network to sample with.
_PASSES = ((0.04, 0.04), (0.1, 0.07), (0.16, 0.1), (0.2, 0.14), (0.25, 0.2), (0.25, 0.45))
_STEPS_PER_BATCH = 10
_EXAMPLES_PER_STEP = 1024
_HIDDEN = (96, 48)
_RATE, _DECAY = 0.006, 0.25
_CARRIED_WEIGHT = 0.4


def fit_temporal(runner: BatchRunner, generator: SequenceGenerator, batches: int, seed: int) -> Mlp:
    """Return a network on the features, trained on so many synthetic batches."""

    def synthetic(batch: FeatureBatch, rng: np.random.Generator, by: Mlp | None) -> Examples:
        return sample(batch.inputs, synthetic_labels(batch), by, rng)

    def fresh(share: float, network: Mlp | None) -> list[Examples]:
        return runner.run(generator, max(1, round(share * batches)), partial(synthetic, by=network))

    with repeatable(seed):
        parts = fresh(_PASSES[0][0], None)
        mean, whiten = whitening(joined(parts).inputs)
        module = perceptron(len(mean), *_HIDDEN, OUTPUTS)
        steps = [max(1, round(share * batches * _STEPS_PER_BATCH)) for _, share in _PASSES]
        descent, network = Descent(module, sum(steps), _RATE, _DECAY), None
        kept: list[Examples] = []
        for (share, _), count in zip(_PASSES, steps, strict=True):
            parts = fresh(share, network) if network else parts
            for part in parts:
                part.inputs[:] = (part.inputs.float() - mean) @ whiten
            pool = joined(kept + parts)
            kept = [pool] if network else []
            descent.run(partial(_loss, module, pool, pool.weight.mean()), count)
            network = on_raw_features(export(module), mean.numpy(), whiten.numpy())
    assert network
    return network


def joined(parts: Sequence[Examples]) -> Examples:
    """Return all these examples as one set."""
    return Examples(*map(torch.cat, zip(*parts, strict=True)))


def _loss(module: torch.nn.Module, pool: Examples, mean_weight: torch.Tensor) -> torch.Tensor:
    picked = torch.randint(len(pool.side), (_EXAMPLES_PER_STEP,))
    inputs, side, carried, weight, margin = (part.index_select(0, picked) for part in pool)
    where, moving = module(inputs.float()).split(CARRIED, dim=1)
    inside = torch.arange(CARRIED) == INSIDE
    shifted = where + (COST_LOG_ODDS + margin[:, None]) * inside
    placing = cross_entropy(shifted, side, (COST_LOG_ODDS * inside).exp(), reduction='none')
    handling = binary_cross_entropy_with_logits(
        moving[:, 0], carried.nan_to_num(), carried.isfinite().float(), reduction='none'
    )
    return ((placing + _CARRIED_WEIGHT * handling) * weight).mean() / mean_weight


def whitening(inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Return a mean and a matrix that decorrelate the features.

    Levels at several time scales are much alike, and it is their differences that tell.
    """
    some = inputs[:: len(inputs) // 30_000 + 1].double()
    mean, scale = some.mean(dim=0), some.std(dim=0) + 0.05
    variances, axes = torch.linalg.eigh(((some - mean) / scale).T.cov())
    whiten = (axes / (variances + 0.05).sqrt()) @ axes.T / scale[:, None]
    return mean.float(), whiten.float()


def on_raw_features(network: Mlp, mean: Floats, whiten: Floats) -> Mlp:
    """Fold the whitening into the first layer."""
    first = whiten @ network.weights[0]
    return Mlp(
        (first, *network.weights[1:]), (network.biases[0] - mean @ first, *network.biases[1:])
    )
