"""A dispatcher's table of packages, in CSV or in a workbook, read as a shipment."""

from dataclasses import dataclass
from pathlib import Path

from rssi_common.errors import UserError
from rssi_common.settings import MAX_NAME_CHARACTERS
from rssi_common.shipment import Package, Shipment, Stop
from rssi_common.tables.consignment_columns import HEADER
from rssi_common.tables.consignment_rows import ConsignmentRow, ConsignmentRows
from rssi_common.tables.consignment_values import ConsignmentValues
from rssi_common.tables.layout import MAX_TITLE_LINES, find_layout
from rssi_common.tables.notation import AmbiguousError
from rssi_common.tables.table import table_in
from rssi_common.tables.text import text_of
from rssi_common.tables.workbook import Sheet, read_sheets

MAX_FILE_BYTES = 5_000_000


@dataclass(frozen=True)
class Consignment:
    """A shipment without a name, and notes for its user on all that was left out or assumed."""

    shipment: Shipment
    notes: list[str]


def read_consignment(
    source: Path | bytes,
    *,
    name: str = 'the file',
    sheet: str = '',
    date_order: str = '',
    decimal_mark: str = '',
) -> Consignment:
    """Read a file, or the bytes of one that messages call `name`.

    The other options answer an `AmbiguousError`. They decide only cells with two meanings.
    """
    if isinstance(source, Path):
        with open(source, 'rb') as file:
            name, source = str(source), file.read(MAX_FILE_BYTES + 1)
    if len(source) > MAX_FILE_BYTES:
        raise UserError(f'{name}: it is larger than the limit of {MAX_FILE_BYTES // 10**6} MB')
    rows = _rows_in(name, source, sheet)
    values = ConsignmentValues(rows, date_order, decimal_mark)
    _check_names(rows)
    packages = tuple(map(values.package, rows.rows))
    stops = _stops(rows.rows, packages, values)
    return Consignment(Shipment(stops=stops, packages=packages), [*rows.notes, *values.notes()])


def _rows_in(name: str, data: bytes, chosen: str) -> ConsignmentRows:
    if data.startswith(b'\xd0\xcf\x11\xe0'):
        cause = 'this is an .xls workbook, or it has a password; save it as .xlsx without one'
        raise UserError(f'{name}: {cause}')
    if not data.startswith(b'PK\x03\x04'):
        return ConsignmentRows(table_in(text_of(name, data), HEADER), Sheet(''))
    sheets = read_sheets(name, data)
    sheet = _choose_sheet(name, sheets, chosen)
    file = text_of(f'{name}, sheet "{sheet.name}"', sheet.text.encode())
    rows = ConsignmentRows(table_in(file, HEADER), sheet)
    if others := [f'"{each.name}"' for each in sheets if each is not sheet]:
        rows.notes.append(f'Only the sheet "{sheet.name}" is read, not {", ".join(others)}.')
    return rows


def _choose_sheet(name: str, sheets: list[Sheet], chosen: str) -> Sheet:
    if not sheets:
        raise UserError(f'{name}: the workbook is empty')
    if chosen:
        names = [sheet.name for sheet in sheets]
        if chosen not in names:
            raise UserError(f'{name} has no sheet "{chosen}", only {", ".join(map(repr, names))}')
        return sheets[names.index(chosen)]
    tables = [s for s in sheets if find_layout(s.text.split('\n', MAX_TITLE_LINES + 1), HEADER)]
    if len(tables) > 1:
        choices = {sheet.name: sheet.name for sheet in tables}
        cause = f'the sheets {" and ".join(map(repr, choices))} each list packages'
        raise AmbiguousError(f'{name}: {cause}; choose one', 'sheet', choices)
    return (tables or sheets)[0]


def _check_names(rows: ConsignmentRows) -> None:
    lines: dict[str, int] = {}
    for row in rows.rows:
        for fact in 'package', 'tag':
            if len(row[fact]) > MAX_NAME_CHARACTERS:
                cause = f'is longer than the limit of {MAX_NAME_CHARACTERS} characters'
                raise UserError(rows.about(row, fact, cause))
        if (first := lines.setdefault(row['package'], row.line)) != row.line:
            cause = f'is on line {first} too; give each package one line and a name of its own'
            raise UserError(rows.about(row, 'package', cause))


def _stops(
    rows: list[ConsignmentRow], packages: tuple[Package, ...], values: ConsignmentValues
) -> tuple[Stop, ...]:
    """Return the stops in the table's order, or by number. Each is due with its first package."""
    stops: dict[str, Stop] = {}
    for row, package in zip(rows, packages, strict=True):
        if package.stop:
            known = stops.get(package.stop, Stop(package.stop))
            due = min(filter(None, (known.due, package.due)), default='')
            stops[package.stop] = Stop(package.stop, due, known.position or values.position(row))
    numbered = all(name.isdecimal() for name in stops)
    return tuple(stops[name] for name in (sorted(stops, key=int) if numbered else stops))
