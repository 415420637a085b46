"""Let the named packages leave for a limited time, while the others stay guarded.

A package that is not inside when the time runs out is an alarm.

Example:
    rssi-guard authorize-removal drum-7 --operator driver --reason "inspection"
"""

import argparse

from rssi_guard import operator_request


def add_arguments(parser: argparse.ArgumentParser) -> None:
    operator_request.add_packages(parser)
    operator_request.add_minutes(parser)
    operator_request.add_reason(parser)
    operator_request.add_operator(parser)


def run(args: argparse.Namespace) -> int:
    fields = {'packages': args.packages, 'duration_s': 60 * args.minutes, 'reason': args.reason}
    return operator_request.send(args, 'authorize_removal', **fields)
