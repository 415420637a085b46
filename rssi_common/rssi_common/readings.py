"""Readings files: a row for each round, with its time, point, region and a column per anchor.

Nodes import this module, so polars is loaded only when a file is read or written.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from rssi_common.spreadsheet import as_text

INTERIOR = 'interior'
NOT_HEARD_DBM = -200
WEAKEST_DBM = -127
MAX_ANCHORS = 64


@dataclass(frozen=True)
class Readings:
    """Rows in file order. Points may interleave."""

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
    from rssi_common.tables.columns import ReadingsColumns
    from rssi_common.tables.table import open_table

    with open_table(path, ReadingsColumns.HEADER) as table:
        yield from ReadingsColumns(table, anchors, timed=timed, labelled=labelled).stream()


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
