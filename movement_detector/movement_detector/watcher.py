"""The network that watches a package over time, and the odds that it gives."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from movement_detector.features import Hearing
from movement_detector.network import Floats, Network
from movement_detector.recurrence import running_means
from rssi_common.lanes import Lanes, LaneState

# All but the last exclude each other. A package that has crept out is outside too.
INSIDE, OUTSIDE, SHIELDED, CREPT, CARRIED = range(OUTPUTS := 5)

# Rounds over which odds are averaged, and the log odds that evidence gains by lasting so long.
# The longest is left to the rule for lingering doubt.
_MEMORIES = (1.0, 4.0, 8.0, 40.0, 150.0)
_LASTING = np.array([0, 0, 1.0, 2.4], np.float32)[:, None, None]
SUREST = 10  # no single round counts for more than these log odds


@dataclass(frozen=True)
class Thresholds:
    """Log odds, which training sets from shipments in which nothing is stolen."""

    alarm: float
    doubt: float
    handled: float
    trust: float  # in the region classifier's odds: 0, or 1 where the watcher alone is too timid


@dataclass(frozen=True)
class Watcher:
    """The part of a model that follows a stream."""

    hearing: Hearing
    network: Network
    thresholds: Thresholds


class Odds(NamedTuple):
    """Log odds [L, T], each accumulated over a few rounds."""

    gone: Floats  # outside or shielded, against inside
    alarming: Floats  # that, or more if it has lasted
    gone_lately: Floats  # the same over more rounds
    lingering: Floats  # [2, L, T] over the two longest memories
    shielded: Floats  # against outside
    carried: Floats

    def raised(self, by: Floats) -> 'Odds':
        """Add other evidence that the package is gone."""
        gone, alarming, lately = self.gone + by, self.alarming + by, self.gone_lately + by
        return self._replace(gone=gone, alarming=alarming, gone_lately=lately)


def second_opinion(inside: Floats) -> Floats:
    """Turn the region classifier's probability of "inside" into bounded log odds against it."""
    inside = inside.clip(0.002, 0.998)
    return np.log((1 - inside) / inside)


class Accumulator:
    """Turns the network's outputs for single rounds into `Odds`."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._means = LaneState((len(_MEMORIES), 4), 0, np.float32)

    def reset(self, lanes: Lanes) -> None:
        """Forget these lanes' past."""
        self._means.reset(lanes)

    def step(self, lanes: Lanes, inputs: Floats) -> Odds:
        """Take the features [F, L, T] of the next rounds."""
        logits = self._network(inputs)
        outside = np.logaddexp(logits[OUTSIDE], logits[CREPT])
        gone = np.logaddexp(outside, logits[SHIELDED]) - logits[INSIDE]
        single = np.stack([gone, logits[SHIELDED] - outside, logits[CARRIED], np.ones_like(gone)])
        before = self._means[lanes].transpose(1, 2, 0)
        means = running_means(single.clip(-SUREST, SUREST), _MEMORIES, before)
        self._means[lanes] = means[..., -1].transpose(2, 0, 1)
        gone, shielded, carried, age = means.swapaxes(0, 1)
        alarming = (gone[:-1] + _LASTING * age[:-1]).max(axis=0)
        return Odds(gone[0], alarming, gone[1], gone[-2:], shielded[0], carried[1])
