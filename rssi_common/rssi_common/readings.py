"""Readings files: a row for each round, with its time, point, region and a column per anchor.

Nodes import this module, so polars is loaded only when a file is read or written.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from rssi_common.spreadsheet import as_text

if TYPE_CHECKING:
    from rssi_common.tables.cells import Column
    from rssi_common.tables.table import Table

INTERIOR = 'interior'
NOT_HEARD_DBM = -200
WEAKEST_DBM = -127
MAX_ANCHORS = 64
VERSION = '1'
NOT_AN_ANCHOR = '; if this column is no anchor, start its name with #'
_VERSION_LINE = re.compile(r'\W*rssi-guard readings,? version (\w+)', re.IGNORECASE)


@dataclass(frozen=True)
class Readings:
    """The rows of a readings file, in its order. Points may interleave."""

    anchors: tuple[str, ...]
    points: tuple[str, ...]  # by first appearance; when streaming, all seen so far
    regions: tuple[str, ...]  # likewise, in lower case; empty unless they were asked for
    point: NDArray[np.int32]  # [N] index into points
    time_s: NDArray[np.float64]  # [N]; NaN where empty
    region: NDArray[np.int32]  # [N] index into regions; -1 where empty
    rssi: NDArray[np.float32]  # [N, A] dBm; NaN where not heard

    def by_point(self) -> list[NDArray[np.intp]]:
        """Return the row indices of each of `points`, in file order."""
        ends = np.bincount(self.point, minlength=len(self.points)).cumsum()
        return np.split(np.argsort(self.point, kind='stable'), ends)[:-1]

    def rows(self, chosen: slice | NDArray[np.intp] | NDArray[np.bool_]) -> 'Readings':
        """Return these rows with every name kept, as a block of a stream has them."""
        return replace(
            self,
            point=self.point[chosen],
            time_s=self.time_s[chosen],
            region=self.region[chosen],
            rssi=self.rssi[chosen],
        )

    def take(self, rows: NDArray[np.intp] | NDArray[np.bool_]) -> 'Readings':
        """Return these rows alone. Points that are left without a row are dropped."""
        taken = self.rows(rows)
        kept, point = np.unique(taken.point, return_inverse=True)
        points = tuple(self.points[index] for index in kept)
        return replace(taken, points=points, point=point.astype(np.int32))


def join_readings(blocks: Sequence[Readings]) -> Readings:
    """Join the blocks of one stream, whose last block knows every name."""
    return replace(
        blocks[-1],
        point=np.concatenate([block.point for block in blocks]),
        time_s=np.concatenate([block.time_s for block in blocks]),
        region=np.concatenate([block.region for block in blocks]),
        rssi=np.concatenate([block.rssi for block in blocks]),
    )


def stream_readings(
    path: str | Path,
    anchors: Sequence[str] | None = None,
    *,
    timed: bool = False,
    labelled: bool = False,
) -> Iterator[Readings]:
    """Yield a file block by block, in flat memory.

    `anchors` picks and orders the columns. Without it they come sorted by name, so that the order
    of a file's columns never changes a result. With `timed`, every row needs a time that does not
    fall within its point. The region column is needed with `labelled`, and else never looked at.
    """
    from rssi_common.tables.layout import Header
    from rssi_common.tables.table import open_table

    header = Header(
        lambda keys: 'point' in keys or {'time_s', 'region'} <= set(keys),
        "a 'point' column and a column per anchor; `rssi-guard import` converts other tables",
    )
    with open_table(path, header) as table:
        yield from _read_blocks(table, anchors, timed, labelled)


def _read_blocks(
    table: 'Table', anchors: Sequence[str] | None, timed: bool, labelled: bool
) -> Iterator[Readings]:
    from rssi_common.tables.cells import NameIndex
    from rssi_common.tables.columns import FIXED, find_anchors, region_spelling
    from rssi_common.tables.times import TimeOrder, TimeParser

    for stated in map(_VERSION_LINE.match, table.title):
        if stated and stated[1] != VERSION:
            cause = f'this is version {stated[1]} of the readings format'
            raise table.error(f'{cause}, and this release reads version {VERSION}')
    point_column = table.need('point', 'the spot or shipment that a row belongs to')
    time_column = table.need('time_s', 'in seconds') if timed else table.find('time_s')
    region_column = table.need('region', 'where each point is') if labelled else None
    advice = NOT_AN_ANCHOR if anchors is None else ''
    if anchors is None:
        anchors = [table.names[c] for c in find_anchors(table, [table.find(key) for key in FIXED])]
        if not 0 < len(anchors) <= MAX_ANCHORS:
            cause = f'found {len(anchors)} anchor columns with RSSI in dBm'
            raise table.error(f'{cause}; 1 to {MAX_ANCHORS} are needed')
    columns = [table.need(name, 'an anchor') for name in anchors]
    points, regions, order = NameIndex(), NameIndex(region_spelling), TimeOrder()
    times = TimeParser(decimal_comma=table.separator == ';')
    for block in table.blocks():
        rssi = read_dbm([block[column] for column in columns], advice)
        point = points.read(block[point_column])
        block[point_column].refuse(point < 0, 'needs the name of a spot or shipment')
        time_s, region = np.full(len(point), np.nan), np.full(len(point), -1, np.int32)
        if time_column is not None:
            time_s = times.read(block[time_column])
            if timed:
                order.check(block[time_column], point, time_s)
        if region_column is not None:
            region = regions.read(block[region_column])
        yield Readings(tuple(anchors), points.seen, regions.seen, point, time_s, region, rssi)


def read_dbm(
    columns: Sequence['Column'], advice: str = '', unheard: float = NOT_HEARD_DBM
) -> NDArray[np.float32]:
    """Return signal strengths [rows, columns], with NaN where nothing was heard."""
    if_unheard = f'if nothing was heard, leave it empty or write {NOT_HEARD_DBM}{advice}'
    numbers = [column.numbers('dbm', f'is not a number{advice}') for column in columns]
    with np.errstate(over='ignore'):  # an infinite value is refused below
        rssi = np.array(numbers, np.float32)
    rssi[(rssi == NOT_HEARD_DBM) | (rssi == unheard)] = np.nan
    for column, dbm in zip(columns, rssi, strict=True):
        column.refuse(dbm > 0, f'is positive, but RSSI in dBm is negative{advice}')
        column.refuse(dbm == 0, f'is no RSSI; {if_unheard}')
        column.refuse(dbm < WEAKEST_DBM, f'is below {WEAKEST_DBM} dBm; {if_unheard}')
    return rssi.T.copy()


def read_readings(
    path: str | Path,
    anchors: Sequence[str] | None = None,
    *,
    timed: bool = False,
    labelled: bool = False,
) -> Readings:
    """Return a whole file; the arguments are those of `stream_readings`."""
    return join_readings(list(stream_readings(path, anchors, timed=timed, labelled=labelled)))


def write_readings(
    file: str | Path | IO[str] | IO[bytes], readings: Readings, header: bool = True
) -> None:
    """Write readings as plain CSV. To append blocks, pass an open file and `header=False`."""
    import polars as pl

    def named(names: tuple[str, ...], index: NDArray[np.int32]) -> pl.Series:
        used, position = np.unique(index, return_inverse=True)
        cells = [as_text(names[i]) if i >= 0 else None for i in used]
        return pl.Series(cells, dtype=pl.String).gather(position)

    columns = {
        'time_s': pl.Series(readings.time_s, nan_to_null=True),
        'point': named(readings.points, readings.point),
        'region': named(readings.regions, readings.region),
    }
    whole = np.array_equal(readings.rssi, readings.rssi.round(), equal_nan=True)
    for anchor, dbm in zip(readings.anchors, readings.rssi.T, strict=True):
        column = pl.Series(dbm, nan_to_null=True)
        columns[as_text(anchor)] = column.cast(pl.Int16) if whole else column
    pl.DataFrame(columns).write_csv(file, include_header=header)
