"""The manifest and the events as a workbook, for names that a spreadsheet would change in CSV."""

import re
import zipfile
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from rssi_records.report.data_files import EVENT_COLUMNS, event_rows, package_values
from rssi_records.report.sources import ReportContent

MAX_ROWS = 100_000  # of a sheet
_COMMENT = b'rssi-guard report'  # of the archive. A spreadsheet that saves the file drops it.
_MONTH = '(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*'
_NOT_TEXT = re.compile(rf'(?=.*\d)([\W\de]|{_MONTH}|[ap]m)+|true|false|[-+=@].*', re.IGNORECASE)
_NOT_XML = re.compile('[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]')


def needs_workbook(report: ReportContent) -> bool:
    """Whether a spreadsheet would take a name for a number, a date or a formula."""
    for shipment in report.database.shipments():
        packages = ((package.name, package.tag) for package in shipment.manifest)
        names = chain([shipment.name], shipment.stops, *packages)
        if any(_NOT_TEXT.fullmatch(name[:200]) for name in names):
            return True
    return False


def is_report_workbook(path: Path) -> bool:
    """Whether a file is one that `write_workbook` wrote, and that nobody has changed."""
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return archive.comment == _COMMENT


def write_workbook(report: ReportContent, file: BinaryIO) -> None:
    from openpyxl import Workbook
    from openpyxl.writer.excel import ExcelWriter

    book = Workbook(write_only=True)
    _fill(book.create_sheet('Packages'), _package_rows(report))
    _fill(book.create_sheet('Events'), chain([EVENT_COLUMNS], event_rows(report)))
    with zipfile.ZipFile(file, 'w', zipfile.ZIP_DEFLATED) as archive:
        archive.comment = _COMMENT
        ExcelWriter(book, archive).write_data()


def _package_rows(report: ReportContent) -> Iterator[Iterable[Any]]:
    has_header = False
    for shipment in report.database.shipments():
        for package in shipment.manifest:
            values = {'shipment': shipment.name, 'shipment_id': shipment.id}
            values |= package_values(report.database, shipment, package)
            values['other'] = '; '.join(map(': '.join, package.declared.other.items()))
            if not has_header:
                has_header = True
                yield values
            yield values.values()


def _fill(sheet: Any, rows: Iterator[Iterable[Any]]) -> None:
    from openpyxl.cell import WriteOnlyCell

    def cell_of(value: Any) -> Any:
        if not (value and isinstance(value, str)):
            return None if value == '' else value
        cell = WriteOnlyCell(sheet, _NOT_XML.sub('\N{REPLACEMENT CHARACTER}', value))
        cell.data_type = 's'  # never a formula
        return cell

    sheet.freeze_panes = 'A2'
    for row in islice(rows, MAX_ROWS):
        sheet.append([cell_of(value) for value in row])
    if next(rows, None):
        sheet.append(['There are more rows in the JSON file.'])
