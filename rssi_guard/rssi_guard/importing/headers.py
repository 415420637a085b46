"""The rules that recognise other people's tables by their first lines."""

import re
from collections.abc import Sequence

import numpy as np

from rssi_common.tables.cells import Column
from rssi_common.tables.columns import other_columns
from rssi_common.tables.layout import MAX_TITLE_LINES, Header, TableLayout
from rssi_common.tables.table import Table

# What people call each column, the surest name first.
MILLISECONDS = ('time_ms', 'time_(ms)', 'time(ms)', 'time_[ms]', 'timestamp_ms', 'millis', 'ms')
TIME = ('time_s', *MILLISECONDS, 't', 'ts', 'seconds', 'date')
ROUND = ('round', 'scan', 'scan_id', 'sample')
POINT = ('point', 'point_id', 'spot', 'shipment')
TAG = ('tag', 'tag_id', 'package')
REGION = (
    *('region', 'region_code', 'region_id', 'label', 'class', 'zone', 'area', 'room', 'location'),
    *('category', 'target', 'code'),
)
ANCHOR = (
    *('anchor', 'anchor_id', 'anchor_name', 'ssid', 'ap', 'beacon', 'beacon_id', 'sensor'),
    *('receiver', 'node', 'name', 'variable'),
)
ADDRESS = ('bssid', 'mac', 'address')
RSSI = ('rssi', 'rssi_dbm', 'dbm', 'rss', 'signal', 'signal_strength', 'level', 'value')

_NEGATIVE = re.compile(r'-\d+([.,]\d+)?')
_CLOCK = r'(?:^|[ t])\d\d?:\d\d?:\d\d?(?:$|[^:\d]|:\d{3}$)'
_ABOUT_TIME = re.compile(r'time|stamp|epoch|seen|elapsed|clock|tick|utc|date|sec|milli|micro', re.I)
_ABOUT_RADIO = re.compile(r'^ch$|channel|freq|security', re.IGNORECASE)
_LABEL = re.compile(r'\w[^:=]*')


def time_columns(table: Table, besides: Sequence[int | None]) -> tuple[int | None, int | None]:
    """Return the column of times, and the column of days if the times have no date."""
    others = {index: c.values().drop_nulls() for index, c in other_columns(table, besides).items()}
    clocks = [i for i, text in others.items() if len(text) and text.str.contains(_CLOCK).all()]
    time, day = table.find(*TIME), table.find('date')
    if time in (None, day) and len(clocks) == 1:  # whatever its name
        time = clocks[0]
    undated = time in clocks and others[time].str.contains(r'^\d+:').all()
    return time, day if undated and day != time else None


def may_be_times(column: Column) -> bool:
    """Whether a column may hold times: by its name, or because it rises but is no row number."""
    if _ABOUT_RADIO.search(column.name):
        return False
    steps = np.diff(column.numbers(''))
    rises = (steps >= 0).all() and steps.any() and (steps != 1).any()
    clock = column.values().str.contains(rf'{_CLOCK}|(?:^|[ t])\d\d?:\d\d(?:$| )').any()
    return bool(rises or clock or _ABOUT_TIME.search(column.name))


def is_long(keys: Sequence[str]) -> bool:
    """Whether this header has one column for anchors' names and one for their readings."""
    return bool({*ANCHOR, *ADDRESS} & set(keys) and set(RSSI) & set(keys))


def any_header(head: list[str]) -> Header:
    """Return how to know the header: by a name in it, or by fitting the rows of numbers."""
    bare = _first_bare_row(head)

    def matches(keys: list[str]) -> bool:
        named = [key for key in keys if key]
        if is_long(keys) or (len(named) > 2 and {*TIME, *POINT, *REGION} & set(keys)):
            return not any(map(_NEGATIVE.fullmatch, keys))
        fits = bare is not None and len(named) == len(bare[2])
        settings = all(key.count(':') == 1 for key in named)  # as in an ESP32's boot messages
        return fits and not settings and all(key[0].isalpha() for key in named)

    return Header(matches, 'names for its columns')


def headerless_layout(head: list[str]) -> TableLayout | None:
    """Return the layout of rows of readings that have a region last, or its number first."""
    if (bare := _first_bare_row(head)) is None:
        return None
    line, separator, cells = bare
    labels = [index for index, cell in enumerate(cells) if cell and not _NEGATIVE.fullmatch(cell)]
    if labels != [len(cells) - 1] and not (labels == [0] and cells[0].isdigit()):
        return None
    names = [f'ap{number}' for number in range(1, len(cells))]
    names.insert(labels[0], 'region')
    return TableLayout(separator, names, line - 1)


def _first_bare_row(head: list[str]) -> tuple[int, str, list[str]] | None:
    """Return the line, separator and cells of the first row of readings with at most one label."""
    for number, line in enumerate(head[: MAX_TITLE_LINES + 1], start=1):
        separator = next((mark for mark in ';\t,' if mark in line), ' ')
        cells = [cell.strip() for cell in line.split(separator.strip(' ') or None)]
        others = [cell for cell in cells if cell and not _NEGATIVE.fullmatch(cell)]
        readings = sum(map(bool, cells)) - len(others)
        if readings > 1 and len(others) <= 1 and all(map(_LABEL.fullmatch, others)):
            return number, separator, cells
    return None
