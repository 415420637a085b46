"""Single readings, kept on disk and handed back as rounds.

Which anchors a file has is known only at its end, and a long table may come in any order. So every
reading goes to disk first, and is sorted there a part at a time.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

PART_READINGS = 200_000
NO_ANCHOR = -1  # stands for a round in which nothing was heard

_READING = np.dtype(
    [
        ('point', np.int32),
        ('order', np.float64),  # within the point: a time, or the number of a scan
        ('span', np.float32),  # how far `order` may advance within one round
        ('time_s', np.float64),
        ('region', np.int32),
        ('anchor', np.int32),
        ('dbm', np.float32),
    ]
)
_Records = NDArray[np.void]


class Rounds(NamedTuple):
    """Rows of a readings file, by point and then in order."""

    point: NDArray[np.int32]
    time_s: NDArray[np.float64]
    region: NDArray[np.int32]
    rssi: NDArray[np.float32]


class Spool:
    """Add every reading, then take the rounds once. It needs an empty folder."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._file = folder, folder / 'all'
        self._file.touch()
        self._stride = max(PART_READINGS // 200, 1)
        self._marks: list[NDArray[np.complex128]] = []  # the keys of every `_stride`th reading
        self._count = 0

    def add(self, **fields: ArrayLike) -> None:
        """Add readings. The fields are those of `_READING`, and are broadcast together."""
        records: _Records = np.empty(np.broadcast(*fields.values()).shape, _READING)
        for name in _READING.names or ():
            records[name] = fields[name]
        records = records.ravel()
        self._marks.append(_key(records[-self._count % self._stride :: self._stride]))
        self._count += len(records)
        _append(self._file, records)

    def rounds(self, columns: NDArray[np.intp], width: int) -> Iterator[Rounds]:
        """Yield the rounds. `columns` says where each anchor goes, with -1 for nowhere."""
        columns = np.append(columns, -1)  # for NO_ANCHOR
        waiting = np.empty(0, _READING)
        for part in self._sorted_parts():
            records = np.concatenate([waiting, part])
            column = columns[records['anchor']]
            starts = _round_starts(records, column)
            waiting = records[starts[-1] :]  # the last round may go on in the next part
            if len(starts) > 1:
                yield _widen(records, column, starts, width)
        yield _widen(waiting, columns[waiting['anchor']], np.array([0, len(waiting)]), width)

    def _sorted_parts(self) -> Iterator[_Records]:
        every = PART_READINGS // self._stride
        bounds = np.sort(np.concatenate(self._marks))[every::every]
        with open(self._file, 'rb') as file:
            while len(records := np.fromfile(file, _READING, PART_READINGS)):
                part = np.searchsorted(bounds, _key(records))
                order = np.argsort(part, kind='stable')
                numbers, firsts = np.unique(part[order], return_index=True)
                for number, some in zip(numbers, np.split(records[order], firsts[1:]), strict=True):
                    _append(self._folder / f'{number:09}.part', some)
        self._file.unlink()
        for path in sorted(self._folder.glob('*.part')):
            records = np.fromfile(path, _READING)
            path.unlink()
            yield records[np.argsort(_key(records), kind='stable')]


def _key(records: _Records) -> NDArray[np.complex128]:
    """NumPy orders complex numbers by their real part first, and does so quickly."""
    return records['point'] + 1j * records['order']


def _append(path: Path, records: _Records) -> None:
    with open(path, 'ab') as file:
        file.write(records.tobytes())


def _round_starts(records: _Records, column: NDArray[np.intp]) -> NDArray[np.intp]:
    """A round ends with its point, when its span is over, or when an anchor is heard again."""
    starts, heard, current, end = [], set[int](), -1, 0.0
    fields = (records[name].tolist() for name in ('point', 'order', 'span'))
    for index, (point, order, span, place) in enumerate(zip(*fields, column.tolist(), strict=True)):
        if order > end or point != current or (place in heard and place >= 0):
            starts.append(index)
            heard, current, end = set(), point, order + span
        heard.add(place)
    return np.array(starts)


def _widen(
    records: _Records, column: NDArray[np.intp], edges: NDArray[np.intp], width: int
) -> Rounds:
    """Return the rounds between these edges, each with the time of its last reading."""
    rssi = np.full((len(edges) - 1, width + 1), np.nan, np.float32)  # column -1 is dropped
    row = np.repeat(np.arange(len(rssi)), np.diff(edges))
    rssi[row, column[: edges[-1]]] = records['dbm'][: edges[-1]]
    last = records[edges[1:] - 1]
    return Rounds(last['point'], last['time_s'], last['region'], rssi[:, :-1])
