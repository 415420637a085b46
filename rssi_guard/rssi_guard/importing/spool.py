"""Single readings, stored on disk and read back as rounds.

Which anchors a file has is known only at its end, and a long table may come in any order. So every
reading goes to disk first.
"""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

# Each sorted part costs a pass over the files, so the parts grow with the input, within limits.
PARTS = 10
MIN_PART_READINGS, MAX_PART_READINGS = 50_000, 300_000
NO_ANCHOR = -1  # stands for a round in which nothing was heard

_KEY = ['point', 'order']
_FIELDS = {
    'point': np.int32,
    'order': np.float64,  # within the point: a time, or the number of a scan
    'span': np.float32,  # how far `order` may advance within one round
    'time_s': np.float64,
    'region': np.int32,
    'anchor': np.int32,
    'dbm': np.float32,
}


class RoundBlock(NamedTuple):
    """Rows of a readings file, by point and then in order."""

    point: NDArray[np.int32]
    time_s: NDArray[np.float64]
    region: NDArray[np.int32]
    rssi: NDArray[np.float32]


class Spool:
    """A store of readings in an empty folder. Add every reading, then read the rounds."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._files, self._count = folder, list[Path](), 0

    def add(self, **fields: ArrayLike) -> None:
        """Add readings. The fields are those of `_FIELDS`, and are broadcast together."""
        arrays = np.broadcast_arrays(*(np.asarray(fields[n], kind) for n, kind in _FIELDS.items()))
        self._files.append(self._folder / f'{len(self._files)}.parquet')
        frame = pl.DataFrame([array.flatten() for array in arrays], list(_FIELDS), orient='col')
        self._count += len(frame)
        frame.write_parquet(self._files[-1], compression='lz4')

    def rounds(self, columns: NDArray[np.intp], width: int) -> Iterator[RoundBlock]:
        """Yield the rounds. `columns` says where each anchor goes, with -1 for nowhere."""
        columns = np.append(columns, -1)  # for NO_ANCHOR
        waiting = pl.read_parquet(self._files[0], n_rows=0, glob=False)
        for part in self._sorted_parts():
            readings = pl.concat([waiting, part])
            column = columns[readings['anchor'].to_numpy()]
            starts = np.array(_round_starts(readings, column) or [0])
            waiting = readings[int(starts[-1]) :]  # the last round may go on in the next part
            if len(starts) > 1:
                yield _to_rounds(readings, column, starts, width)
        edges = np.array([0, len(waiting)])
        yield _to_rounds(waiting, columns[waiting['anchor'].to_numpy()], edges, width)

    def _sorted_parts(self) -> Iterator[pl.DataFrame]:
        """Yield one range of keys at a time. One sort of 6 million readings needs 590 MB."""
        stored, point, order = pl.scan_parquet(self._files, glob=False), *map(pl.col, _KEY)
        size = min(max(self._count // PARTS, MIN_PART_READINGS), MAX_PART_READINGS)
        stride = max(size // 100, 1)
        sample = stored.select(_KEY).gather_every(stride).collect(engine='streaming').sort(_KEY)
        bounds = sample.gather_every(size // stride)[1:].rows()
        beyond = [(point > p) | ((point == p) & (order >= o)) for p, o in bounds]
        for start, end in pairwise([pl.lit(True), *beyond, pl.lit(False)]):
            yield stored.filter(start, ~end).collect().sort(_KEY, maintain_order=True)


def _round_starts(readings: pl.DataFrame, column: NDArray[np.intp]) -> list[int]:
    """Return the first reading of each round.

    A round ends with its point, when its span is over, or when an anchor is heard again.
    """
    starts, heard, current, end = [], set[int](), -1, 0.0
    fields = (readings[name].to_numpy().tolist() for name in ('point', 'order', 'span'))
    for index, (point, order, span, place) in enumerate(zip(*fields, column.tolist(), strict=True)):
        if order > end or point != current or (place in heard and place >= 0):
            starts.append(index)
            heard, current, end = set(), point, order + span
        heard.add(place)
    return starts


def _to_rounds(
    readings: pl.DataFrame, column: NDArray[np.intp], edges: NDArray[np.intp], width: int
) -> RoundBlock:
    """Return the rounds between these edges, each with the time of its last reading."""
    rssi = np.full((len(edges) - 1, width + 1), np.nan, np.float32)  # column -1 is dropped
    row = np.repeat(np.arange(len(rssi)), np.diff(edges))
    rssi[row, column[: edges[-1]]] = readings['dbm'].to_numpy()[: edges[-1]]
    point, time_s, region = (readings[n].to_numpy()[edges[1:] - 1] for n in RoundBlock._fields[:3])
    return RoundBlock(point, time_s, region, rssi[:, :-1])
