"""Random draws and time courses for a batch of synthetic sequences."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from movement_detector.inference.mlp import Floats

Doubles = NDArray[np.float64]
NEVER_S = 1e7


class BatchSampler:
    """Random draws for a batch: [N] for its shipments, or [N, A] for each anchor of each."""

    def __init__(self, rng: np.random.Generator, count: int, anchors: int) -> None:
        self.rng, self.count, self.anchors = rng, count, anchors

    def bernoulli(self, share: ArrayLike) -> NDArray[np.bool_]:
        """Pick about this share of the sequences."""
        return self.rng.random(self.count) < np.asarray(share)

    def uniform(self, low: float | Doubles, high: float | Doubles) -> Doubles:
        return low + (high - low) * self.rng.random(self.count)

    def log_uniform(self, low: float | Doubles, high: float | Doubles) -> Doubles:
        """Draw numbers that are as likely in each octave."""
        return np.exp(self.uniform(np.log(low), np.log(high)))

    def normal(self, sigma: float) -> Doubles:
        return self.rng.normal(0, sigma, self.count)

    def integers(self, low: int, high: int) -> NDArray[np.int64]:
        return self.rng.integers(low, high, self.count)

    def uniform_per_anchor(self, low: float, high: float) -> Doubles:
        return self.rng.uniform(low, high, (self.count, self.anchors))

    def normal_per_anchor(self, sigma: float) -> Doubles:
        return self.rng.normal(0, sigma, (self.count, self.anchors))


def ramp_envelope(clock: ArrayLike, start: ArrayLike, end: ArrayLike, ramp: ArrayLike) -> Floats:
    """Return [N, T], a trapezoid that rises to 1 from `start` and falls again from `end`."""
    rise, fall = (
        ((clock - np.reshape(moment, (-1, 1))) / np.reshape(ramp, (-1, 1))).clip(0, 1)
        for moment in (start, end)
    )
    return np.maximum(rise - fall, 0).astype(np.float32)
