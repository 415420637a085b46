"""Begin a stop, which releases only that stop's packages, or end it.

A stop ends by itself when all its packages are handed over. After --end, what is still aboard is
guarded again. It has a warning until you give a --reason.

Example:
    rssi-guard stop --operator driver
    rssi-guard stop "North Clinic" --operator driver
    rssi-guard stop --end --operator driver --reason "nobody there"
"""

import argparse

from rssi_common.errors import UserError
from rssi_guard import operator_request


def add_arguments(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument('stop', nargs='?', default='', metavar='STOP', help='default: the next')
    choice.add_argument('--end', action='store_true', help='end the stop that is under way')
    choice.add_argument('--undo', action='store_true', help='that stop was begun by mistake')
    operator_request.add_minutes(parser)
    operator_request.add_reason(parser)
    operator_request.add_operator(parser)


def run(args: argparse.Namespace) -> int:
    if args.end or args.undo:
        return operator_request.send(args, 'end_stop', reason=args.reason, undo=args.undo)
    if args.reason:
        raise UserError('--reason goes with --end or --undo')
    return operator_request.send(args, 'begin_stop', stop=args.stop, duration_s=60 * args.minutes)
