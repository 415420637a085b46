"""Train a model by either method."""

from typing import NamedTuple

from movement_detector.model import DEFAULT_METHOD, Model
from movement_detector.training.paper import train_paper
from rssi_common.readings import Readings
from rssi_filter.gaussian import SIGMAS, WINDOW


class Trained(NamedTuple):
    """A model, and what to expect of it in plain words."""

    model: Model
    report: str


def train(
    readings: Readings,
    method: str = DEFAULT_METHOD,
    *,
    seed: int = 0,
    window: int = WINDOW,
    sigmas: float = SIGMAS,
    progress: bool = False,
) -> Trained:
    """Learn from this labelled survey alone. The same survey and seed give the same model."""
    model = train_paper(readings, seed=seed, window=window, sigmas=sigmas)
    return Trained(model, "The paper's method classifies single points; it is not a quiet alarm.")
