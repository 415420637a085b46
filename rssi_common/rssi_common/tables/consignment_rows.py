"""The rows of a consignment that are packages, apart from totals, remarks and merged cells."""

import re
from dataclasses import dataclass
from itertools import pairwise

from rssi_common.errors import UserError
from rssi_common.nuclides import activity_unit
from rssi_common.settings import MAX_TEXT_CHARACTERS
from rssi_common.shipment import MAX_OTHER_COLUMNS, MAX_PACKAGES
from rssi_common.tables.cells import NO_NAME, SHOWN_CHARACTERS
from rssi_common.tables.consignment_columns import find_columns, unit_in
from rssi_common.tables.table import Table
from rssi_common.tables.text import line_error
from rssi_common.tables.workbook import NOT_CALCULATED, Sheet

MAX_ROWS = 5 * MAX_PACKAGES  # with totals and remarks
_LISTED_LINES = 10

_TOTAL = re.compile(r'\W*((grand |sub[ -]?)?totals?|sum|summe|gesamt)\W*', re.IGNORECASE)
_TOTAL_OF = re.compile(r'(grand |sub[ -]?)?totals?[ :(].*|.* (sub)?totals?:?', re.IGNORECASE)
_COUNT = re.compile(r'(\d+( (packages?|pkgs?|pcs|items?|pieces?))?)?', re.IGNORECASE)
_REMARK = re.compile(
    r'.*:( .*)?|(\S+ ){5}.*|\W*\d+ (packages|rows|items|records)\b.*|\W+|\*.*|'
    r'(page \d|printed|generated|exported|prepared|signed|signature|checked by|end of)\b.*',
    re.IGNORECASE,
)
_COMMENT = re.compile(r'#(?!\d|[A-Z/]+(/0)?[!?]$|N/A$)')
_SPREADSHEET_ERROR = re.compile(r'#(REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!|#+)')
_NO_VALUE = frozenset([*NO_NAME, 'none'])
_DITTO = ('"', "''", '\N{DITTO MARK}', 'ditto', 'same', 'as above', 'same as above')
_OF_PACKAGE = ('tag', 'un_number', 'nuclide')
_OF_STOP = ('stop', 'consignee', 'due', 'due_date', 'latitude', 'longitude')


@dataclass(eq=False)
class ConsignmentRow:
    """One row of cells, as text."""

    line: int
    cells: list[str]
    columns: dict[str, int]  # of each fact

    def __getitem__(self, fact: str) -> str:
        """Return the cell of a fact; '' if there is none, or if it says "no value"."""
        text = self.typed(fact)
        return '' if fact != 'package' and text.lower() in _NO_VALUE else text

    def typed(self, fact: str) -> str:
        """Return the cell of a fact as it stands."""
        return self.cells[self.columns[fact]] if fact in self.columns else ''


class ConsignmentRows:
    """The packages of a table. `notes` names each row that is left out, and each cell filled in."""

    def __init__(self, table: Table, sheet: Sheet) -> None:
        self.table, self.sheet, self.columns = table, sheet, find_columns(table)
        self.notes: list[str] = []
        self.unit = unit_in(self.heading('activity'))
        rows = [row for row in self._read() if self._is_package_or_stop(row)]
        if not any(activity_unit(row['unit']) for row in rows):
            self.columns.pop('unit', None)  # it counts pieces, or names a department
        self._fill_down(rows)
        self.rows = [row for row in rows if row['package']]
        if len(self.rows) > MAX_PACKAGES:
            raise UserError(f'{table.path}: more than the limit of {MAX_PACKAGES:,} packages')
        for row in self.rows:
            self._refuse_errors(row)
        hidden = [row for row in self.rows if row.line in sheet.hidden_rows]
        self._note(hidden, 'hidden in the workbook, but read like the others')

    def heading(self, fact: str) -> str:
        return (
            ' '.join(self.table.names[self.columns[fact]].split()) if fact in self.columns else fact
        )

    def about(self, row: ConsignmentRow, fact: str, cause: str) -> str:
        """Return a message about one cell."""
        text = row[fact]
        shown = repr(text[:SHOWN_CHARACTERS]) if text else 'an empty cell'
        cause = f'{shown} in column {self.heading(fact)!r} {cause}'
        return str(line_error(self.table.path, row.line, cause))

    def is_number(self, row: ConsignmentRow, fact: str) -> bool:
        """Whether a workbook stores this cell as a number, so that its point is a decimal one."""
        place = row.line, self.columns.get(fact, -1)
        return self.sheet.merged.get(place, place) in self.sheet.numbers

    def about_lines(self, rows: list[ConsignmentRow], text: str) -> str:
        """Return one note about several rows."""
        lines = ', '.join(str(row.line) for row in rows[:_LISTED_LINES])
        more = f' and {len(rows) - _LISTED_LINES} more' if rows[_LISTED_LINES:] else ''
        return f'Line{"s" if rows[1:] else ""} {lines}{more}: {text}.'

    def _note(self, rows: list[ConsignmentRow], text: str) -> None:
        if rows:
            self.notes.append(self.about_lines(rows, text))

    def _read(self) -> list[ConsignmentRow]:
        if any(self.table.names[MAX_OTHER_COLUMNS:]):
            raise self.table.error(f'there are more than {MAX_OTHER_COLUMNS} columns')
        rows: dict[int, ConsignmentRow] = {}
        for block in self.table.blocks(may_be_empty=True):
            if len(rows) + len(block[0].lines) > MAX_ROWS:
                raise UserError(
                    f'{self.table.path}: more than the limit of {MAX_PACKAGES:,} packages'
                )
            names = self.columns['package'], self.columns.get('tag')
            texts = (
                c.texts(MAX_TEXT_CHARACTERS, prose=i not in names) for i, c in enumerate(block)
            )
            for line, *cells in zip(block[0].lines.tolist(), *texts, strict=True):
                rows[line] = ConsignmentRow(line, cells, self.columns)
        for (line, column), (top, _) in self.sheet.merged.items():
            if line in rows and top in rows and column < len(self.table.names):
                rows[line].cells[column] = rows[top].cells[column]
        return [row for row in rows.values() if any(row.cells)]

    def _is_package_or_stop(self, row: ConsignmentRow) -> bool:
        if what := self._other_kind(row):
            text = ', '.join(cell for cell in row.cells if cell and cell != NOT_CALCULATED)
            self._note([row], f'left out as {what} ({text[: 2 * SHOWN_CHARACTERS]})')
        return not what

    def _other_kind(self, row: ConsignmentRow) -> str:
        """Say what a row is, unless it is a package or the heading of a stop's packages."""
        name, of_package = row['package'], any(row[fact] for fact in _OF_PACKAGE)
        of_stop = any(row[fact] for fact in _OF_STOP)
        if _COMMENT.match(row.cells[0]):
            return 'a comment'
        for cell in filter(None, row.cells):
            unnamed = cell == name or _COUNT.fullmatch(name) or name == NOT_CALCULATED
            only_counts = all(_COUNT.fullmatch(row[fact]) for fact in ('tag', 'nuclide'))
            if unnamed and _TOTAL.fullmatch(cell) and (only_counts or not (name and row['tag'])):
                return 'a total'
            if unnamed and _TOTAL_OF.fullmatch(cell) and not of_package:
                return 'a total'
        if not name and (unit := activity_unit(row['activity'].strip('()[]'))):
            self.unit = unit
            return 'a row of units'
        if not name and (of_package or (row['activity'] and of_stop)):
            raise UserError(self.about(row, 'package', "needs the package's name"))
        if not name:
            return '' if of_stop else 'a total' if row['activity'] else 'a remark'
        is_remark = _REMARK.fullmatch(name) and not (of_package or row['activity'] or of_stop)
        return 'a remark' if is_remark else ''

    def _fill_down(self, rows: list[ConsignmentRow]) -> None:
        """Give packages the stop above them, where a table names each stop only once.

        Merged cells are saved so in a CSV file. If a table repeats its stops, or has real merged
        cells, an empty cell means that there is none.
        """
        facts = [fact for fact in _OF_STOP if fact in self.columns]
        key = 'stop' if 'stop' in facts else 'consignee'
        repeats = {f for f in facts for a, b in pairwise(rows) if a[f] and _same(a, b, f, key)}
        filled = []
        for above, row in pairwise(rows):
            for fact in facts:
                if row[fact].lower() in _DITTO:
                    row.cells[self.columns[fact]] = above[fact]
            if any(row[f] and row[f] != above[f] for f in (key, 'consignee')):
                continue
            if above[key] and (row[key] or key not in repeats):
                empty = [f for f in facts if above[f] and not row.cells[self.columns[f]]]
                for fact in (missing := [f for f in empty if f not in repeats]):
                    row.cells[self.columns[fact]] = above[fact]
                filled += [row] * bool(missing)
        self._note(filled, 'an empty stop, consignee or due time is taken from the line above')
        lone = [a for a, b in pairwise([*rows, None]) if a and not a['package'] and b not in filled]
        self._note(lone, 'left out, because there is no package')

    def _refuse_errors(self, row: ConsignmentRow) -> None:
        for fact in (f for f, column in self.columns.items() if row.cells[column][:1] == '#'):
            if row[fact] == NOT_CALCULATED:
                cause = 'is a formula without a result; open the workbook and save it again'
                raise UserError(self.about(row, fact, cause))
            if _SPREADSHEET_ERROR.fullmatch(row[fact]) or row[fact] == '#N/A':
                raise UserError(self.about(row, fact, "is a spreadsheet's error; correct it"))


def _same(above: ConsignmentRow, row: ConsignmentRow, fact: str, key: str) -> bool:
    return above[fact] == row[fact] and above[key] == row[key]
