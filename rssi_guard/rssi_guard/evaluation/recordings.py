"""The score of a model as an alarm, on recordings that say where the package really was."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from movement_detector.model import Model
from movement_detector.offline import ARM_AFTER_S, detect
from rssi_common.errors import UserError
from rssi_common.readings import INTERIOR, Readings, stream_readings
from rssi_common.scoring import ReportedOnset, Score, Truth, score
from rssi_common.truth_file import read_truths

LABEL_TOLERANCE_S = 2.0  # how late a label may mark an exit


@dataclass(frozen=True)
class AlarmFigures:
    """A model's score. An alarm latches, so a shipment is at risk only until its first one."""

    score: Score
    hours_at_risk: float  # guarded, inside, and not yet in alarm
    unscored: int  # stays inside that ended before the package was armed


@dataclass
class _InsidePeriod:
    """A stay: a period inside the box, with the period outside that follows it."""

    start_s: float
    end_s: float
    exit_s: float | None = None


class _InsidePeriods:
    """The stays of a recording. A new one begins, armed again, when a package comes back in."""

    def __init__(self) -> None:
        self.all: list[_InsidePeriod] = []
        self._current: dict[int, int] = {}  # by point

    def split(self, block: Readings) -> Readings:
        """Return a block with its stays as points, and without rows from before the first."""
        interior = block.regions.index(INTERIOR) if INTERIOR in block.regions else -2
        stay = np.empty(len(block.point), np.int32)
        for point, rows in enumerate(block.by_point()):
            if len(rows):
                stay[rows] = self._assign(point, block.time_s[rows], block.region[rows], interior)
        names = tuple(map(str, range(len(self.all))))
        return replace(block, points=names, point=stay).rows(stay >= 0)

    def _assign(
        self, point: int, time_s: NDArray[np.float64], region: NDArray[np.int32], interior: int
    ) -> NDArray[np.int32]:
        """Return each row's stay. A label holds until the next one."""
        stays = np.empty(len(region), np.int32)
        starts = np.flatnonzero(np.diff(region, prepend=-3))
        for start, end in zip(starts, [*starts[1:], len(region)], strict=True):
            number = self._current.get(point, -1)
            inside = number >= 0 and self.all[number].exit_s is None
            if region[start] == interior and not inside:
                number = self._current[point] = len(self.all)
                self.all.append(_InsidePeriod(float(time_s[start]), math.nan))
            elif inside and region[start] not in (interior, -1):
                self.all[number].exit_s = float(time_s[start])
            if number >= 0:
                self.all[number].end_s = float(time_s[end - 1])
            stays[start:end] = number
        return stays

    def truths(self) -> list[Truth]:
        """Return the stays that lasted until arming, with times from their starts."""
        found = []
        for number, stay in enumerate(self.all):
            truth = Truth(str(number), 'stays inside', stay.end_s - stay.start_s)
            if stay.exit_s is not None:
                exit_s = stay.exit_s - stay.start_s
                truth = Truth(
                    truth.point, 'exit', truth.seconds, exit_s, exit_s - LABEL_TOLERANCE_S
                )
            if (truth.seconds if truth.theft_s is None else truth.theft_s) > ARM_AFTER_S:
                found.append(truth)
        return found


def score_labelled(model: Model, path: Path) -> AlarmFigures:
    """Take the truth from the recording's own region column."""
    stays = _InsidePeriods()
    blocks = map(stays.split, stream_readings(path, model.anchors, timed=True, labelled=True))
    onsets = [
        ReportedOnset(onset.point, onset.time_s - stays.all[int(onset.point)].start_s, onset.level)
        for onset in onsets_of(model, (block for block in blocks if len(block.point)))
    ]
    if not (truths := stays.truths()):
        raise UserError(
            f'{path}: no point is in the region {INTERIOR!r} for over {ARM_AFTER_S:g} s, so '
            'nothing was guarded; with --model, the file is a recorded trip and not a survey'
        )
    return _figures(truths, onsets, len(stays.all) - len(truths))


def score_with_truth(model: Model, path: Path, truth_path: Path) -> AlarmFigures:
    """Take the truth from the episodes.csv that `simulate` writes."""
    truths, points = read_truths(truth_path), set[str]()

    def blocks() -> Iterator[Readings]:
        for block in stream_readings(path, model.anchors, timed=True):
            points.update(block.points[len(points) :])
            yield block

    onsets = onsets_of(model, blocks())
    if unmatched := points ^ {truth.point for truth in truths}:
        raise UserError(
            f'{truth_path}: the point {min(unmatched)!r} is not both here and in {path}'
        )
    return _figures(truths, onsets, 0)


def onsets_of(model: Model, blocks: Iterable[Readings]) -> list[ReportedOnset]:
    """Return what `rssi-guard detect` prints, for the scorer."""
    return [
        ReportedOnset(found.point, found.time_s, found.level) for found in detect(model, blocks)
    ]


def _figures(
    truths: Sequence[Truth], onsets: Sequence[ReportedOnset], unscored: int
) -> AlarmFigures:
    alarm_s: dict[str, float] = defaultdict(lambda: math.inf)
    for onset in onsets:
        if onset.level == 'alarm':
            alarm_s[onset.point] = min(alarm_s[onset.point], onset.time_s)
    ends = (min(alarm_s[truth.point], truth.theft_s or truth.seconds) for truth in truths)
    seconds = sum(max(end_s - ARM_AFTER_S, 0) for end_s in ends)
    return AlarmFigures(score(truths, onsets), seconds / 3600, unscored)
