"""Train the temporal network on synthetic sequences."""

from itertools import count

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from movement_detector.inference.mlp import Floats, Mlp
from movement_detector.inference.temporal import CARRIED, CREPT, OUTPUTS
from movement_detector.training.batches import BatchRunner
from movement_detector.training.examples import Examples, sample
from movement_detector.training.generator import SequenceGenerator
from movement_detector.training.perceptron import descend, export, perceptron, repeatable

TRAINING_BATCHES = 560
_STEPS_PER_BATCH = 25
_EXAMPLES_PER_STEP = 512
_HIDDEN = (64, 32)
_RATE, _DECAY = 0.005, 0.7
_CARRIED_WEIGHT = 0.4
# Log odds. Creeping is taught often, since it is hard to learn. But a package that was put down by
# the doors can look the same, so it must then be this much plainer than any other removal.
_CREEP_DISCOUNT = 1.3


def fit_temporal(runner: BatchRunner, generator: SequenceGenerator, seed: int) -> Mlp:
    """Return a network on the features. The descent reports as much work as the generator."""
    batches = zip(*runner.run(generator, TRAINING_BATCHES, sample), strict=True)
    examples = Examples(*map(np.concatenate, batches))
    del batches
    mean, whiten = _whitening(examples.inputs)
    inputs, side, carried, logit_margin = map(torch.from_numpy, examples)
    for part in torch.split(inputs, 10_000):
        part[:] = (part.float() - torch.from_numpy(mean)) @ torch.from_numpy(whiten)
    steps = count(1)

    def loss() -> torch.Tensor:
        if next(steps) % _STEPS_PER_BATCH == 0:
            runner.on_work(1)
        picked = torch.randint(len(inputs), (_EXAMPLES_PER_STEP,))
        where, moving = module(inputs.index_select(0, picked).float()).split(CARRIED, dim=1)
        handling = binary_cross_entropy_with_logits(moving[:, 0], carried[picked])
        return (
            cross_entropy(where + logit_margin[picked], side[picked]) + _CARRIED_WEIGHT * handling
        )

    with repeatable(seed):
        module = perceptron(len(mean), *_HIDDEN, OUTPUTS)
        descend(module, loss, runner.scaled(TRAINING_BATCHES) * _STEPS_PER_BATCH, _RATE, _DECAY)
    weights, biases = (network := export(module)).weights, network.biases
    biases[-1][CREPT] -= _CREEP_DISCOUNT
    first = whiten @ weights[0]
    return Mlp((first, *weights[1:]), (biases[0] - mean @ first, *biases[1:]))


def _whitening(inputs: NDArray[np.float16]) -> tuple[Floats, Floats]:
    """Levels at several time scales are much alike, and it is their differences that tell."""
    some = inputs[:: len(inputs) // 30_000 + 1].astype(float)
    mean, scale = some.mean(axis=0), some.std(axis=0) + 0.05
    variances, axes = np.linalg.eigh(np.cov(((some - mean) / scale).T))
    whiten = (axes / np.sqrt(variances + 0.05)) @ axes.T / scale[:, None]
    return mean.astype(np.float32), whiten.astype(np.float32)
