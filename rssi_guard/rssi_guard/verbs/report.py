"""Write the report of a shipment: one printable HTML page, with CSV and JSON beside it.

It covers every shipment in the folder unless you choose one, and works while the vehicle is
running. If a spreadsheet would change a name in the CSV, such as 007, a workbook is written too. An
earlier report of the same name is replaced.

Example:
    rssi-guard report data --last --out trip.html
"""

import argparse
import sys
from pathlib import Path

from rssi_common.storage import replacing
from rssi_records.bags.arguments import add_recording_arguments
from rssi_records.report import output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recording_arguments(parser)
    parser.add_argument('--out', type=Path, required=True, metavar='FILE', help='the page to write')
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument('--shipment', metavar='NAME', help='only the one with this name or id')
    choice.add_argument('--last', action='store_true', help='only the newest shipment')
    output.add_time_zone_argument(parser)


def run(args: argparse.Namespace) -> None:
    from rssi_records.bags.recording import Recording
    from rssi_records.report.data_files import CSV_START, JSON_START, as_csv, as_json
    from rssi_records.report.page import as_html
    from rssi_records.report.rendering import page_start
    from rssi_records.report.sources import read_report, temporary_database
    from rssi_records.report.workbook import is_report_workbook, needs_workbook, write_workbook

    output.check_page_name(args.out)
    files = [
        (args.out, page_start('report'), as_html),
        (args.out.with_suffix('.csv'), CSV_START, as_csv),
        (args.out.with_suffix('.json'), JSON_START, as_json),
    ]
    for path, start, _ in files:
        output.check_replaceable(path, start, 'report')

    with temporary_database() as database:
        recording = Recording(args.recording, args.namespace)
        report = read_report(recording, database, args.shipment, last=args.last)
        report.zone = args.time_zone
        for path, _, render in files:
            output.write_text(path, render(report))
        book = args.out.with_suffix('.xlsx')
        if is_report_workbook(book) or (not book.exists() and needs_workbook(report)):
            with replacing(book, private=True) as file:
                write_workbook(report, file)
            print(book)
        elif book.exists() and needs_workbook(report):
            print(f'{book} is not an earlier report, so no workbook is written', file=sys.stderr)
