"""Tracks, which are the labelled parts of trips, and the temporary file that holds their rounds."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from movement_detector.settings import DetectorSettings
from movement_detector.training.recorded import Rounds
from rssi_common.errors import UserError

MAX_ROUNDS = 36_000_000  # 2,000 hours at five rounds a second
SILENCE_S = DetectorSettings().silence_alarm_s
SETTLING_S = 15.0  # a package that has just come in is not labelled yet
BEFORE_LEAVING_S = 60.0  # nor is one that will leave this soon: it may be wrapped, or on its way


class Period(NamedTuple):
    """A time from one moment up to another."""

    start_s: float
    end_s: float


@dataclass
class TagRecording:
    """One package on one trip, and what is known of its place. All other times are unknown."""

    trip: str  # tracks of one trip share their docks and load, so they are held out together
    stream: Hashable  # the key of its rounds in the `RoundStore`
    period: Period
    inside: list[Period] = field(default_factory=list)
    outside: list[Period] = field(default_factory=list)  # each starts with an exit
    delivered_s: float | None = None  # it had left by then, but only its readings say when


class RoundStore:
    """The rounds of many tags in a file, so that memory need hold only one track."""

    def __init__(self, file: IO[bytes], anchors: tuple[str, ...]) -> None:
        self.anchors = anchors
        self._file, self._count = file, 0
        self._row = np.dtype([('time_s', np.float64), ('rssi', np.float16, (len(anchors),))])
        self._chunks: dict[Hashable, list[tuple[Period, int, int]]] = defaultdict(list)

    def newest_s(self, stream: Hashable) -> float:
        """Return the time of a stream's last round."""
        chunks = self._chunks[stream]
        return chunks[-1][0].end_s if chunks else -np.inf

    def add(self, stream: Hashable, time_s: NDArray[np.float64], rssi: NDArray[np.float32]) -> None:
        """Append the rounds that heard something and are later than all before them."""
        heard = ~np.isnan(rssi).all(axis=1)
        time_s, rssi = time_s[heard], rssi[heard]
        later = time_s > np.maximum.accumulate(np.append(self.newest_s(stream), time_s[:-1]))
        rows = np.empty(np.count_nonzero(later), self._row)
        if not len(rows):
            return
        if self._count + len(rows) > MAX_ROUNDS:
            raise UserError(
                f'the trips hold over {MAX_ROUNDS:,} rounds, which is 2,000 hours of one tag. '
                'Give fewer or shorter ones'
            )
        rows['time_s'], rows['rssi'] = time_s[later], rssi[later]
        self._file.seek(self._count * self._row.itemsize)
        self._file.write(rows.tobytes())
        period = Period(*rows['time_s'][[0, -1]].tolist())
        self._chunks[stream].append((period, self._count, len(rows)))
        self._count += len(rows)

    def read(self, track: TagRecording) -> Rounds:
        """Return the rounds of a track."""
        start_s, end_s = track.period
        content = bytearray()
        for period, first, count in self._chunks[track.stream]:
            if period.end_s >= start_s and period.start_s <= end_s:
                self._file.seek(first * self._row.itemsize)
                content += self._file.read(count * self._row.itemsize)
        rows = np.frombuffer(content, self._row)
        rows = rows[(rows['time_s'] >= start_s) & (rows['time_s'] <= end_s)]
        return Rounds(rows['time_s'].copy(), rows['rssi'].astype(np.float32))


def within(rounds: Rounds, periods: Iterable[Period]) -> NDArray[np.bool_]:
    """Return which rounds fall in any of these periods."""
    found = np.zeros(len(rounds.time_s), bool)
    for period in periods:
        found[slice(*np.searchsorted(rounds.time_s, period))] = True
    return found


def without(periods: Iterable[Period], excluded: Iterable[Period]) -> list[Period]:
    """Return the parts of the periods that lie in none of the excluded ones."""
    left = [period for period in periods if period.start_s < period.end_s]
    for from_s, until_s in excluded:
        parts = (
            (Period(start_s, min(end_s, from_s)), Period(max(start_s, until_s), end_s))
            for start_s, end_s in left
        )
        left = [part for pair in parts for part in pair if part.start_s < part.end_s]
    return left
