"""Read a wide table, with a column for each anchor, or a long one, with a row for each reading."""

from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rssi_common.tables.cells import Names, read_dbm
from rssi_common.tables.columns import NOT_AN_ANCHOR, find_anchors, given
from rssi_common.tables.table import Block, Table
from rssi_common.tables.times import MAX_SECONDS, Times
from rssi_guard.importing import headers
from rssi_guard.importing.headers import first_column
from rssi_guard.importing.intake import Intake, Source

# A round spans a little less than the time between an anchor's readings, which jitters.
SPAN_OF_PERIOD = 0.95

_Indices = NDArray[np.int32]


class _Pairs:
    """Numbers the pairs of names in two optional columns, across blocks."""

    def __init__(self, columns: tuple[int | None, int | None], new: Callable[[str, str], int]):
        self._columns, self._new = columns, new
        self._names, self._numbers = Names(), dict[tuple[int, int], int]()

    def read(self, block: Block) -> _Indices:
        """Return a number for each row. The first column that the table has may not be empty."""
        absent = np.full(len(block.lines), -1, np.int32)
        both = [absent if c is None else self._names.read(block, c) for c in self._columns]
        for column in given(*self._columns)[:1]:
            block.refuse(column, (both[0] < 0) & (both[1] < 0), 'needs a name')
        keys = (both[0].astype(np.int64) << 32) + both[1]
        _, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
        pairs = [(int(both[0][row]), int(both[1][row])) for row in firsts]
        names = (*self._names.seen, '')
        for index in np.argsort(firsts):
            if (pair := pairs[index]) not in self._numbers:
                self._numbers[pair] = self._new(names[pair[0]], names[pair[1]])
        return np.array([self._numbers[pair] for pair in pairs], np.int32)[inverse]


class TableReader:
    """One pass over a table."""

    def __init__(self, source: Source, intake: Intake, table: Table) -> None:
        self._source, self._intake, self._table = source, intake, table
        self._time, self._round, self._region, point, tag = (
            first_column(table, keys)
            for keys in (headers.TIME, headers.ROUND, headers.REGION, headers.POINT, headers.TAG)
        )
        self._texts = given(self._region, point, tag)
        self._named_points = point is not None
        self._points = _Pairs(
            (point, tag), lambda *names: intake.new_point(source, ' '.join(filter(None, names)))
        )
        self._times = Times(1000 if self._in_milliseconds() else 1)

    def read(self) -> None:
        """Add the table's readings to the intake."""
        (self._read_long if headers.is_long(self._table.keys) else self._read_wide)()

    def _read_wide(self) -> None:
        table, intake = self._table, self._intake
        columns = find_anchors(table, [self._time, self._round, *self._texts])
        anchor = [intake.transmitters.index(table.names[column]) for column in columns]
        points_before = len(intake.points)
        for block in table.blocks(self._texts, given(self._time, *columns)):
            dbm = read_dbm(block, columns, NOT_AN_ANCHOR)
            shared = {name: values[:, None] for name, values in self._shared(block).items()}
            intake.spool.add(**shared, order=block.lines[:, None], span=0, anchor=anchor, dbm=dbm)
        if self._time is None and self._region is not None and not self._named_points:
            intake.row_by_row += range(points_before, len(intake.points))  # as in the paper

    def _read_long(self) -> None:
        table, intake = self._table, self._intake
        names = first_column(table, headers.ANCHOR), first_column(table, headers.ADDRESS)
        rssi = given(first_column(table, headers.RSSI))
        anchors, rounds = _Pairs(names, intake.transmitters.index), Names()
        span: float | None = None
        texts = [*self._texts, *given(*names, self._round)]
        for block in table.blocks(texts, given(self._time, *rssi)):
            shared, anchor = self._shared(block), anchors.read(block)
            if self._round is not None:
                order, span = rounds.read(block, self._round).astype(float), 0
            elif self._time is not None:
                order = shared['time_s']
                block.refuse(self._time, np.isnan(order), 'needs a time')
                if span is None:
                    period = self._source.round_s or _period(shared['point'], order, anchor)
                    span = SPAN_OF_PERIOD * period
            else:
                order, span = block.lines.astype(float), np.inf
            dbm = read_dbm(block, rssi)[:, 0]
            intake.spool.add(**shared, order=order, span=span, anchor=anchor, dbm=dbm)

    def _shared(self, block: Block) -> dict[str, NDArray[np.number]]:
        """Return what both shapes of table say of each row."""
        regions, count = self._intake.regions, len(block.lines)
        time_s, region = np.full(count, np.nan), np.full(count, -1, np.int32)
        if self._time is not None:
            time_s = self._times.read(block, self._time)
        if self._region is not None:
            region = regions.read(block, self._region)
        if (region < 0).any():
            region = np.where(region < 0, regions.index(self._source.region), region)
        return {'point': self._points.read(block), 'time_s': time_s, 'region': region}

    def _in_milliseconds(self) -> bool:
        """By the column's name, or because only Unix time in milliseconds is that large."""
        if self._time is None:
            return False
        large = self._table.sample[self._time].cast(pl.Float64, strict=False) > MAX_SECONDS
        return self._table.keys[self._time] in headers.MILLISECONDS or large.any()


def _period(point: NDArray[np.number], time_s: NDArray[np.number], anchor: _Indices) -> float:
    """Return the usual time between an anchor's readings; 0 if a round's readings share a time."""
    rows = pl.DataFrame({'point': point, 'time_s': time_s, 'anchor': anchor}).sort('time_s')
    if rows.select('point', 'time_s').is_duplicated().sum() > 0.8 * len(rows):
        return 0.0
    steps = rows.select(pl.col('time_s').diff().over('point', 'anchor')).drop_nulls()
    return float(np.median(steps)) if len(steps) else np.inf
