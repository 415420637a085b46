"""Bring the temporal network of an older model file up to date. It gives the same odds after."""

import numpy as np

from movement_detector.inference.mlp import Mlp
from movement_detector.inference.temporal import CREPT

_NEVER = -1000.0  # log odds
# Version 2 added three transients after the four of each time constant, at these places.
_ADDED_TRANSIENTS = np.repeat([-17, -13, -9, -5], 3)


def sizes_in_1(anchors: int) -> tuple[int, int]:
    """Return the network's inputs and outputs in version 1."""
    return 9 * anchors + 37, 4


def from_version_1(network: Mlp) -> Mlp:
    """Give the new inputs no weight, and the output for creeping no chance."""
    weights, biases = list(network.weights), list(network.biases)
    weights[0] = np.insert(weights[0], _ADDED_TRANSIENTS, 0, axis=0)
    weights[-1] = np.insert(weights[-1], CREPT, 0, axis=1)
    biases[-1] = np.insert(biases[-1], CREPT, _NEVER)
    return Mlp(tuple(weights), tuple(biases))
