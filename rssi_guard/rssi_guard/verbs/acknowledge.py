"""Silence alarms. Each one clears once its cause has gone too.

Example:
    rssi-guard acknowledge --operator driver --reason "police called"
"""

import argparse

from rssi_guard import operator_request


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        'packages', nargs='*', metavar='PACKAGE', help="default: all, and the vehicle's own alarms"
    )
    operator_request.add_reason(parser)
    operator_request.add_operator(parser)


def run(args: argparse.Namespace) -> int:
    return operator_request.send(args, 'acknowledge', packages=args.packages, reason=args.reason)
