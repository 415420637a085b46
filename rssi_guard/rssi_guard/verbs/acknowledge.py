"""Silence alarms. Each one clears once its cause has gone too.

Example:
    rssi-guard acknowledge --operator driver --reason "police called"
"""

import argparse

from rssi_guard import operating


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        'packages', nargs='*', metavar='PACKAGE', help="default: all, and the vehicle's own alarms"
    )
    operating.add_reason(parser)
    operating.add_request_arguments(parser)


def run(args: argparse.Namespace) -> int:
    return operating.request(args, 'acknowledge', packages=args.packages, reason=args.reason)
