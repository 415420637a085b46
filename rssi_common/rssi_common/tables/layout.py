"""A table's header and separator, found below whatever title was put above them."""

import csv
import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rssi_common.spreadsheet import from_text
from rssi_common.tables.text import INVISIBLE

SEPARATORS = ',;\t|'
MAX_TITLE_LINES = 100
_MAX_HEADER_LINES = 30

_TIME = re.compile(r'times?|time_?stamp|date_?time|time_?[(\[]s[)\]]|time-s')
_UNIT = re.compile(r'\s?[(\[]dbm[)\]]$', re.IGNORECASE)


def column_name(text: str) -> str:
    """Return a column's name without padding or its unit."""
    return _UNIT.sub('', text.strip())


def column_key(name: str) -> str:
    """Return what is the same in every spelling of a column's name."""
    key = '_'.join(unicodedata.normalize('NFKC', INVISIBLE.sub('', name)).casefold().split())
    return 'time_s' if _TIME.fullmatch(key) else key


class Header(NamedTuple):
    """A rule that tells one kind of table's header from a title."""

    matches: Callable[[list[str]], bool]  # given the `column_key` of each cell of a row
    description: str  # completes "found no header row with"
    # A sheet that was laid out for people: a heading may have several lines, and a row may be
    # short. Rows that start with # are left to the reader, because a name may start so.
    free_form: bool = False


class TableLayout(NamedTuple):
    """A table's separator and column names, and where its rows begin."""

    separator: str
    cells: list[str]  # of the header, as they stand in the file
    line: int  # the last one above the rows
    free_form: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each column; '' if it has none."""
        return tuple(column_name(from_text(cell.strip())) for cell in self.cells)


def find_layout(lines: Sequence[str], header: Header) -> TableLayout | None:
    """Return the layout of the first line that is such a header, if there is one."""
    for number, line in enumerate(lines[: MAX_TITLE_LINES + 1], start=1):
        spanned = lines[number - 1 : number + _MAX_HEADER_LINES] if header.free_form else [line]
        for separator in sorted(SEPARATORS, key=line.count, reverse=True):
            text = (each.replace('\0', ' ') + '\n' * header.free_form for each in spanned)
            row = csv.reader(text, delimiter=separator, skipinitialspace=True)
            try:
                cells = next(row, [])
            except csv.Error:  # a quote that is never closed
                continue
            layout = TableLayout(separator, cells, number + row.line_num - 1, header.free_form)
            keys = [column_key(name) for name in layout.names]
            if sum(map(bool, keys)) > 1 and header.matches(keys):
                return layout
    return None
