"""The rules that tell anchors' columns from the other columns of a table."""

import logging
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rssi_common.tables.cells import NO_NAME, Column
from rssi_common.tables.layout import column_key
from rssi_common.tables.table import Table

FIXED = ('time_s', 'point', 'region')
STRONGEST_USUAL_DBM = -10
SAMPLE_ROWS = 2000

# Columns that people add, which may be empty or hold numbers.
_EXTRA = re.compile(
    r'notes?|comments?|remarks?|description|index|row|id|no\.?|number|unnamed:_\d+|tag|date|'
    r'(x|y|z|height)(_?\(?m\)?)?|doors?(_open)?|battery.*|temp.*'
)
_NEVER_AN_ANCHOR = re.compile(r'lat|lon|lng|latitude|longitude|temperature.*')
_LIKE_A_NUMBER = r'^\W?\d+([.,]\d+)?(e.?\d+)?\W?\s*(db.*)?$'


def natural_order(name: str) -> list[str]:
    """Return a sort key that puts ap2 before ap10, in any letter case."""
    return [
        part.zfill(20) if part.isdigit() else part for part in re.split(r'(\d+)', name.casefold())
    ]


def region_spelling(name: str) -> str:
    """Return the one spelling of a region's name; '' for the usual ways to leave it out."""
    spelt = ' '.join(unicodedata.normalize('NFKC', name).lower().split()).strip('.*')
    return '' if spelt in NO_NAME else spelt


def is_reserved(name: str) -> bool:
    """Whether a column of this name would never be read as an anchor."""
    key = column_key(name)
    return key in FIXED or key.startswith('#') or bool(_NEVER_AN_ANCHOR.fullmatch(key))


def other_columns(table: Table, besides: Sequence[int | None]) -> dict[int, Column]:
    """Return the first rows of each further column, unless its name is empty or starts with #."""
    return {
        index: replace(column, cells=column.cells[:SAMPLE_ROWS])
        for index, column in enumerate(next(table.blocks()))
        if index not in besides and table.keys[index][:1] not in ('', '#')
    }


def find_anchors(table: Table, besides: Sequence[int | None]) -> list[int]:
    """Return the columns that hold anchors, sorted by name, and say which are left out."""
    others = other_columns(table, besides)
    anchors = [table.need(c.name, 'an anchor') for c in others.values() if not _is_extra(c)]
    if extras := [repr(column.name) for index, column in others.items() if index not in anchors]:
        message = '%s: not read as anchors: %s'
        logging.getLogger(__name__).warning(message, table.path, ', '.join(extras))
    return sorted(anchors, key=lambda column: natural_order(table.names[column]))


def _is_extra(column: Column) -> bool:
    """Whether a column is plainly no anchor. In doubt it is one, so odd values are refused."""
    key, text = column_key(column.name), column.values().drop_nulls()
    if _NEVER_AN_ANCHOR.fullmatch(key):
        return True
    if _EXTRA.fullmatch(key):
        return bool(np.sum(column.numbers('dbm') <= STRONGEST_USUAL_DBM) <= len(text) / 2)
    return len(text) > 0 and not text.str.contains(_LIKE_A_NUMBER).any()
