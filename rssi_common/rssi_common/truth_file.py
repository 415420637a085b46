"""episodes.csv: what really happened in each shipment of a readings file."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from rssi_common.scoring import Truth
from rssi_common.tables.cells import NameIndex
from rssi_common.tables.layout import Header
from rssi_common.tables.table import open_table
from rssi_common.tables.times import TimeParser

_COLUMNS = [column.name for column in fields(Truth)]
_HEADER = Header(lambda keys: {'point', 'kind'} <= set(keys), f'the columns {", ".join(_COLUMNS)}')
_SCORED_TIMES = ('seconds', 'theft_s', 'earliest_s')


def write_truths(file: IO[bytes], truths: Sequence[Truth]) -> None:
    """Write a row for each shipment."""
    rows = [asdict(truth) for truth in truths]
    pl.DataFrame(rows, infer_schema_length=None).write_csv(file, float_precision=1)


def read_truths(path: str | Path) -> list[Truth]:
    """Return what scoring needs of each row."""
    truths: dict[str, Truth] = {}
    with open_table(path, _HEADER) as table:
        texts = [table.need(name, 'a name') for name in ('point', 'kind')]
        times = [table.need(name, 'in seconds') for name in _SCORED_TIMES]
        names = NameIndex()
        for block in table.blocks():
            points, kinds = (names.read(block[column]) for column in texts)
            for column, index in zip(texts, (points, kinds), strict=True):
                block[column].refuse(index < 0, 'needs a name')
            for column in times:
                block[column].refuse(block[column].cells.str.contains(':'), 'must be in seconds')
            comma = table.separator == ';'
            seconds = np.stack([TimeParser(decimal_comma=comma).read(block[c]) for c in times])
            block[times[0]].refuse(~(seconds[0] > 0), 'needs the length of the shipment')
            seen = names.seen
            for point, kind, (length, *moments) in zip(
                points, kinds, seconds.T.tolist(), strict=True
            ):
                if seen[point] in truths:
                    block[texts[0]].refuse(points == point, 'is listed twice')
                given = [None if np.isnan(moment) else moment for moment in moments]
                truths[seen[point]] = Truth(seen[point], seen[kind], length, *given)
    return list(truths.values())
