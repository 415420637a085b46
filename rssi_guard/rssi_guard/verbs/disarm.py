"""Release packages for a limited time, or sign them off as delivered.

When the time runs out, a package is guarded again as soon as it rests inside.

Example:
    rssi-guard disarm --operator driver --minutes 20 --reason "restacking at the depot"
    rssi-guard disarm drum-7 --operator driver --delivered
"""

import argparse

from rssi_guard import operating


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('packages', nargs='*', metavar='PACKAGE', help='default: all')
    how = parser.add_mutually_exclusive_group()
    operating.add_minutes(how)
    how.add_argument('--delivered', action='store_true', help='sign them off for good')
    operating.add_reason(parser)
    operating.add_request_arguments(parser)


def run(args: argparse.Namespace) -> int:
    return operating.request(
        args,
        'disarm',
        packages=args.packages,
        duration_s=60 * args.minutes,
        delivered=args.delivered,
        reason=args.reason,
    )
