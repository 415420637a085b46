"""What has been learned about the load's count rate."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
BACKGROUND_FACTOR = 2.0  # the background may be this much lower or higher than usual


@dataclass(frozen=True)
class Baseline:
    """Bounds on the count rate of the load alone, without the background, at one time.

    Each nuclide's share of the rate is unknown. So the lower bound decays with the shortest
    half-life aboard, and the upper bound does not decay. New measurements narrow the bounds but
    never widen them, so a slow loss is not learned as normal.
    """

    low_cps: float
    high_cps: float
    stamp: float
    half_life_s: float
    background_cps: float

    @classmethod
    def measured(
        cls,
        stamps: Floats,
        counts: Floats,
        sigmas: float,
        half_life_s: float,
        background_cps: float,
    ) -> 'Baseline':
        """Return the bounds that these seconds' counts give, `sigmas` standard errors wide."""
        rate = mean_rate(counts)
        error = sigmas * math.sqrt((rate + 1 / len(counts)) / len(counts))
        low = max(rate - error - background_cps * BACKGROUND_FACTOR, 0.0)
        high = max(rate + error - background_cps / BACKGROUND_FACTOR, 0.0)
        return cls(low, high, float(stamps.mean()), half_life_s, background_cps).at(stamps[-1])

    @property
    def middle_cps(self) -> float:
        """The best estimate of the count rate, with the background."""
        low, high = self.limits(np.array([self.stamp]))
        return float(low[0] + high) / 2

    def at(self, stamp: float) -> 'Baseline':
        """Return the bounds at a later time."""
        return replace(self, low_cps=float(self._decayed(np.array(stamp))), stamp=float(stamp))

    def limits(self, stamps: Floats) -> tuple[Floats, float]:
        """Return the lowest count rate to expect at each time, and the highest."""
        return (
            self._decayed(stamps) + self.background_cps / BACKGROUND_FACTOR,
            self.high_cps + self.background_cps * BACKGROUND_FACTOR,
        )

    def narrowed(self, newer: 'Baseline') -> 'Baseline':
        """Return the part of these bounds that agrees best with a newer measurement."""
        low = min(max(self.at(newer.stamp).low_cps, newer.low_cps), self.high_cps)
        return replace(newer, low_cps=low, high_cps=max(min(self.high_cps, newer.high_cps), low))

    def _decayed(self, stamps: Floats) -> Floats:
        return self.low_cps * np.exp2(-np.maximum(stamps - self.stamp, 0) / self.half_life_s)


def mean_rate(counts: Floats) -> float:
    """Return the mean of these seconds' counts, without those that a bad link has garbled."""
    median = np.sort(counts)[len(counts) // 2]
    return float(counts[np.abs(counts - median) <= 6 * math.sqrt(median + 1) + median / 2].mean())
