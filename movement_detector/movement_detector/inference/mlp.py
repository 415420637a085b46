"""A multilayer perceptron, run in NumPy so that no node has to import PyTorch."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Mlp:
    """Dense layers with ReLU between them."""

    weights: tuple[Floats, ...]  # each [inputs, outputs]
    biases: tuple[Floats, ...]

    def __call__(self, inputs: Floats) -> Floats:
        """Map [inputs, ...] to logits [outputs, ...]."""
        values = inputs.reshape(len(inputs), -1)
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            if layer:
                np.maximum(values, 0, out=values)
            values = weight.T @ values
            values += bias[:, None]
        return values.reshape(len(values), *inputs.shape[1:])

    def maps(self, inputs: int, outputs: int) -> bool:
        """Say whether the layers fit each other and these sizes."""
        sizes = [inputs, *(bias.size for bias in self.biases)]
        return (
            all(bias.ndim == 1 for bias in self.biases)
            and [weight.shape for weight in self.weights] == list(pairwise(sizes))
            and len(sizes) > 1
            and sizes[-1] == outputs
        )


def softmax(logits: Floats) -> Floats:
    """Turn logits into probabilities along the first axis."""
    odds = np.exp(logits - logits.max(axis=0))
    return odds / odds.sum(axis=0)
