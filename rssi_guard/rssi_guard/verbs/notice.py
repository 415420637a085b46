"""Write the notice of a missing package: one printable HTML page.

It says what the package holds, where and when it was last confirmed inside, and who was told. It
needs only the journal. It also works for a package in alarm that nobody has declared missing yet.

Example:
    rssi-guard notice data drum-7 --out notice.html
"""

import argparse
import unicodedata
from pathlib import Path

from rssi_records.report import output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('folder', type=Path, metavar='DIR', help="a vehicle's data folder")
    parser.add_argument('package', metavar='PACKAGE', help='its name')
    parser.add_argument('--out', type=Path, required=True, metavar='FILE', help='the page to write')
    output.add_time_zone_argument(parser)


def run(args: argparse.Namespace) -> None:
    from rssi_records.bags.recording import Recording
    from rssi_records.report.notice import as_notice, read_loss
    from rssi_records.report.rendering import page_start
    from rssi_records.report.sources import temporary_database

    output.check_page_name(args.out)
    output.check_replaceable(args.out, page_start('notice'), 'notice')
    with temporary_database() as database:
        package = unicodedata.normalize('NFC', args.package)
        report, loss = read_loss(Recording(args.folder), database, package)
        report.zone = args.time_zone
        output.write_text(args.out, as_notice(report, loss, args.folder))
