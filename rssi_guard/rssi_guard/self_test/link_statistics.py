"""Noise, wander and loss of the links between tags at rest and the anchors."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from movement_detector.training import priors
from rssi_guard.self_test.procedure import Dbm, TagRounds

BLOCK_S = 10.0
MIN_BLOCKS = 3


@dataclass(frozen=True)
class LinkStatistics:
    """One tag's readings of one anchor. A figure is NaN if there were too few readings."""

    mean_dbm: float
    loss: float  # the share of rounds without a reading
    noise_db: float  # the standard deviation within blocks of `BLOCK_S`
    wander_db: float  # and that of the blocks' means, without what noise adds to it


def training_ranges() -> dict[str, tuple[float, float]]:
    """Return the noise and the wander in dB that training assumes for a tag at rest."""
    noise, most_db = priors.USUAL_NOISE, 2**0.5 * priors.WANDER_SIZE.high  # drift and jumps
    return {'noise_db': (noise.low, noise.high), 'wander_db': (0.0, round(most_db, 1))}


def link_statistics(recording: TagRounds) -> list[LinkStatistics]:
    """Return the statistics of each anchor."""
    block = ((recording.time_s - recording.time_s[:1]) // BLOCK_S).astype(int)
    return [_of_link(block, dbm) for dbm in recording.dbm.T]


def _of_link(block: NDArray[np.int_], dbm: Dbm) -> LinkStatistics:
    heard = ~np.isnan(dbm)
    if not heard.any():
        return LinkStatistics(np.nan, 1.0, np.nan, np.nan)
    counts, sums, squares = (np.bincount(block[heard], dbm[heard] ** power) for power in range(3))
    enough = counts >= 3
    counts, sums, squares = counts[enough], sums[enough], squares[enough]
    noise_db = wander_db = np.nan
    if len(counts) >= MIN_BLOCKS:
        variance = np.mean((squares - sums**2 / counts) / (counts - 1))
        between = np.var(sums / counts, ddof=1) - variance * np.mean(1 / counts)
        noise_db, wander_db = np.sqrt(np.maximum([variance, between], 0)).tolist()
    return LinkStatistics(float(dbm[heard].mean()), float(1 - heard.mean()), noise_db, wander_db)
