"""The temporal model, which follows a package over time, and the smoothing of its outputs."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from movement_detector.inference.features import AnchorStatistics
from movement_detector.inference.mlp import Floats, Mlp
from movement_detector.inference.recursive import ema
from rssi_common.streams import StreamIndices, StreamState

# All but the last exclude each other. A package that has crept out is outside too.
INSIDE, OUTSIDE, SHIELDED, CREPT, CARRIED = range(OUTPUTS := 5)

# Rounds over which odds are averaged, and the log odds that evidence gains by lasting so long.
# The longest is left to the rule for lingering doubt.
_TIME_CONSTANTS = (1.0, 4.0, 8.0, 40.0, 150.0)
_LASTING = np.array([0, 0, 1.0, 2.4], np.float32)[:, None, None]
MAX_LOG_ODDS = 10  # no single round counts for more than these log odds


@dataclass(frozen=True)
class Thresholds:
    """Log odds, which training sets from shipments in which nothing is stolen."""

    alarm: float
    doubt: float
    handled: float
    trust: float  # in the region classifier's odds: 0, or 1 where the network alone is too slow


@dataclass(frozen=True)
class TemporalModel:
    """The part of a model that follows a stream."""

    statistics: AnchorStatistics
    network: Mlp
    thresholds: Thresholds


class LogOdds(NamedTuple):
    """Log odds [L, T], each accumulated over a few rounds."""

    gone: Floats  # outside or shielded, against inside
    alarming: Floats  # that, or more if it has lasted
    gone_lately: Floats  # the same over more rounds
    lingering: Floats  # [2, L, T] over the two longest time constants
    shielded: Floats  # against outside
    carried: Floats

    def raised(self, by: Floats) -> 'LogOdds':
        """Add other evidence that the package is gone."""
        gone, alarming, lately = self.gone + by, self.alarming + by, self.gone_lately + by
        return self._replace(gone=gone, alarming=alarming, gone_lately=lately)


def classifier_log_odds(inside: Floats) -> Floats:
    """Turn the region classifier's probability of "inside" into bounded log odds against it."""
    inside = inside.clip(0.002, 0.998)
    return np.log((1 - inside) / inside)


class OddsSmoother:
    """Moving averages, which turn the network's outputs for single rounds into `LogOdds`."""

    def __init__(self) -> None:
        self._means = StreamState((len(_TIME_CONSTANTS), 4), 0, np.float32)

    def reset(self, streams: StreamIndices) -> None:
        """Forget these streams' past."""
        self._means.reset(streams)

    def step(self, streams: StreamIndices, logits: Floats) -> LogOdds:
        """Take the network's outputs [OUTPUTS, L, T] for the next rounds."""
        outside = np.logaddexp(logits[OUTSIDE], logits[CREPT])
        gone = np.logaddexp(outside, logits[SHIELDED]) - logits[INSIDE]
        single = np.stack([gone, logits[SHIELDED] - outside, logits[CARRIED], np.ones_like(gone)])
        before = self._means[streams].transpose(1, 2, 0)
        means = ema(single.clip(-MAX_LOG_ODDS, MAX_LOG_ODDS), _TIME_CONSTANTS, before)
        self._means[streams] = means[..., -1].transpose(2, 0, 1)
        gone, shielded, carried, age = means.swapaxes(0, 1)
        alarming = (gone[:-1] + _LASTING * age[:-1]).max(axis=0)
        return LogOdds(gone[0], alarming, gone[1], gone[-2:], shielded[0], carried[1])
