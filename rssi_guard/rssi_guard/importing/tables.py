"""A reader for wide tables (a column for each anchor) and long ones (a row for each reading)."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rssi_common.readings import MAX_ANCHORS, NOT_AN_ANCHOR, read_dbm
from rssi_common.tables.cells import Column, NameIndex
from rssi_common.tables.columns import find_anchors, other_columns
from rssi_common.tables.table import Table
from rssi_common.tables.times import MAX_SECONDS, TimeParser
from rssi_common.words import counted
from rssi_guard.importing import headers
from rssi_guard.importing.state import ImportState, InputFile

# A round spans a little less than the time between an anchor's readings, which jitters.
SPAN_OF_PERIOD = 0.95
_IF_UNHEARD = '; if this number means "not heard", give it with --unheard'

_Indices = NDArray[np.int32]
_Fields = dict[str, NDArray[np.number]]


class _PairIndex:
    """A numbering of the pairs of names in two optional columns, across blocks."""

    def __init__(self, columns: tuple[int | None, int | None], new: Callable[[str, str], int]):
        self._columns, self._new = columns, new
        self._names, self._numbers = NameIndex(), dict[tuple[int, int], int]()

    def read(self, block: list[Column]) -> _Indices:
        """Return a number for each row. A row needs a name if the table has either column."""
        absent = np.full(len(block[0].lines), -1, np.int32)
        both = [absent if c is None else self._names.read(block[c]) for c in self._columns]
        for column in self._columns:
            if column is not None:
                block[column].refuse((both[0] < 0) & (both[1] < 0), 'needs a name')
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

    def __init__(self, source: InputFile, state: ImportState, table: Table) -> None:
        self._source, self._state, self._table = source, state, table
        self._round, self._region, self._point, self._tag = (
            table.find(*keys)
            for keys in (headers.ROUND, headers.REGION, headers.POINT, headers.TAG)
        )
        self._used = [self._round, self._region, self._point, self._tag]
        self._time, self._day = headers.time_columns(table, self._used)
        self._used += [self._time, self._day]

    def read(self) -> None:
        """Add the table's readings to the import."""
        (self._read_long if headers.is_long(self._table.keys) else self._read_wide)()

    def _read_wide(self) -> None:
        table, state = self._table, self._state
        found = {
            c: state.transmitters.index(table.names[c]) for c in find_anchors(table, self._used)
        }
        chosen = {c: anchor for c, anchor in found.items() if state.options.wants(table.names[c])}
        if not 0 < len(chosen) <= MAX_ANCHORS:
            names = ', '.join(repr(table.names[column]) for column in list(found)[:20])
            raise table.error(
                f'found {len(found)} anchor columns with RSSI in dBm ({names}); '
                f'choose 1 to {MAX_ANCHORS} of them with --anchors'
            )
        for block, fields in self._blocks():
            columns = [block[column] for column in chosen]
            state.spool.add(
                **{name: values[:, None] for name, values in fields.items()},
                order=block[0].lines[:, None],
                span=0,
                anchor=list(chosen.values()),
                dbm=read_dbm(columns, _IF_UNHEARD + NOT_AN_ANCHOR, state.options.unheard),
            )
        if self._time is None and self._region is not None and self._point is None:
            state.row_by_row += range(self._source.first_point, len(state.points))  # as the paper

    def _read_long(self) -> None:
        table, state = self._table, self._state
        names = table.find(*headers.ANCHOR), table.find(*headers.ADDRESS)
        rssi = table.find(*headers.RSSI) or 0
        if unused := other_columns(table, [*self._used, *names, rssi]).values():
            listed = ', '.join(repr(column.name) for column in unused)
            if (
                self._time is None
                and self._round is None
                and any(map(headers.may_be_times, unused))
            ):
                raise table.error(
                    f'one of the columns {listed} seems to say when each reading was made; name it '
                    'time_s, time_ms or scan, or start its name with # to leave it out'
                )
            logging.getLogger(__name__).warning('%s: columns not read: %s', table.path, listed)
        anchors, rounds = _PairIndex(names, state.transmitters.index), NameIndex()
        span: float | None = None
        for block, fields in self._blocks():
            anchor = anchors.read(block)
            if self._round is not None:
                order, span = rounds.read(block[self._round]).astype(float), 0
                block[self._round].refuse(order < 0, 'needs the number of its round')
            elif self._time is not None:
                order = fields['time_s']
                block[self._time].refuse(np.isnan(order), 'needs a time')
                if span is None:
                    period = state.options.round_s or _period(fields['point'], order, anchor)
                    span = SPAN_OF_PERIOD * period
            else:
                order, span = block[0].lines.astype(float), np.inf
            dbm = read_dbm([block[rssi]], _IF_UNHEARD, state.options.unheard)[:, 0]
            state.spool.add(**fields, order=order, span=span, anchor=anchor, dbm=dbm)

    def _blocks(self) -> Iterator[tuple[list[Column], _Fields]]:
        """Yield each block, with the point, time and region of its rows."""
        source, state, rows = self._source, self._state, 0
        points = _PairIndex(
            (self._point, self._tag),
            lambda *names: state.new_point(source, ' '.join(filter(None, names))),
        )
        comma = self._table.separator == ';'
        times = TimeParser(1000 if self._in_milliseconds() else 1, decimal_comma=comma)
        for block in self._table.blocks():
            rows += (count := len(block[0].lines))
            time_s, region = np.full(count, np.nan), np.full(count, -1, np.int32)
            if self._time is not None:
                column = block[self._time]
                if self._day is not None:
                    column = replace(
                        column, cells=block[self._day].values() + ' ' + column.values()
                    )
                time_s = times.read(column)
            if self._region is not None:
                region = state.regions.read(block[self._region])
            if (region < 0).any():
                region = np.where(region < 0, state.regions.index(source.region), region)
            yield block, {'point': points.read(block), 'time_s': time_s, 'region': region}
        title = counted(len(self._table.title), 'line')
        state.line_counts.append(f'{source.path}: {counted(rows, "row")}, and {title} above them.')

    def _in_milliseconds(self) -> bool:
        """Whether the times' name says so, or they are too large to be Unix time in seconds."""
        return self._time is not None and bool(
            self._table.keys[self._time] in headers.MILLISECONDS
            or (other_columns(self._table, [])[self._time].numbers('') > MAX_SECONDS).any()
        )


def _period(point: NDArray[np.number], time_s: NDArray[np.number], anchor: _Indices) -> float:
    """Return the usual time between an anchor's readings; 0 if a round's readings share a time."""
    rows = pl.DataFrame({'point': point, 'time_s': time_s, 'anchor': anchor}).sort('time_s')
    shared = rows.select('point', 'time_s').is_duplicated().sum() / len(rows)
    steps = rows.select(pl.col('time_s').diff().over('point', 'anchor')).drop_nulls()
    if shared > (0.8 if len(steps) else 0):
        return 0.0
    return float(np.median(steps)) if len(steps) else np.inf
