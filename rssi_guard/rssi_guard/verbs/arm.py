"""Check that the vehicle is ready for a trip, and guard its packages now.

It lists whatever is not ready, and then arms nothing unless --force is given. A package that rests
inside is guarded without this command; use it as the test before departure.

Example:
    rssi-guard arm --operator driver
"""

import argparse

from rssi_guard import operator_request


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('packages', nargs='*', metavar='PACKAGE', help='default: all')
    parser.add_argument('--force', action='store_true', help='arm even if something is not ready')
    operator_request.add_operator(parser)


def run(args: argparse.Namespace) -> int:
    return operator_request.send(args, 'arm', packages=args.packages, force=args.force)
