"""Which region a filtered reading comes from."""

from dataclasses import dataclass

import numpy as np

from movement_detector.network import Floats, Network, softmax
from rssi_common.readings import NOT_HEARD_DBM


@dataclass(frozen=True)
class Scaling:
    """Turns dBm, with NaN for an unheard anchor, into a network's inputs."""

    centre: Floats  # [A] dBm
    scale: Floats  # [A] dB

    def paper(self, dbm: Floats) -> Floats:
        """Return [..., A], with the paper's -200 dBm for an unheard anchor."""
        return (np.where(np.isnan(dbm), np.float32(NOT_HEARD_DBM), dbm) - self.centre) / self.scale

    def masked(self, dbm: Floats) -> Floats:
        """Return [..., 2 A]: a neutral value for an unheard anchor, and a flag that says so."""
        unheard = np.isnan(dbm)
        standard = np.where(unheard, np.float32(0), (dbm - self.centre) / self.scale)
        return np.concatenate([standard, unheard], axis=-1, dtype=np.float32)


@dataclass(frozen=True)
class Classifier:
    """A network and the scaling of its inputs."""

    scaling: Scaling
    network: Network
    masked: bool

    def probabilities(self, filtered: Floats) -> Floats:
        """Map dBm [..., A] to a probability for each region [..., R]."""
        encode = self.scaling.masked if self.masked else self.scaling.paper
        return softmax(self.network(encode(filtered)))
