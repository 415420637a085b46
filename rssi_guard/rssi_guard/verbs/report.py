"""Write the report of a shipment: one printable HTML page, with CSV and JSON beside it.

It covers every shipment in the folder unless you name one, and works while the vehicle is running.
An earlier report of the same name is replaced.

Example:
    rssi-guard report data --out trip.html
"""

import argparse
from contextlib import closing
from pathlib import Path

from rssi_common.errors import UserError
from rssi_common.storage import replacing
from rssi_records.bags.arguments import add_recording_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recording_arguments(parser)
    parser.add_argument('--out', type=Path, required=True, metavar='FILE', help='the page to write')
    parser.add_argument('--shipment', metavar='NAME', help='only this one')


def run(args: argparse.Namespace) -> None:
    import sqlite3

    from rssi_records.bags.recording import Recording
    from rssi_records.report.data_files import CSV_START, JSON_START, as_csv, as_json
    from rssi_records.report.database import ReportDatabase
    from rssi_records.report.page import HTML_START, as_html
    from rssi_records.report.sources import read_report

    no_file = args.out.exists() and not args.out.is_file()
    if no_file or args.out.suffix.lower() in ('.csv', '.json'):
        raise UserError(f'--out {args.out} must name the page, such as report.html')
    files = [
        (args.out, HTML_START, as_html),
        (args.out.with_suffix('.csv'), CSV_START, as_csv),
        (args.out.with_suffix('.json'), JSON_START, as_json),
    ]
    for path, start, _ in files:
        _check_replaceable(path, start.encode())

    try:
        with closing(ReportDatabase()) as database:
            report = read_report(Recording(args.recording, args.namespace), database, args.shipment)
            for path, _, render in files:
                with replacing(path, private=True) as file:
                    # An edited journal can hold half of a surrogate pair, which is shown escaped.
                    file.writelines(s.encode(errors='backslashreplace') for s in render(report))
                print(path)
    except sqlite3.OperationalError as error:
        raise UserError(f'temporary file: {error}. Set TMPDIR to a folder with room') from None


def _check_replaceable(path: Path, start: bytes) -> None:
    if path.exists():
        with open(path, 'rb') as file:
            if file.read(len(start)) not in (start, b''):
                raise UserError(f'{path} exists and is not an earlier report; choose another --out')
