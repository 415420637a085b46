"""Tracks from a readings file with times and regions. Each point is one trip of one package."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from rssi_common.readings import INTERIOR, stream_readings
from rssi_guard.trips.tracks import (
    BEFORE_LEAVING_S,
    SETTLING_S,
    SILENCE_S,
    Period,
    RoundStore,
    TagRecording,
    without,
)

_UNKNOWN, _INSIDE, _OUTSIDE = range(3)


def tracks_of_file(path: Path, store: RoundStore) -> list[TagRecording]:
    """Put a file's rounds in the store. A row with no region is neither inside nor outside."""
    changes: dict[str, list[tuple[float, int]]] = defaultdict(list)
    end_s: dict[str, float] = {}
    for block in stream_readings(path, store.anchors, timed=True, labelled=True):
        sides = [_INSIDE if name == INTERIOR else _OUTSIDE for name in block.regions]
        side = np.array([*sides, _UNKNOWN])[block.region]
        for point, rows in zip(block.points, block.by_point(), strict=True):
            if len(rows):
                store.add((path, point), block.time_s[rows], block.rssi[rows])
                known = changes[point]
                new = rows[np.diff(side[rows], prepend=known[-1][1] if known else -1) != 0]
                known += zip(block.time_s[new].tolist(), side[new].tolist(), strict=True)
                end_s[point] = float(block.time_s[rows[-1]])
    return [
        _track(path, point, changes[point], end_s[point], store.newest_s((path, point)))
        for point in changes
    ]


def _track(
    path: Path, point: str, changes: list[tuple[float, int]], end_s: float, heard_s: float
) -> TagRecording:
    starts = [time_s for time_s, _ in changes]
    periods: dict[int, list[Period]] = defaultdict(list)
    for (start_s, side), until_s in zip(changes, [*starts[1:], end_s], strict=True):
        periods[side].append(Period(start_s, until_s))
    doubtful = [Period(starts[0], starts[0] + SETTLING_S)]
    doubtful += [Period(a - BEFORE_LEAVING_S, b + SETTLING_S) for a, b in periods[_OUTSIDE]]
    if end_s - heard_s >= SILENCE_S:  # as when it is shielded for good
        doubtful.append(Period(heard_s - BEFORE_LEAVING_S, end_s))
    entered_s = periods[_INSIDE][0].start_s if periods[_INSIDE] else np.inf
    exits = [period for period in periods[_OUTSIDE] if period.start_s > entered_s + SETTLING_S]
    inside = without(periods[_INSIDE], doubtful)
    return TagRecording(point, (path, point), Period(starts[0], end_s), inside, exits)
