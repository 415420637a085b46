"""Let one package leave for a limited time, while the others stay guarded.

Example:
    rssi-guard authorize-removal drum-7 --operator driver --reason "inspection"
"""

import argparse

from rssi_guard import operating


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('package', metavar='PACKAGE', help='as the manifest names it')
    operating.add_minutes(parser)
    operating.add_reason(parser)
    operating.add_request_arguments(parser)


def run(args: argparse.Namespace) -> int:
    fields = {'package': args.package, 'duration_s': 60 * args.minutes, 'reason': args.reason}
    return operating.request(args, 'authorize_removal', **fields)
