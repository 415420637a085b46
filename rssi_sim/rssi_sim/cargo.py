"""How tags, loads and people weaken the signal, in recorded episodes and the live world alike."""

import numpy as np
from numpy.random import Generator

from rssi_sim.radio import RATE
from rssi_sim.truck import INSIDE_ANCHORS, Floats

DOOR_SWING_S = 2.0
WRAPPING_S = 2.0
GRIP_S = 1.0  # to pick a package up, or to let go of it
ROAD_MEMORY = 0.8
PEOPLE_MEMORY = 0.9
PEOPLE_STIR_M = 0.1 / RATE  # in each round while the doors are open


def tag_and_load(rng: Generator, links: int) -> tuple[Floats, Floats]:
    """Return a package's own loss for each anchor, and how far that drifts in the long run."""
    loss = rng.normal(0, 2) + rng.normal(0, 1, links)
    loss[INSIDE_ANCHORS] += rng.uniform(0, 3)
    return loss, rng.normal(0, 2) + rng.normal(0, 2, links)


def settled(time_s: Floats | float) -> Floats:
    """Return how much of the drift has happened, as the tag warms up and the load settles."""
    return np.tanh(np.asarray(time_s) / 1200)


def road_stir(rng: Generator) -> float:
    """Return the size in metres of a package's vibration on the road."""
    return rng.uniform(0.003, 0.03)


def people_loss(noise: Floats) -> Floats:
    """Return the dB that people near the open doors absorb."""
    return 1 + 1.5 * noise


def hand_loss(rng: Generator, links: int) -> Floats:
    """Return the dB that someone who holds a package absorbs, for each anchor."""
    return rng.uniform(0, 5, links)


def bag_loss(rng: Generator) -> float:
    """Return the dB that a shielding bag absorbs."""
    return rng.uniform(25, 50)
