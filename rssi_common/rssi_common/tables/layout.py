"""Find a table's header and separator, below whatever title was put above it."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice

from rssi_common.spreadsheet import from_text
from rssi_common.tables.text import TextFile

VERSION = '1'
SEPARATORS = ',;\t|'
MAX_TITLE_LINES = 100
MAX_COLUMNS = 1000

# The names that people give to the columns that we know.
SYNONYMS = {
    **dict.fromkeys(
        ('time', 'times', 'timestamp', 'time_stamp', 'datetime', 'date_time'), 'time_s'
    ),
    **dict.fromkeys(('time_(s)', 'time(s)', 'time_[s]', 'time[s]', 'time-s'), 'time_s'),
}
_VERSION_LINE = re.compile(r'\W*rssi-guard readings,? version (\w+)', re.IGNORECASE)
_WORKBOOK = 'PK\x03\x04'
_UNIT = re.compile(r' ?[(\[]dbm[)\]]$', re.IGNORECASE)


def column_name(text: str) -> str:
    """Return a column's name without padding or its unit."""
    return _UNIT.sub('', text.strip())


def column_key(name: str) -> str:
    """Return what is the same in every spelling of a column's name."""
    key = '_'.join(unicodedata.normalize('NFKC', name).casefold().split())
    return SYNONYMS.get(key, key)


@dataclass(frozen=True)
class Header:
    """How to know a kind of table's header."""

    matches: Callable[[list[str]], bool]  # given the keys of a row's cells
    description: str


@dataclass(frozen=True)
class Layout:
    """What a table's header says."""

    separator: str
    cells: list[str]  # as they stand in the file
    names: tuple[str, ...]  # '' for a column without a name
    line: int


def search_layout(lines: Iterable[str], header: Header) -> Layout | None:
    """Consume lines up to and including the header, if there is one."""
    for number, line in enumerate(islice(lines, MAX_TITLE_LINES + 1), start=1):
        for separator in sorted(SEPARATORS, key=line.count, reverse=True):
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            names = tuple(column_name(from_text(cell.strip())) for cell in cells)
            if sum(map(bool, names)) > 1 and header.matches([column_key(n) for n in names]):
                return Layout(separator, cells, names, number)
    return None


def find_layout(file: TextFile, header: Header) -> Layout:
    """Consume a file up to and including the header, which it must have."""
    layout = search_layout((_checked(file, line) for line in file.lines()), header)
    if layout is None:
        raise file.error(1, f'found no header row with {header.description}')
    if len(layout.names) > MAX_COLUMNS:
        raise file.error(layout.line, f'there are more than {MAX_COLUMNS} columns')
    return layout


def _checked(file: TextFile, line: str) -> str:
    stated = _VERSION_LINE.match(line)
    if stated and stated[1] != VERSION:
        raise file.error(
            file.lines_read,
            f'this is version {stated[1]} of the readings format, '
            f'and this release reads version {VERSION}',
        )
    if file.lines_read == 1 and line.startswith(_WORKBOOK):
        raise file.error(1, 'this is a workbook or an archive; save it as "CSV UTF-8"')
    return line
