"""End the shipment.

It refuses, and says why, while a package is not delivered. With --force, a package that is still
aboard stays guarded, and joins the next shipment.

Example:
    rssi-guard close-shipment --operator driver
"""

import argparse

from rssi_guard import operator_request


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('--force', action='store_true', help='even if not all is delivered')
    operator_request.add_reason(parser)
    operator_request.add_operator(parser)


def run(args: argparse.Namespace) -> int:
    return operator_request.send(args, 'close_shipment', force=args.force, reason=args.reason)
