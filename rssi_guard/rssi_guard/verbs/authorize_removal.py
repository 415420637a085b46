"""Let the named packages leave for a limited time, while the others stay guarded.

A package that is not inside when the time runs out is an alarm.

Example:
    rssi-guard authorize-removal drum-7 --operator driver --reason "inspection"
"""

import argparse

from rssi_guard import operating


def add_arguments(parser: argparse.ArgumentParser) -> None:
    operating.add_packages(parser)
    operating.add_minutes(parser)
    operating.add_reason(parser)
    operating.add_request_arguments(parser)


def run(args: argparse.Namespace) -> int:
    fields = {'packages': args.packages, 'duration_s': 60 * args.minutes, 'reason': args.reason}
    return operating.request(args, 'authorize_removal', **fields)
