"""Page's cumulative sum test (CUSUM) for a change in the rate of Poisson counts."""

import math
from typing import NamedTuple

import numpy as np

from rssi_sensors.dose.baseline import BACKGROUND_FACTOR, Baseline, Floats

# One test for each changed rate, as a multiple of the expected one, with its threshold on the log
# likelihood ratio. A large fall is the most urgent, so it gets most of the false alarms allowed.
_FALLS = {0.5: 13.0, 0.8: 18.0}
_RISES = {1.5: 18.0, 3.0: 18.0}
_FACTORS = np.array([*_FALLS, *_RISES])[:, None]
_THRESHOLDS = np.array([*_FALLS.values(), *_RISES.values()])[:, None]

DETECTION_S = 60


class Change(NamedTuple):
    """A change of the count rate, and the index of the second at which it was found."""

    second: int
    fell: bool


class Cusum:
    """The sums of evidence for each changed rate. Any division into blocks gives the same sums."""

    def __init__(self) -> None:
        self._sums = np.zeros_like(_THRESHOLDS)

    def first_change(
        self, counts: Floats, low_cps: Floats, high_cps: float, rises: bool = True
    ) -> Change | None:
        """Add these seconds' counts, up to the first change. After one, the sums start anew."""
        expected = np.where(_FACTORS < 1, low_cps, high_cps)
        evidence = counts * np.log(_FACTORS) - expected * (_FACTORS - 1)
        if not rises:
            evidence[len(_FALLS) :] = 0
        # A change needs three seconds, so that one or two garbled counts raise nothing.
        totals = self._sums + np.minimum(evidence, 0.49 * _THRESHOLDS).cumsum(axis=1)
        sums = totals - np.minimum(np.minimum.accumulate(totals, axis=1), 0)
        crossed = sums > _THRESHOLDS
        if not crossed.any():
            self._sums = sums[:, -1:]
            return None
        self._sums = np.zeros_like(_THRESHOLDS)
        second = int(crossed.any(axis=0).argmax())
        return Change(second, bool(crossed[: len(_FALLS), second].any()))


def detectable_loss(baseline: Baseline, ahead_s: float) -> float | None:
    """Return the share of the load's rate whose loss is found within `DETECTION_S`, 19 times in 20.

    It holds for the next `ahead_s`, with the load and the background at their worst bounds, and is
    rounded up. None means that even the loss of everything could be missed.
    """
    low_cps = float(baseline.limits(np.array(baseline.stamp + ahead_s))[0])
    found_cps = max(_highest_rate_found(low_cps, *test) for test in _FALLS.items())
    left_cps = found_cps - baseline.background_cps * BACKGROUND_FACTOR
    if left_cps <= 0 or baseline.high_cps <= 0:
        return None
    return math.ceil(20 * (1 - left_cps / baseline.high_cps)) / 20


def _highest_rate_found(expected_cps: float, factor: float, threshold: float) -> float:
    # The test has crossed if the counts n of the whole time are below `limit`. Solve
    # n + 2 sqrt(n) = limit, which leaves two standard deviations for chance.
    limit = (DETECTION_S * expected_cps * (1 - factor) - threshold) / -math.log(factor)
    return (math.sqrt(1 + max(limit, 0)) - 1) ** 2 / DETECTION_S
