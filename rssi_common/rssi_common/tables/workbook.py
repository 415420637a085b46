"""The sheets of an .xlsx workbook as CSV text, so that a table is read in one way after that."""

import csv
import io
import re
import warnings
import zipfile
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from itertools import product
from typing import Any

from rssi_common.errors import UserError
from rssi_common.spreadsheet import as_text

MAX_UNPACKED_BYTES = 20_000_000
MAX_SHEETS = 100
MAX_CELLS = 500_000  # of all sheets, with the empty ones that lie before a filled one
NOT_CALCULATED = '#FORMULA!'  # stands for a formula whose result was not saved
_UNPACKED = f'{MAX_UNPACKED_BYTES // 10**6} MB when it is unpacked'

# openpyxl gives merged cells only if it builds every cell of a range, however large that is. And it
# gives either formulas or their results. So these are looked up in the sheet's XML.
_MERGED = re.compile(r'<(?:\w+:)?mergeCell ref="([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})"')
_HIDDEN_ROW = re.compile(r'<(?:\w+:)?row r="(\d{1,7})"[^<>]* hidden="(?:1|true)"')
_NO_RESULT = re.compile(
    r'<c r="([A-Z]{1,3}\d{1,7})"(?![^<>]*t="str")[^<>]*><f[^<>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)
# Number formats that add to what a cell says: 000, "UN"0000 or 0.0 "GBq".
_FORMAT = re.compile(r'([^0#]*?)(General|[0#][0#.,]*(?:E[+-]0+)?)([^0#;]*)')
_LITERAL = re.compile(r'"([^"]*)"|\\(.)|( )')

Place = tuple[int, int]  # a row from 1, and a column from 0


@dataclass
class Sheet:
    """One visible sheet. Each of its rows is one line of `text`."""

    name: str
    text: str = ''
    day_zero: datetime = datetime(1899, 12, 30)  # from which it counts its day numbers
    numbers: set[Place] = field(default_factory=set)  # stored as such, so a point is decimal
    merged: dict[Place, Place] = field(default_factory=dict)  # to the cell on top, with the value
    hidden_rows: set[int] = field(default_factory=set)


def read_sheets(name: str, data: bytes) -> list[Sheet]:
    """Return the visible sheets that are not empty."""
    import openpyxl  # only here, because it takes longer to load than a CSV file to read

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings():
            warnings.simplefilter('ignore')  # about styles and extensions, which are not needed
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise _too_large(name, _UNPACKED)
            book = openpyxl.load_workbook(
                io.BytesIO(data), read_only=True, data_only=True, keep_links=False
            )
            if len(book.worksheets) > MAX_SHEETS:
                raise _too_large(name, f'{MAX_SHEETS} sheets')
            reader = _SheetReader(name, archive)
            sheets = [reader.read(s) for s in book.worksheets if s.sheet_state == 'visible']
    except UserError:
        raise
    except Exception as error:  # openpyxl passes on whatever a damaged part causes
        cause = 'this is not an .xlsx workbook, or it is damaged; save it again as .xlsx or CSV'
        raise UserError(f'{name}: {cause}') from error
    return [sheet for sheet in sheets if sheet.text.strip(',"\n')]


def _too_large(name: str, limit: str) -> UserError:
    return UserError(f'{name}: it is over the limit of {limit}; copy the table to a new workbook')


class _SheetReader:
    def __init__(self, name: str, archive: zipfile.ZipFile) -> None:
        self._name, self._archive, self._cells = name, archive, 0
        self._characters = 0

    def read(self, source: Any) -> Sheet:
        sheet, rows = Sheet(source.title, day_zero=source.parent.epoch), list[list[str]]()
        xml = self._archive.read(source._worksheet_path).decode(errors='replace')
        formulas = {(row, left - 1) for left, row, *_ in map(_bounds, _NO_RESULT.findall(xml))}
        source.reset_dimensions()  # some programs declare a wrong size
        for number, cells in enumerate(source.iter_rows(), start=1):
            self._count(len(cells))
            rows.append([])
            for column, cell in enumerate(cells):
                rows[-1].append(NOT_CALCULATED if (number, column) in formulas else _shown(cell))
                self._characters += len(rows[-1][-1])  # many cells can share one stored text
                if self._characters > MAX_UNPACKED_BYTES:
                    raise _too_large(self._name, _UNPACKED)
                if type(cell.value) in (int, float):
                    sheet.numbers.add((number, column))
        for left, top, _, bottom in map(_bounds, _MERGED.findall(xml)):
            below = range(top + 1, min(bottom, len(rows)) + 1)
            self._count(len(below))
            sheet.merged |= dict.fromkeys(product(below, [left - 1]), (top, left - 1))
        sheet.hidden_rows = set(map(int, _HIDDEN_ROW.findall(xml)))
        for row in rows:
            while row and not row[-1]:
                row.pop()
        csv.writer(text := io.StringIO(), lineterminator='\n').writerows(rows)
        sheet.text = text.getvalue().rstrip('\n') + '\n'
        return sheet

    def _count(self, cells: int) -> None:
        self._cells += max(cells, 1)
        if self._cells > MAX_CELLS:
            raise _too_large(self._name, f'{MAX_CELLS:,} cells')


def _bounds(cells: str) -> tuple[int, int, int, int]:
    from openpyxl.utils import range_boundaries

    return range_boundaries(cells)


def _shown(cell: Any) -> str:
    """Return a cell as one line of text. Dates are as in ISO 8601, and numbers are not rounded."""
    value = cell.value
    if value is None:
        return ''
    if isinstance(value, timedelta) and timedelta() <= value < timedelta(days=1):
        value = (datetime.min + value).time()
    if isinstance(value, datetime):
        is_day = value.time() == time() and 'h' not in cell.number_format.lower()
        return value.date().isoformat() if is_day else value.isoformat(' ', 'seconds')
    if isinstance(value, time):
        return value.isoformat('seconds')
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(value, cell.number_format)
    return as_text(' '.join(str(value).replace('_x000D_', ' ').split()))


def _number(value: float, number_format: str) -> str:
    text = str(value) if isinstance(value, int) else f'{value:.15g}'
    if not (found := _FORMAT.fullmatch(number_format.partition(';')[0])):
        return text
    if text.isdigit() and not found[2].strip('0'):
        text = text.zfill(len(found[2]))
    before, after = (''.join(map(''.join, _LITERAL.findall(found[part]))) for part in (1, 3))
    return f'{before}{text}{after}'.strip()
