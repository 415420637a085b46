"""Decide what each column of a readings file is, and turn its blocks into `Readings`."""

import logging
import re
import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from rssi_common.readings import MAX_ANCHORS, Readings
from rssi_common.tables.cells import NO_NAME, Names, read_dbm, tidy, to_dbm
from rssi_common.tables.layout import Header, column_key
from rssi_common.tables.table import Table
from rssi_common.tables.text import SAVE_AS_UTF8, UNREADABLE
from rssi_common.tables.times import TimeOrder, Times

FIXED = ('time_s', 'point', 'region')
STRONGEST_USUAL_DBM = -10

# Columns that people add, which may be empty or hold numbers.
_EXTRA = re.compile(
    r'notes?|comments?|remarks?|description|index|row|id|no\.?|number|unnamed:_\d+|tag|date|'
    r'(x|y|z|height)(_?\(?m\)?)?|doors?(_open)?|battery.*|temp.*'
)
_NEVER_AN_ANCHOR = re.compile(r'lat|lon|lng|latitude|longitude|temperature.*')
_LIKE_A_NUMBER = r'^\W?\d+([.,]\d+)?(e.?\d+)?\W?\s*(db.*)?$'
NOT_AN_ANCHOR = '; if this column is no anchor, start its name with #'


def natural_order(name: str) -> list[str]:
    """Sort key that puts ap2 before ap10, in any letter case."""
    return [
        part.zfill(20) if part.isdigit() else part for part in re.split(r'(\d+)', name.casefold())
    ]


def region_spelling(name: str) -> str:
    """Return the one spelling of a region's name; '' for the usual ways to leave it out."""
    spelt = ' '.join(unicodedata.normalize('NFKC', name).lower().split())
    return '' if spelt in NO_NAME else spelt


def is_reserved(name: str) -> bool:
    """Whether a column of this name would never be read as an anchor."""
    key = column_key(name)
    return key in FIXED or key.startswith('#') or bool(_NEVER_AN_ANCHOR.fullmatch(key))


def given(*columns: int | None) -> list[int]:
    """Return those of some optional columns that the table has."""
    return [column for column in columns if column is not None]


def find_anchors(table: Table, besides: Sequence[int | None]) -> list[int]:
    """Return the columns that hold anchors, sorted by name, and say which are left out."""
    anchors: list[int] = []
    extras: list[int] = []
    for column, (key, cells) in enumerate(zip(table.keys, table.sample, strict=True)):
        if key and not key.startswith('#') and column not in besides:
            (extras if _is_extra(key, cells) else anchors).append(column)
    if not 0 < len(anchors) <= MAX_ANCHORS:
        raise table.file.error(
            table.header_line,
            f'found {len(anchors)} anchor columns with RSSI in dBm; 1 to {MAX_ANCHORS} are needed',
        )
    for column in anchors:
        table.find(table.keys[column])  # refuses duplicates
        if UNREADABLE in table.names[column]:
            raise table.file.error(table.header_line, f'{table.names[column]!r} {SAVE_AS_UTF8}')
    if extras:
        names = ', '.join(repr(table.names[column]) for column in extras)
        logging.getLogger(__name__).warning('%s: not read as anchors: %s', table.file.path, names)
    return sorted(anchors, key=lambda column: natural_order(table.names[column]))


def _is_extra(key: str, cells: pl.Series) -> bool:
    """When in doubt a column is an anchor, so that its odd values are refused and not dropped."""
    if _NEVER_AN_ANCHOR.fullmatch(key):
        return True
    text = tidy(cells).drop_nulls()
    like_rssi = (to_dbm(text) <= STRONGEST_USUAL_DBM).fill_null(False)
    if _EXTRA.fullmatch(key):
        return like_rssi.sum() <= len(text) / 2
    return len(text) > 0 and not text.str.contains(_LIKE_A_NUMBER).any()


class ReadingsColumns:
    """One pass over a readings file."""

    HEADER = Header(
        lambda keys: 'point' in keys or {'time_s', 'region'} <= set(keys),
        "a 'point' column and a column per anchor; `rssi-guard import` converts other tables",
    )

    def __init__(
        self, table: Table, anchors: Sequence[str] | None, *, timed: bool, labelled: bool
    ) -> None:
        self._table, self._timed = table, timed
        self._point = table.need('point', 'the spot or shipment that a row belongs to')
        self._time = table.need('time_s', 'in seconds') if timed else table.find('time_s')
        self._region = table.need('region', 'where each point is') if labelled else None
        if anchors is None:
            self._anchors = find_anchors(table, [table.find(key) for key in FIXED])
            self._names = tuple(table.names[column] for column in self._anchors)
            self._advice = NOT_AN_ANCHOR
        else:
            self._anchors = [table.need(name, 'an anchor') for name in anchors]
            self._names, self._advice = tuple(anchors), ''

    def stream(self) -> Iterator[Readings]:
        """Yield each block's rows."""
        points, regions, times, order = Names(), Names(region_spelling), Times(), TimeOrder()
        texts = given(self._point, self._region)
        for block in self._table.blocks(texts, given(self._time, *self._anchors)):
            rssi = read_dbm(block, self._anchors, self._advice)
            point = points.read(block, self._point)
            block.refuse(self._point, point < 0, 'needs the name of a spot or shipment')
            time_s, region = np.full(len(point), np.nan), np.full(len(point), -1, np.int32)
            if self._time is not None:
                time_s = times.read(block, self._time)
                if self._timed:
                    order.check(block, self._time, point, time_s)
            if self._region is not None:
                region = regions.read(block, self._region)
            yield Readings(self._names, points.seen, regions.seen, point, time_s, region, rssi)
