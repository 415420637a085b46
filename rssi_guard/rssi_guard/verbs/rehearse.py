"""Rehearse a delivery day on the cab console, with a simulated truck.

The truck drives, opens its doors and unloads, and waits for the crew at each step. The day has
three stops, a flat tag, a false alarm, a pick-up, a change of shift and a theft. The command prints
the console's address, two logins and the path of a sample consignment. It ends with the shipment.

Example:
    rssi-guard rehearse
    rssi-guard rehearse --host 192.168.1.20 --record day
"""

import argparse
import signal
from pathlib import Path

from rssi_guard.options import number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add('--host', default='127.0.0.1', help="this computer's IP address, for a phone to reach")
    add(
        '--drive',
        type=number(float, 1, 3600),
        default=20,
        metavar='SECONDS',
        help='from one stop to the next (default: %(default)s)',
    )
    add('--record', type=Path, metavar='DIR', help='keep the journal and a bag in this folder')


def run(args: argparse.Namespace) -> None:
    from rssi_guard.demo.rehearsal import run_rehearsal

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    run_rehearsal(args.host, args.drive, args.record)
