"""Probability distributions, and random draws from them for a batch of synthetic shipments."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from movement_detector.inference.mlp import Floats
from movement_detector.inference.recursive import Flags

Doubles = NDArray[np.float64]
Shape = tuple[int, ...]
NEVER_S = 1e7


class Distribution(Protocol):
    """A prior for a quantity."""

    def sample(self, rng: Generator, shape: Shape) -> Doubles:
        """Draw values."""


@dataclass(frozen=True)
class Uniform:
    """Any value between two limits is equally likely."""

    low: float
    high: float
    unit: str
    source: str

    def sample(self, rng: Generator, shape: Shape) -> Doubles:
        return rng.uniform(self.low, self.high, shape)


class LogUniform(Uniform):
    """Any octave between two limits is equally likely."""

    def sample(self, rng: Generator, shape: Shape) -> Doubles:
        return np.exp(rng.uniform(np.log(self.low), np.log(self.high), shape))


@dataclass(frozen=True)
class HeavyTailed:
    """Student's t with 6 degrees of freedom: 1 value in 140 is over 4 scales from the centre."""

    centre: float
    scale: float
    unit: str
    source: str

    def sample(self, rng: Generator, shape: Shape) -> Doubles:
        return self.centre + self.scale * rng.standard_t(6, shape)


@dataclass(frozen=True)
class Chance:
    """The probability that something happens. `unit` says among what."""

    value: float
    unit: str
    source: str


class BatchSampler:
    """Random draws for a batch: [N] for its shipments, or [N, A] for each anchor of each."""

    def __init__(self, rng: Generator, count: int, anchors: int) -> None:
        self.rng, self.count, self.anchors = rng, count, anchors

    def __call__(self, prior: Distribution) -> Doubles:
        return prior.sample(self.rng, (self.count,))

    def per_anchor(self, prior: Distribution) -> Doubles:
        return prior.sample(self.rng, (self.count, self.anchors))

    def happens(self, chance: Chance) -> Flags:
        return self.rng.random(self.count) < chance.value

    def happens_unless(self, chance: Chance, where: Flags, otherwise: Chance) -> Flags:
        """Draw with one chance, but with the other for some shipments."""
        return self.rng.random(self.count) < np.where(where, otherwise.value, chance.value)

    def happens_per_anchor(self, chance: Chance) -> Flags:
        return self.rng.random((self.count, self.anchors)) < chance.value

    def choice(self, chances: Mapping[str, Chance]) -> NDArray[np.int64]:
        """Draw the index of one of these alternatives."""
        shares = np.array([chance.value for chance in chances.values()])
        return self.rng.choice(len(shares), self.count, p=shares / shares.sum())

    def between(self, low: float | Doubles, high: float | Doubles) -> Doubles:
        return low + (high - low) * self.rng.random(self.count)

    def integers(self, low: int, high: int) -> NDArray[np.int64]:
        return self.rng.integers(low, high, self.count)

    def one_anchor(self) -> Flags:
        """Return [N, A], which is true for one random anchor of each shipment."""
        return self.integers(0, self.anchors)[:, None] == np.arange(self.anchors)


def ramp_envelope(clock: Doubles, start: Doubles, end: Doubles, ramp: ArrayLike) -> Floats:
    """Return [N, T], a trapezoid that rises to 1 from `start` and falls again from `end`."""
    rise, fall = (
        ((clock - moment[:, None]) / np.reshape(ramp, (-1, 1))).astype(np.float32).clip(0, 1)
        for moment in (start, end)
    )
    return np.maximum(rise - fall, 0)
