"""The temporal model, which follows a package over time, and the smoothing of its outputs."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from movement_detector.inference.features import AnchorStatistics, FeatureSpec
from movement_detector.inference.mlp import Floats, Mlp
from movement_detector.inference.recursive import Timer, ema
from rssi_common.streams import StreamIndices, StreamState

# All but the last exclude each other. The three after SHIELDED are outside too: the package crept
# out, or the anchor that shows a removal best was disabled or weak. Apart, they are learned better.
INSIDE, OUTSIDE, SHIELDED, CREPT, KEY_DEAD, KEY_WEAK, CARRIED = range(OUTPUTS := 7)
MAX_LOG_ODDS = 10  # no single round counts for more than these log odds

_TIME_CONSTANTS = (1.0, 4.0, 8.0, 40.0, 150.0)  # rounds over which log odds are averaged
_SLOW_PACE_S = 0.75  # from here on, the second longest average spans half a minute
# Ignore the longest average until 15 s after the last confident "inside": it may still hold
# readings from before the package was loaded.
_SURE, _UNBROKEN_S = -2.0, 15.0


@dataclass(frozen=True)
class Smoothing:
    """The log odds that evidence gains by lasting. Training uses these defaults."""

    brief: float = 1.0  # for 8 rounds
    lasting: float = 2.5  # for 40 rounds
    lingering: float = 3.5  # for half a minute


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
    features: FeatureSpec
    network: Mlp
    smoothing: Smoothing
    thresholds: Thresholds


class LogOdds(NamedTuple):
    """Log odds [L, T], each averaged over a few rounds."""

    gone: Floats  # outside or shielded, against inside
    gone_lately: Floats  # the same over more rounds
    score: Floats  # what the alarm threshold is compared with: `gone`, or more if it has lasted
    shielded: Floats  # against outside
    carried: Floats


def gone_log_odds(logits: Floats) -> Floats:
    """Return the log odds of outside or shielded against inside, from the network's outputs."""
    away = logits[OUTSIDE:CARRIED]
    most = away.max(axis=0)
    return np.log(np.exp(away - most).sum(axis=0)) + most - logits[INSIDE]


def classifier_log_odds(inside: Floats) -> Floats:
    """Turn the region classifier's probability of "inside" into bounded log odds against it."""
    inside = inside.clip(0.002, 0.998)
    return np.log((1 - inside) / inside)


class OddsSmoother:
    """Moving averages, which turn the network's outputs for single rounds into `LogOdds`.

    This is the whole of the alarm rule but its threshold, both in calibration and when guarding.
    """

    def __init__(self, smoothing: Smoothing) -> None:
        self._gains = np.array([0, 0, smoothing.brief, smoothing.lasting], np.float32)[
            :, None, None
        ]
        self._lingering = np.float32(smoothing.lingering)
        self._means = StreamState((len(_TIME_CONSTANTS), 4), 0, np.float32)
        self._since_sure = Timer()

    def reset(self, streams: StreamIndices) -> None:
        """Forget these streams' past."""
        self._means.reset(streams)
        self._since_sure.reset(streams)

    def step(
        self, streams: StreamIndices, logits: Floats, pace_s: Floats, added: Floats | float = 0
    ) -> LogOdds:
        """Take the network's outputs [OUTPUTS, L, T], and other log odds that a package is gone."""
        single = np.ones((4, *pace_s.shape), np.float32)
        single[0], single[2] = gone_log_odds(logits), logits[CARRIED]
        single[1] = logits[SHIELDED] - logits[[OUTSIDE, CREPT, KEY_DEAD, KEY_WEAK]].max(axis=0)
        before = self._means[streams].transpose(1, 2, 0)
        means = ema(single.clip(-MAX_LOG_ODDS, MAX_LOG_ODDS), _TIME_CONSTANTS, before)
        self._means[streams] = means[..., -1].transpose(2, 0, 1)
        averages, shielded, carried, age = means.swapaxes(0, 1)
        gone, lately = averages[:2] + added
        score = (averages[:-1] + self._gains * age[:-1]).max(axis=0) + added
        worst = np.maximum(gone, lately)
        lingering = np.minimum(np.where(pace_s > _SLOW_PACE_S, *averages[-2:]), worst)
        unbroken = self._since_sure(streams, pace_s, worst < _SURE) > _UNBROKEN_S
        np.maximum(score, lingering + self._lingering, out=score, where=unbroken)
        return LogOdds(gone, lately, score, shielded[0], carried[1])
