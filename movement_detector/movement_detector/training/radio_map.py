"""The radio of a vehicle, as far as its survey shows it: a level for each place and anchor."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from movement_detector.inference.classifier import NoveltyDetector
from movement_detector.inference.features import AnchorStatistics, FeatureSpec, nearness_to_floor
from movement_detector.inference.mlp import Floats
from movement_detector.training import priors
from movement_detector.training.survey import FEW_POINTS, Survey

_POINTS_PER_CLUSTER = 60
_MAX_CLUSTERS = 32
_NEAR_SHARE = 1 / 30  # of the points outside: those that stand for the doorway
_LEAST_OUTSIDE, _MOST_WIDENING = 400, 5  # fewer points make such shares wider, up to so many times


@dataclass(frozen=True)
class RadioMap:
    """The mean level of each anchor at each surveyed point, without small-scale fading."""

    level: Floats  # [P, A] dBm; below the floor where not heard
    inside: NDArray[np.bool_]  # [P]; points that are more like the interior come first
    novelty: NoveltyDetector
    statistics: AnchorStatistics
    fading_db: float  # sigma between spots that are only a step apart
    noise_db: float  # sigma between rounds at one spot
    loss: float  # share of a strong anchor's beacons that is lost anyway
    round_s: float
    sparsity: float  # 0 to 1; the fewer points inside, the likelier that its worst corner is missed

    @classmethod
    def of(cls, survey: Survey, seed: int) -> 'RadioMap':
        """Measure a survey."""
        floor = float(np.nanquantile(survey.rssi, 0.003))
        raw, loss = _point_levels(survey, floor)
        inside = survey.region == 0
        fading_db = _fading_db(raw[inside], floor)
        level = raw.copy()
        means, variances = [], []
        for region in range(len(survey.regions)):
            members = np.flatnonzero(survey.region == region)
            most = max(1, _MAX_CLUSTERS // len(survey.regions))
            for cluster in _clusters(raw[members], most, seed):
                points = raw[members[cluster]]
                level[members[cluster]] = _without_fading(points, fading_db)
                means.append(points.clip(min=floor).mean(axis=0))
                variances.append(points.clip(min=floor).var(axis=0).clip(min=fading_db**2))
        novelty = NoveltyDetector(np.array(means), np.sqrt(np.array(variances)))
        order = np.argsort(_distance(level, level[inside], floor) * ~inside, kind='stable')
        outside = level[order][~inside[order]]
        near = outside[: int(len(outside) * _NEAR_SHARE * widening(len(outside))) + 1]
        statistics = _anchor_statistics(raw[inside], near, floor, fading_db)
        noise_db, round_s = _noise_db(survey), min(survey.round_s, 10)
        sparsity = min(1, float(np.sqrt(FEW_POINTS / inside.sum())))
        return cls(
            level[order],
            inside[order],
            novelty,
            statistics,
            fading_db,
            noise_db,
            loss,
            round_s,
            sparsity,
        )

    def take(self, points: NDArray[np.intp] | NDArray[np.bool_]) -> 'RadioMap':
        """Return these points alone."""
        return replace(self, level=self.level[points], inside=self.inside[points])


def widening(outside: int) -> float:
    """Return the factor on shares of so many points outside, so that a few do not stand for all."""
    return float(np.clip(_LEAST_OUTSIDE / outside, 1, _MOST_WIDENING))


def _point_levels(survey: Survey, floor: float) -> tuple[Floats, float]:
    """Return each point's levels, and the usual loss. Near the floor only the peaks are heard."""
    heard = ~np.isnan(survey.rssi)
    starts = np.flatnonzero(np.diff(survey.point, prepend=-1))
    counts = np.add.reduceat(heard, starts, dtype=np.float32)
    mean = np.add.reduceat(np.nan_to_num(survey.rssi), starts) / counts.clip(min=1)
    mean[counts == 0] = floor
    share = counts / np.bincount(survey.point)[:, None]
    strong = mean >= np.quantile(mean[counts > 0], 0.7)
    loss = float(np.clip(1 - share[strong].mean(), 0.01, 0.7))
    missing = (1 - share / (1 - loss)).clip(0, 1)
    lower_db = FeatureSpec.unheard_db * missing * nearness_to_floor(mean - floor)
    return (mean - lower_db).astype(np.float32), loss


def _fading_db(interior: Floats, floor: float) -> float:
    """Place explains a few directions in which levels vary. The rest is the small-scale fading."""
    audible = interior[:, np.median(interior, axis=0) > floor + 5]
    if len(audible) < 3 * audible.shape[1] or audible.shape[1] < 3:
        return 3.0
    variances = np.linalg.eigvalsh(np.cov(audible.T))
    return float(np.sqrt(np.quantile(variances, 0.35).clip(2.5**2, 4.5**2)))


def _noise_db(survey: Survey) -> float:
    jumps = np.abs(np.diff(survey.rssi, axis=0))[np.diff(survey.point) == 0]
    jumps = jumps[~np.isnan(jumps)]
    if len(jumps) < 100:
        return priors.USUAL_NOISE.low
    usual = jumps.clip(max=2.5 * jumps.mean()).mean()
    fresh = 1 - np.exp(-max(survey.round_s, 0.2) / priors.NOISE_MEMORY.low)
    return float(np.clip(usual * np.sqrt(np.pi / 4 / fresh), 1.5, 10))


def _clusters(points: Floats, most: int, seed: int) -> list[NDArray[np.bool_]]:
    count = min(most, len(points) // _POINTS_PER_CLUSTER)
    labels = np.zeros(len(points))
    if count > 1:
        mixture = GaussianMixture(count, reg_covar=2, max_iter=30, random_state=seed % 2**32)
        with warnings.catch_warnings():
            warnings.simplefilter('ignore', ConvergenceWarning)  # a rough grouping is enough
            labels = mixture.fit_predict(points.astype(float))
    return [labels == label for label in np.unique(labels)]


def _without_fading(points: Floats, fading_db: float) -> Floats:
    """Shrink a cluster, so that it has its present spread again once fresh fading is added."""
    if len(points) < 2 * points.shape[1]:
        return points
    offsets = points - points.mean(axis=0)
    variances, axes = np.linalg.eigh(offsets.T @ offsets / len(points))
    kept = np.sqrt(1 - fading_db**2 / variances.clip(min=fading_db**2 * 1.001))
    return points - offsets + (offsets @ axes * kept) @ axes.T


def _distance(levels: Floats, interior: Floats, floor: float) -> Floats:
    """Return how far each point's levels are from the nearest of a sample of the interior."""
    some = interior[:: len(interior) // 100 + 1]
    return cdist(levels.clip(min=floor), some.clip(min=floor)).min(axis=1)


def _anchor_statistics(
    interior: Floats, near: Floats, floor: float, fading_db: float
) -> AnchorStatistics:
    centre = interior.clip(min=floor).mean(axis=0)
    strong = ((centre - floor - 8) / 10).clip(0.02, 1)
    weight = strong / interior.var(axis=0).clip(min=fading_db**2)
    rise = near.clip(min=floor).mean(axis=0) - centre
    return AnchorStatistics(centre, (weight / weight.max()).clip(min=0.01), rise, floor)
