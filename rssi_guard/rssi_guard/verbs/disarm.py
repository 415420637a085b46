"""Release packages for a limited time, or sign them off as delivered.

When the time runs out, a package is guarded again, and one that is not inside is an alarm. A
package that is signed off is delivered once it is seen to leave.

Example:
    rssi-guard disarm --operator driver --minutes 20 --reason "restacking at the depot"
    rssi-guard disarm drum-7 --operator driver --delivered
    rssi-guard disarm drum-8 --operator driver --delivered --tag-removed
"""

import argparse

from rssi_common.errors import UserError
from rssi_guard import operator_request


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('packages', nargs='*', metavar='PACKAGE', help='default: all')
    operator_request.add_minutes(parser)
    flags = {
        '--delivered': 'sign them off permanently',
        '--all': 'with --delivered and no names: every package that is not in alarm',
        '--tag-removed': 'with --delivered: their tags were taken off and kept',
    }
    for flag, meaning in flags.items():
        parser.add_argument(flag, action='store_true', help=meaning)
    operator_request.add_reason(parser)
    operator_request.add_operator(parser)


def run(args: argparse.Namespace) -> int:
    if args.all and args.packages:
        raise UserError('give either names or --all')
    if args.delivered and not (args.packages or args.all):
        raise UserError('which packages are delivered? Name them, or give --all')
    return operator_request.send(
        args,
        'disarm',
        packages=args.packages,
        duration_s=60 * args.minutes,
        delivered=args.delivered,
        tag_removed=args.tag_removed,
        reason=args.reason,
    )
