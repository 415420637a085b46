"""Take over the shift. The operator who takes over runs this.

It refuses, and says why, unless every package in custody reads as inside and has no alarm.

Example:
    rssi-guard change-shift --operator relief
"""

import argparse

from rssi_guard import operator_request


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('--force', action='store_true', help='even if not all is aboard')
    operator_request.add_reason(parser)
    operator_request.add_operator(parser)


def run(args: argparse.Namespace) -> int:
    return operator_request.send(args, 'change_shift', force=args.force, reason=args.reason)
