"""The region classifier, which says where a filtered reading comes from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from movement_detector.inference.mlp import Floats, Mlp, softmax
from rssi_common.readings import NOT_HEARD_DBM

# Sigmas of what a survey does not show: another tag, and a load between it and each anchor.
_GAIN_DB = 3
_CARGO_DB = 3
_LEAST_DB = 4.8  # in all, for each anchor: even the steadiest link wanders


@dataclass(frozen=True)
class Scaling:
    """The standardisation of a network's inputs. NaN stands for an unheard anchor."""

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
class NoveltyDetector:
    """A chi-squared test of a reading against clusters of the surveyed points."""

    centres: Floats  # [K, A] dBm
    spreads: Floats  # [K, A] dB

    def is_inlier(self, dbm: Floats) -> NDArray[np.bool_]:
        """Say whether each of [..., A] fits a cluster, allowing for a tag's gain and its cargo."""
        origin = self.centres.mean(axis=0)
        offsets = np.subtract(dbm.reshape(-1, len(origin)).T, origin[:, None], order='C')
        heard = ~np.isnan(offsets)
        offsets = np.where(heard, offsets, np.float32(0))
        terms = np.concatenate([offsets**2, offsets, heard], dtype=np.float32)
        centres = self.centres - origin
        weights = 1 / (self.spreads**2 + _CARGO_DB**2).clip(min=_LEAST_DB**2)
        # Chi squared over the heard anchors, less the part that one common gain explains.
        misfit = np.hstack([weights, -2 * weights * centres, weights * centres**2]) @ terms
        shift = np.hstack([weights, -weights * centres]) @ terms[len(origin) :]
        misfit -= shift**2 / (weights @ terms[-len(origin) :] + 1 / _GAIN_DB**2)
        count = heard.sum(axis=0)
        limit = count + 4 * np.sqrt(2 * count) + 14  # chance exceeds it once in 100,000
        return ((misfit.min(axis=0) < limit) & (count > 0)).reshape(dbm.shape[:-1])


@dataclass(frozen=True)
class RegionClassifier:
    """A network and the scaling of its inputs. The paper's has no novelty test and no mask."""

    scaling: Scaling
    network: Mlp
    novelty: NoveltyDetector | None = None

    def probabilities(self, filtered: Floats) -> Floats:
        """Map dBm [..., A] to a probability for each region [..., R]."""
        encode = self.scaling.masked if self.novelty else self.scaling.paper
        return np.moveaxis(softmax(self.network(np.moveaxis(encode(filtered), -1, 0))), 0, -1)

    def is_inlier(self, filtered: Floats) -> NDArray[np.bool_]:
        """Say whether each reading is like something in the survey."""
        return (
            self.novelty.is_inlier(filtered)
            if self.novelty
            else np.isfinite(filtered).sum(axis=-1) > 0
        )
