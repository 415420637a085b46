"""Declare alarms false, and acknowledge them.

It covers the alarms that stand, or else the last ones. It refuses while a cause has not gone.

Example:
    rssi-guard false-alarm drum-7 --operator driver --reason "it slid to the door"
"""

import argparse

from rssi_guard import operator_request


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add('packages', nargs='*', metavar='PACKAGE', help="default: all, and the vehicle's own alarms")
    add('--undo', action='store_true', help='withdraw the last such declaration')
    operator_request.add_reason(parser)
    operator_request.add_operator(parser)


def run(args: argparse.Namespace) -> int:
    return operator_request.send(
        args, 'declare_false_alarm', packages=args.packages, reason=args.reason, undo=args.undo
    )
