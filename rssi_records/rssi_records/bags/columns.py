"""Read chosen fields of thousands of CDR messages at once, as NumPy columns.

The layout comes from the definition in the bag. One cursor for each message walks through the
fields, and NumPy moves them all together. Single messages are left to `rosbags`, which on 60,000
batches of scans takes 1.5 s where this takes 0.08 s: on a day of 20 packages, 107 s against 6 s.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rosbags.interfaces import Nodetype
from rosbags.interfaces.typing import Typesdict

from rssi_common.readings import MAX_ANCHORS
from rssi_common.settings import MAX_TEXT_CHARACTERS
from rssi_records.bags.messages import MessageBlock, Offsets, values_at
from rssi_records.bags.schemas import typestore

_LITTLE_ENDIAN_CDR = 0x0100
_MAX_NAME_BYTES = 4 * MAX_TEXT_CHARACTERS

Columns = dict[str, Any]


@dataclass(frozen=True)
class StringColumn:
    """A column of strings that repeat."""

    names: list[str]
    index: NDArray[np.intp]

    def __getitem__(self, row: int) -> str:
        return self.names[self.index[row]]


def read_columns(block: MessageBlock, paths: Collection[str]) -> Columns:
    """Return the fields with these paths, such as `header.stamp.sec`, of messages of one type.

    | Field | Column |
    |---|---|
    | a number | an array |
    | a string | a `StringColumn` |
    | a sequence of numbers, of one length in all rows | a matrix |
    | a sequence of strings, the same in all rows | one tuple |
    | a sequence of messages | the row of each item; the items' own fields have a row for each |

    Raises ValueError if any message is malformed, or lacks one of the fields.
    """
    keys = np.flatnonzero(np.bincount(block.channel)).tolist()
    (channel,) = {block.channels[key] for key in keys}
    types = typestore(channel.type, channel.definition).fielddefs
    origin = block.start + 4
    if (origin > block.end).any():
        raise ValueError('a message is empty')
    if (values_at(block.data, block.start, '<u2') != _LITTLE_ENDIAN_CDR).any():
        raise ValueError('not little-endian CDR')
    columns: Columns = dict.fromkeys(paths)
    _Cursors(block.data, types, origin, origin, block.end).message(channel.type, '', columns)
    if any(column is None for column in columns.values()):
        raise ValueError(f'{channel.type} lacks a field')
    return columns


@dataclass
class _Cursors:
    """A place in each of many messages. Each method moves them past what it is named after."""

    data: bytes
    types: Typesdict
    origin: Offsets  # alignment counts from here
    at: Offsets
    end: Offsets

    def message(self, kind: str, prefix: str, columns: Columns) -> None:
        """Fill in those of `columns` that are its fields. The fields after them are not passed."""
        for name, field in self.types[kind][1]:
            if columns and all(column is not None for column in columns.values()):
                return
            self.field(field, prefix + name, columns)

    def field(self, field: Any, path: str, columns: Columns) -> None:
        node, detail = field
        if node == Nodetype.NAME:
            self.message(detail, f'{path}.', columns)
        elif node != Nodetype.BASE:
            count = self.length() if node == Nodetype.SEQUENCE else np.full(len(self.at), detail[1])
            self.sequence(detail[0], count, path, columns)
        elif (dtype := _dtype(field)) is not None:
            start = self.values(dtype.itemsize)
            if path in columns:
                columns[path] = values_at(self.data, start, dtype)
        elif path in columns:
            columns[path] = self.string()
        else:
            self.values(1, self.length())

    def sequence(self, item: Any, count: Offsets, path: str, columns: Columns) -> None:
        width = int(count.max(initial=0))
        dtype = _dtype(item)
        if path in columns and item[0] == Nodetype.BASE:
            if (count != width).any() or width > MAX_ANCHORS:
                raise ValueError(f'{path} varies in length')
            columns[path] = self.strings(width) if dtype is None else self.matrix(dtype, width)
        elif dtype is not None:
            self.values(dtype.itemsize, count)
        elif path in columns:
            columns[path], items = self.items(item, count)
            items.field(item, path, columns)
        elif width:
            self.items(item, count)

    def items(self, item: Any, count: Offsets) -> tuple[Offsets, '_Cursors']:
        """Return the row and a cursor of each item, in their order."""
        self.take(slice(None)).values(1, count)  # refuses a count that cannot be true
        first = np.cumsum(count) - count
        row = np.repeat(np.arange(len(count)), count)
        items = self.take(row)
        rows = np.flatnonzero(count)
        for number in range(count.max(initial=0)):
            rows = rows[count[rows] > number]
            some = self.take(rows)
            items.at[first[rows] + number] = some.at
            some.field(item, '', {})
            self.at[rows] = some.at
        return row, items

    def matrix(self, dtype: np.dtype[Any], width: int) -> NDArray[Any]:
        if not width:
            return np.zeros((len(self.at), 0), dtype)
        start = self.values(dtype.itemsize, width)
        rows = values_at(self.data, start, f'V{dtype.itemsize * width}')
        return np.frombuffer(rows.tobytes(), dtype).reshape(len(rows), width)

    def strings(self, count: int) -> tuple[str, ...]:
        names = tuple(name for _ in range(count) for name in self.string().names)
        if len(names) != count:
            raise ValueError('the strings differ from row to row')
        return names

    def string(self) -> StringColumn:
        length = self.length()
        start = self.values(1, length)
        width = int(length.max(initial=1))
        if width > _MAX_NAME_BYTES + 1:
            raise ValueError('a name is too long')
        texts = np.zeros(len(start), f'S{width}')  # which drops the closing zero
        counts = np.bincount(length)
        for size in np.flatnonzero(counts[1:]) + 1:
            rows = slice(None) if counts[size] == len(length) else length == size
            texts[rows] = values_at(self.data, start[rows], f'S{size}')
        if len(texts) and (texts == texts[0]).all():
            names, index = texts[:1], np.zeros(len(texts), np.intp)
        else:
            names, index = np.unique(texts, return_inverse=True)
        return StringColumn([name.decode() for name in names], index)

    def length(self) -> Offsets:
        return values_at(self.data, self.values(4), '<u4').astype(np.int64)

    def values(self, size: int, count: int | Offsets = 1) -> Offsets:
        """Return where they start. CDR aligns a value to its size, but not an empty sequence."""
        start = self.at
        if size > 1:
            padding = (self.origin - start) & (size - 1)
            start = start + (padding if isinstance(count, int) else padding * (count > 0))
        self.at = start + size * count
        if (self.at > self.end).any():
            raise ValueError('a field runs past the end of its message')
        return start

    def take(self, rows: slice | Offsets) -> '_Cursors':
        return _Cursors(self.data, self.types, self.origin[rows], self.at[rows], self.end[rows])


def _dtype(field: Any) -> np.dtype[Any] | None:
    """Return the type of a number, and None for any other field."""
    if field[0] != Nodetype.BASE or field[1][0] in ('string', 'wstring'):
        return None
    name = field[1][0]
    return np.dtype('u1' if name in ('bool', 'byte', 'char', 'octet') else name).newbyteorder('<')
