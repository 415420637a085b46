"""A survey, checked and arranged for training."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from movement_detector.inference.mlp import Floats
from movement_detector.inference.points import cut_windows, usable_rows
from movement_detector.model import MAX_REGIONS
from rssi_common.errors import UserError
from rssi_common.readings import INTERIOR, Readings

USUAL_ROUND_S = 0.2  # of our tags; assumed for a survey without times
FEW_POINTS = 50  # on either side; the figures of a smaller survey cannot be relied on


class SurveyError(UserError):
    """A survey that cannot be learnt from. The caller is_inlier its file, and adds the name."""


@dataclass(frozen=True)
class Survey:
    """The usable, labelled rounds. A point that passes through regions is one point in each."""

    anchors: tuple[str, ...]
    regions: tuple[str, ...]  # the interior first, and the rest by name
    round_s: float
    rssi: Floats  # [N, A], by point and then by time
    point: NDArray[np.intp]  # [N]
    region: NDArray[np.intp]  # [P]

    @classmethod
    def of(cls, readings: Readings) -> 'Survey':
        """Check and arrange labelled readings."""
        rows = usable_rows(readings)
        rows = rows[readings.region[rows] >= 0]
        names = {readings.regions[index] for index in np.unique(readings.region[rows])}
        _check_regions(names)
        regions = (INTERIOR, *sorted(names - {INTERIOR}))
        order = np.array([regions.index(n) if n in names else -1 for n in readings.regions])
        region = order[readings.region[rows]]
        first = np.r_[True, (np.diff(readings.point[rows]) != 0) | (np.diff(region) != 0)]
        steps = np.diff(readings.time_s[rows])[~first[1:]]
        steps = steps[steps > 0]
        round_s = np.clip(np.median(steps), 0.001, 60).round(3) if len(steps) else USUAL_ROUND_S
        point = first.cumsum() - 1
        return cls(
            readings.anchors, regions, float(round_s), readings.rssi[rows], point, region[first]
        )

    def windows(self, window: int) -> tuple[Floats, NDArray[np.intp]]:
        """Return windows [N, W, A] and their points. Only a point's sole window may be short."""
        cut = cut_windows(self.rssi, self.point, window)
        kept = (cut.age == 0) | ~np.isnan(cut.rssi[:, 0]).all(axis=1)
        return cut.rssi[kept], cut.point[kept]


def _check_regions(names: set[str]) -> None:
    found = ', '.join(map(repr, sorted(names)[:8])) or 'none'
    if INTERIOR not in names:
        raise SurveyError(
            f'no row with a reading has the region {INTERIOR!r}, which is the guarded one '
            f'(regions found: {found})'
        )
    if len(names) < 2:
        raise SurveyError(f'every reading is from {INTERIOR!r}; survey around the vehicle too')
    if len(names) > MAX_REGIONS:
        raise SurveyError(
            f'the region column has {len(names):,} names, such as {found}; '
            f'at most {MAX_REGIONS} are possible'
        )
