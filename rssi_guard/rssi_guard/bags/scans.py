"""Decode a block of RssiScanArray messages at once.

A day of 20 tags is 8.6 million scans, which rclpy would take minutes to turn into objects. Here
one cursor for each message walks through the fields, and NumPy moves them all together.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rssi_common.readings import MAX_ANCHORS
from rssi_common.settings import MAX_TEXT_CHARACTERS
from rssi_guard.bags.blocks import Block, Offsets, values_at

_LITTLE_ENDIAN_CDR = 0x0100
_MAX_STEADY_S = 1e10
_MAX_NAME_BYTES = 4 * MAX_TEXT_CHARACTERS


@dataclass(frozen=True)
class Names:
    """A column of strings that repeat."""

    names: list[str]
    index: NDArray[np.intp]

    def __getitem__(self, row: int) -> str:
        return self.names[self.index[row]]


@dataclass(frozen=True)
class Scans:
    """B batches of one run of the driver, and the N rounds in them, in the order of the bag."""

    anchors: tuple[str, ...]
    run: str
    start: Offsets  # [B] of each message in its block
    stamp_s: NDArray[np.float64]  # [B] UTC
    steady_s: NDArray[np.float64]  # [B]
    sequence: Offsets  # [B]
    batch: Offsets  # [N] index into the batches
    tag: Names  # [N]
    round_steady_s: NDArray[np.float64]  # [N]
    rssi: NDArray[np.float32]  # [N, A] dBm; NaN unless heard


class Cursors:
    """A place in each of many CDR messages. Raises ValueError if one is malformed."""

    def __init__(self, data: bytes, origin: Offsets, at: Offsets, end: Offsets) -> None:
        self._data = data
        self._origin = origin  # alignment counts from here
        self._end = end
        self.at = at

    @classmethod
    def into(cls, block: Block) -> 'Cursors':
        """Return cursors at the first field of each message."""
        cursors = cls(block.data, block.start, block.start, block.end)
        if (cursors.number('<u4') & 0xFFFF != _LITTLE_ENDIAN_CDR).any():
            raise ValueError('not little-endian CDR')
        return cls(block.data, cursors.at, cursors.at, block.end)

    def take(self, rows: NDArray[Any]) -> 'Cursors':
        return Cursors(self._data, self._origin[rows], self.at[rows], self._end[rows])

    def skip(self, size: int, count: int | Offsets = 1) -> Offsets:
        """Pass `count` values of this size, and return where they start."""
        start: Offsets = self.at + ((self._origin - self.at) & (size - 1))
        self.at = start + size * count
        if (self.at > self._end).any():
            raise ValueError('a field runs past the end of its message')
        return start

    def read(self, dtype: str, count: int) -> NDArray[Any]:
        """Return [cursors, count] values."""
        size = np.dtype(dtype).itemsize
        rows = values_at(self._data, self.skip(size, count), f'V{size * count}')
        return np.frombuffer(rows.tobytes(), dtype).reshape(len(rows), count)

    def number(self, dtype: str) -> NDArray[Any]:
        return values_at(self._data, self.skip(np.dtype(dtype).itemsize), dtype)

    def length(self) -> Offsets:
        return self.number('<u4').astype(np.int64)

    def skip_sequence(self, size: int = 1) -> None:
        """Pass a string, or a sequence of numbers of at most 4 bytes."""
        self.skip(size, self.length())

    def text(self) -> Names:
        length = self.length()
        start = self.skip(1, length)
        width = int(length.max(initial=1))
        if width > _MAX_NAME_BYTES + 1:
            raise ValueError('a name is too long')
        texts = np.zeros(len(start), f'S{width}')  # which drops the closing zero
        for size in np.flatnonzero(np.bincount(length)[1:]) + 1:
            rows = length == size
            texts[rows] = values_at(self._data, start[rows], f'S{size}')
        if len(texts) and (texts == texts[0]).all():
            names, index = texts[:1], np.zeros(len(texts), np.intp)
        else:
            names, index = np.unique(texts, return_inverse=True)
        return Names([name.decode() for name in names], index)

    def header(self) -> NDArray[np.float64]:
        """Pass a std_msgs/Header, and return its stamp in seconds."""
        stamp_s = self.number('<i4') + self.number('<u4') * 1e-9
        self.skip_sequence()
        return stamp_s


def decode_scans(block: Block) -> tuple[list[Scans], int]:
    """Return a block's scans, in parts of one run each, and how many were malformed."""
    if not block:
        return [], 0
    try:
        return [_decode(block)], 0
    except ValueError:
        if len(block) == 1:
            return [], 1
    half = len(block) // 2
    (front, bad), (back, more) = decode_scans(block[:half]), decode_scans(block[half:])
    return front + back, bad + more


def _decode(block: Block) -> Scans:
    cursors = Cursors.into(block)
    stamp_s = cursors.header()
    run, sequence, steady_s = _constant(cursors), cursors.number('<i8'), cursors.number('<f8')
    anchors = _anchors(cursors)
    cursors.skip_sequence(4)  # heartbeat_age_s
    _items(cursors, _skip_notice)
    batch, rounds = _items(cursors, _skip_scan)
    tag, round_steady_s = rounds.text(), rounds.number('<f8')
    rounds.skip_sequence()  # status
    if (rounds.length() != len(anchors)).any():
        raise ValueError('a scan does not have one value for each anchor')
    if not (abs(np.append(steady_s, round_steady_s)) < _MAX_STEADY_S).all():
        raise ValueError('a time is out of range')
    rssi = rounds.read('<f4', len(anchors))
    return Scans(
        anchors, run, block.start, stamp_s, steady_s, sequence, batch, tag, round_steady_s, rssi
    )


def _anchors(cursors: Cursors) -> tuple[str, ...]:
    count = cursors.length()
    if (count != count[0]).any() or count[0] > MAX_ANCHORS:
        raise ValueError('the anchors change')
    return tuple(_constant(cursors) for _ in range(count[0]))


def _constant(cursors: Cursors) -> str:
    (name,) = cursors.text().names  # or ValueError, on which the block is decoded in halves
    return name


def _items(cursors: Cursors, skip_item: Callable[[Cursors], None]) -> tuple[Offsets, Cursors]:
    """Pass a sequence of messages. Returns the row and a cursor of each item, in their order."""
    count = cursors.length()
    cursors.take(np.arange(len(count))).skip(4, count)  # refuses a count that cannot be true
    first = np.cumsum(count) - count
    row = np.repeat(np.arange(len(count)), count)
    items = cursors.take(row)
    rows = np.flatnonzero(count)
    for number in range(count.max()):
        rows = rows[count[rows] > number]
        some = cursors.take(rows)
        items.at[first[rows] + number] = some.at
        skip_item(some)
        cursors.at[rows] = some.at
    return row, items


def _skip_notice(cursors: Cursors) -> None:
    for _ in ('cause.name', 'cause.subject', 'tag', 'detail'):
        cursors.skip_sequence()


def _skip_scan(cursors: Cursors) -> None:
    cursors.skip_sequence()  # tag
    cursors.skip(8)  # steady_s
    cursors.skip_sequence()  # status
    cursors.skip_sequence(4)  # rssi_dbm
    cursors.skip(1, 6)  # battery_v, seal_broken and backlog
