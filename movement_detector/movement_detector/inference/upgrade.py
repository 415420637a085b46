"""Bring the temporal model of an older file up to date. It gives the same odds afterwards."""

from typing import Any

import numpy as np

from movement_detector.inference.features import feature_count
from movement_detector.inference.mlp import Mlp
from movement_detector.inference.temporal import OUTPUTS, Smoothing

_NEVER = -1000.0  # log odds
# Each version added transients after those of each time constant, at these places.
_ADDED_IN_2, _ADDED_IN_3 = np.repeat([-17, -13, -9, -5], 3), np.repeat([-26, -19, -12, -5], 4)

# Before version 3, these were constants of the program.
FEATURES_BEFORE_3: dict[str, Any] = {
    'time_constants': (2.0, 6.0, 24.0, 100.0, 500.0),
    'transient_db': (0.4, 1.8, 1.0, 4.0, 2.8, 1.4, 2.0, *[0.0] * 4),
    'max_jump_db': 8.0,
    'unheard_db': 0.0,
}


def smoothing_before_3(alarm: float) -> Smoothing:
    """Return the smoothing that older models with this alarm threshold were guarded with."""
    return Smoothing(brief=1.0, lasting=2.4, lingering=alarm - max(1, alarm / 4))


def network_sizes(version: int, anchors: int) -> tuple[int, int]:
    """Return the network's inputs and outputs in a version."""
    older = {1: (9 * anchors + 37, 4), 2: (9 * anchors + 49, 5)}
    return older.get(version, (feature_count(anchors), OUTPUTS))


def widened(network: Mlp, version: int, anchors: int) -> Mlp:
    """Give the newer inputs no weight, and the newer outputs no chance."""
    if version >= 3:
        return network
    weights, biases = list(network.weights), list(network.biases)
    if version == 1:
        weights[0] = np.insert(weights[0], _ADDED_IN_2, 0, axis=0)
    weights[0] = np.insert(weights[0], _ADDED_IN_3, 0, axis=0)
    weights[0] = np.pad(weights[0], [(0, feature_count(anchors) - len(weights[0])), (0, 0)])
    before_last = [-1] * (OUTPUTS - len(biases[-1]))
    weights[-1] = np.insert(weights[-1], before_last, 0, axis=1)
    biases[-1] = np.insert(biases[-1], before_last, _NEVER)
    return Mlp(tuple(weights), tuple(biases))
