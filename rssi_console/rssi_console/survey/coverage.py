"""How well each zone is covered, where inside and outside are confused, and where to go next."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rssi_common.readings import INTERIOR
from rssi_console.survey.data import SurveyData
from rssi_console.survey.recorder import SurveyRound
from rssi_console.survey.zones import Zone

STRETCH_SPOTS = 12  # about a minute, which is little to lose to a mistake
EXTRA_SPOTS = 24  # beyond the quotas; with these, a survey still takes under half an hour
NEIGHBOURS = 5
UNSURE_SHARE = 0.1  # of a zone's spots
SUSPECT_SHARE = 0.6  # of a stretch's spots
_UNHEARD_DBM = -100.0


@dataclass(frozen=True)
class ZoneCoverage:
    """Counts of one zone's spots."""

    zone: Zone
    visited: int
    heard: int
    unsure: int

    @property
    def missing(self) -> int:
        return max(0, self.zone.quota - self.visited)


class Coverage:
    """The coverage of all zones by a survey."""

    def __init__(self, data: SurveyData, zones: dict[str, Zone]) -> None:
        spots = data.measured_spots()
        medians = np.array([_median_dbm(rounds) for *_, rounds in spots])
        inside = np.array([zones[stretch.zone].region == INTERIOR for _, stretch, _ in spots])
        doubts = _disagreement(medians, inside, np.array([number for number, *_ in spots]))
        visited = Counter(s.zone for s in data.stretches if not s.undone for _ in s.spots)
        heard = Counter(stretch.zone for _, stretch, _ in spots)
        unsure: Counter[str] = Counter()
        by_stretch: dict[int, list[float]] = {}
        for (number, stretch, _), doubt in zip(spots, doubts.tolist(), strict=True):
            unsure[stretch.zone] += doubt > 1 / NEIGHBOURS
            by_stretch.setdefault(number, []).append(doubt)

        self.zones = [ZoneCoverage(z, visited[n], heard[n], unsure[n]) for n, z in zones.items()]
        missing = sum(cover.missing for cover in self.zones)
        self.complete = not missing
        self.share = 1 - missing / sum(zone.quota for zone in zones.values())
        # Until every zone is known, the first stretch of a new kind would look wrong.
        self.suspects = [
            number
            for number, doubted in by_stretch.items()
            if self.complete and np.mean(np.array(doubted) > 0.5) > SUSPECT_SHARE
        ]
        self.unheard_anchors = [
            anchor
            for index, anchor in enumerate(data.anchors)
            if spots and (medians[:, index] == _UNHEARD_DBM).all()
        ]

    def next_zone(self) -> ZoneCoverage | None:
        """Return the zone that needs a stretch, or None if the survey has enough."""
        if not self.complete:
            return next(cover for cover in self.zones if cover.missing)
        if sum(cover.visited - cover.zone.quota for cover in self.zones) >= EXTRA_SPOTS:
            return None
        unsure = [cover for cover in self.zones if cover.unsure > UNSURE_SHARE * cover.heard]
        # The doors are open by now. Doubt counts for less in a zone that has had extra spots.
        return max(
            unsure,
            key=lambda c: (c.zone.doors_open, c.unsure / c.heard * c.zone.quota / c.visited),
            default=None,
        )


def stretch_size(cover: ZoneCoverage) -> int:
    """Return the spots of a zone's next stretch, sharing what it lacks into equal stretches."""
    if not cover.missing:
        return STRETCH_SPOTS
    return math.ceil(cover.missing / math.ceil(cover.missing / STRETCH_SPOTS))


def _median_dbm(rounds: list[SurveyRound]) -> NDArray[np.float32]:
    return np.median(np.nan_to_num([each.rssi for each in rounds], nan=_UNHEARD_DBM), axis=0)


def _disagreement(
    medians: NDArray[np.float32], inside: NDArray[np.bool_], stretch: NDArray[np.intp]
) -> NDArray[np.float64]:
    """Return the share of each spot's nearest neighbours that lie on the other side of the sill.

    This stands in for the model, which takes too long to train after each stretch. A spot's own
    stretch is left out, since a wrong label would vouch for itself.
    """
    doubts = np.zeros(len(medians))
    for index, level in enumerate(medians):
        others = np.flatnonzero(stretch != stretch[index])
        nearest = others[np.linalg.norm(medians[others] - level, axis=1).argsort()[:NEIGHBOURS]]
        doubts[index] = (inside[nearest] != inside[index]).sum() / NEIGHBOURS
    return doubts
