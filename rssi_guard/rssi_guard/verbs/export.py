"""Write the scans of a recording as a readings file, for `detect` or a spreadsheet.

Each point is one tag during one shipment, and `time_s` counts from the start of the recording.

Example:
    rssi-guard export data --out trip.csv
"""

import argparse
from pathlib import Path

from rssi_common.errors import UserError
from rssi_common.storage import replacing
from rssi_guard.options import check_new
from rssi_records.bags.arguments import add_recording_arguments, open_recording


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recording_arguments(parser)
    parser.add_argument('--out', type=Path, required=True, metavar='FILE', help='the CSV to write')
    parser.add_argument('--force', action='store_true', help='replace a file that is already there')


def run(args: argparse.Namespace) -> None:
    from rssi_common.readings import write_readings
    from rssi_records.bags.export import readings_of

    recording = open_recording(args)
    if args.out.is_file() and args.out.suffix.lower() != '.csv':
        raise UserError(f'{args.out} exists and is not a CSV file; choose another --out')
    check_new(args.out, args.force)
    with replacing(args.out, private=True) as file:
        for number, readings in enumerate(readings_of(recording)):
            write_readings(file, readings, header=number == 0)
