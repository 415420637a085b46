"""Play recorded points through a fleet, all at once and in real time."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rssi_common.boards import ROUND_S
from rssi_common.errors import UserError
from rssi_common.readings import Readings
from rssi_sim.fleet import Fleet

SLOT_S = 0.02  # the least time between sends
MAX_ROUNDS_PER_S = 40


class Unplayable(UserError):
    """Its message lacks the name of the file."""


@dataclass(frozen=True)
class Track:
    """The rows of one point, which one tag plays."""

    point: str
    time_s: NDArray[np.float64]
    rssi: NDArray[np.float32]

    @property
    def seconds(self) -> float:
        return float(self.time_s[-1] - self.time_s[0])

    @property
    def mode(self) -> str:
        """The slowest kind of tag that keeps up with it, so that the timeouts suit it."""
        usual_s = np.quantile(np.diff(self.time_s), 0.25) if self.seconds else 0
        return [m for m, round_s in ROUND_S.items() if m == 'beacon' or round_s < 1.1 * usual_s][-1]


def collect_tracks(blocks: Iterable[Readings], points: Collection[str], most: int) -> list[Track]:
    """Return the named points, or all of them. Other rows are not kept."""
    parts = defaultdict(list)
    for block in blocks:
        for point, rows in zip(block.points, block.by_point(), strict=True):
            if len(rows) and (point in points or not points):
                parts[point].append((block.time_s[rows], block.rssi[rows]))
        if len(parts) > most:
            raise Unplayable(f'has more points than there are tags ({most}). Choose with --point')
    for point in points:
        if point not in parts:
            raise Unplayable(f'has no point "{point}"')
    tracks = [
        Track(point, *(np.concatenate(column) for column in zip(*pieces, strict=True)))
        for point, pieces in parts.items()
    ]
    for track in tracks:
        if len(track.time_s) > MAX_ROUNDS_PER_S * (track.seconds + 1):
            raise Unplayable(f'point "{track.point}" has over {MAX_ROUNDS_PER_S} rows a second')
    return tracks


def play(fleet: Fleet, tracks: Sequence[Track], start_s: float) -> Iterator[float]:
    """Send the nth track on the nth tag, from `start_s` on `time.monotonic`.

    Yields the seconds played, several times a second, and also while nothing is sent.
    """
    offsets = [track.time_s - track.time_s[0] for track in tracks]
    sent = [0] * len(tracks)
    while waiting := [tag for tag, count in enumerate(sent) if count < len(offsets[tag])]:
        due_s = start_s + min(offsets[tag][sent[tag]] for tag in waiting)
        time.sleep(np.clip(due_s - time.monotonic(), SLOT_S, 0.2))
        played_s = time.monotonic() - start_s
        rssi = np.full((len(fleet.tags), len(fleet.anchors)), np.nan)
        ended_s = np.zeros(len(fleet.tags))
        for tag in waiting:
            if (offset := offsets[tag][sent[tag]]) <= played_s:
                rssi[tag], ended_s[tag] = tracks[tag].rssi[sent[tag]], start_s + offset
                sent[tag] += 1
        fleet.send(rssi, at=ended_s)
        yield played_s
