"""How well each zone is covered, where inside and outside are confused, and where to go next."""

import math
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from rssi_common.readings import INTERIOR
from rssi_console.survey.data import SurveyData, SurveyRound
from rssi_console.survey.zones import Spot, Zone

STRETCH_SPOTS = 16  # about a minute, which is little to lose to a mistake
EXTRA_SPOTS = 12  # beyond the quotas, where inside and outside are confused
FEWEST_OUTSIDE = 60  # spots; what skipped zones lack of this is made up at the doorway
DOORWAY = 'sill-out-open'
NEIGHBOURS = 5
UNSURE_SHARE = 0.1  # of a zone's spots
SUSPECT_SHARE = 0.6  # of a stretch's spots
_UNHEARD_DBM = -100.0


@dataclass(frozen=True)
class ZoneCoverage:
    """Counts of one zone's spots. Only a spot with readings is measured."""

    zone: Zone
    measured: int
    unsure: int
    out_of_reach: int
    skipped: bool  # the installer has left out the rest
    missing: int

    def next_spots(self) -> list[Spot]:
        """Return the spots of the next stretch. What is missing is shared into equal stretches."""
        stretches = math.ceil(self.missing / STRETCH_SPOTS)
        count = math.ceil(self.missing / stretches) if stretches else EXTRA_SPOTS
        return self.zone.spots(self.measured, count)


class Coverage:
    """The coverage of all zones by a survey."""

    def __init__(self, data: SurveyData, zones: dict[str, Zone]) -> None:
        spots = data.measured_spots()
        medians = np.array([median_dbm(rounds) for *_, rounds in spots])
        inside = np.array([zones[stretch.zone].region == INTERIOR for _, stretch, _ in spots])
        doubts = _disagreement(medians, inside, np.array([number for number, *_ in spots]))
        unsure: Counter[str] = Counter()
        by_stretch: dict[int, list[float]] = {}
        for (number, stretch, _), doubt in zip(spots, doubts.tolist(), strict=True):
            unsure[stretch.zone] += doubt > 1 / NEIGHBOURS
            by_stretch.setdefault(number, []).append(doubt)

        counts = {name: _count(data, zone, unsure[name]) for name, zone in zones.items()}
        outside = sum(c.measured + c.missing for c in counts.values() if c.zone.region != INTERIOR)
        shortfall = max(0, FEWEST_OUTSIDE - outside)
        counts[DOORWAY] = replace(counts[DOORWAY], missing=counts[DOORWAY].missing + shortfall)
        self.zones = list(counts.values())
        missing = sum(each.missing for each in self.zones)
        self.complete = not missing
        self.share = len(spots) / (len(spots) + missing)
        # Until every zone is known, the first stretch of a new kind would look wrong.
        self.suspects = [
            number
            for number, doubted in by_stretch.items()
            if self.complete and np.mean(np.array(doubted) > 0.5) > SUSPECT_SHARE
        ]
        # Until then, too, an anchor may only be on the far side of the box.
        self.unheard_anchors = [
            anchor
            for index, anchor in enumerate(data.anchors)
            if self.complete and (medians[:, index] == _UNHEARD_DBM).all()
        ]

    def next_zone(self) -> ZoneCoverage | None:
        """Return the zone that needs a stretch, or None if the survey has enough."""
        if not self.complete:
            return next(each for each in self.zones if each.missing)
        if sum(max(0, each.measured - each.zone.quota) for each in self.zones) >= EXTRA_SPOTS:
            return None
        # The doors are open by now.
        unsure = [
            each
            for each in self.zones
            if each.zone.doors_open
            and not each.skipped
            and each.unsure > UNSURE_SHARE * each.measured
        ]
        return max(unsure, key=lambda each: each.unsure, default=None)


def median_dbm(rounds: list[SurveyRound]) -> NDArray[np.float32]:
    """Return each anchor's median at a spot. An unheard round counts as a very weak one."""
    return np.median(np.nan_to_num([each.rssi for each in rounds], nan=_UNHEARD_DBM), axis=0)


def _count(data: SurveyData, zone: Zone, unsure: int) -> ZoneCoverage:
    stretches = [each for each in data.stretches if each.zone == zone.name and not each.undone]
    measured = sum(each.measured for each in stretches)
    out_of_reach = sum(len(each.spots) for each in stretches) - measured
    skipped = zone.may_be_silent and any(each.skipped for each in stretches)
    missing = 0 if skipped else max(0, zone.quota - measured)
    return ZoneCoverage(zone, measured, unsure, out_of_reach, skipped, missing)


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
