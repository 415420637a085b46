"""List a vehicle's or a centre's operators, add one, change a secret or remove one.

A secret is asked for, or read from standard input. A running vehicle uses the change at once,
and journals it if packages are in custody.

Example:
    rssi-guard operator truck/vehicle.yaml --add driver
"""

import argparse
import sys
from pathlib import Path

from rssi_common.errors import UserError
from rssi_guard.operator_request import read_secret


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        'vehicle', type=Path, metavar='VEHICLE', help="the vehicle file, or a centre's folder"
    )
    change = parser.add_mutually_exclusive_group()
    change.add_argument('--add', metavar='NAME', help='add an operator, or set a new secret')
    change.add_argument('--remove', metavar='NAME', help='remove an operator')


def run(args: argparse.Namespace) -> None:
    from rssi_centre.settings import FILE_NAME, load_centre
    from rssi_common.last_good import load_in_force
    from rssi_common.operators import Operators

    if args.vehicle.name == FILE_NAME or (args.vehicle / FILE_NAME).is_file():
        folder = args.vehicle if args.vehicle.is_dir() else args.vehicle.parent
        operators = Operators(load_centre(folder).keys_path)
    else:
        operators = Operators.in_force(load_in_force(args.vehicle))
    if args.add is not None:
        secret = read_secret(f'New secret of {args.add}: ')
        if sys.stdin.isatty() and read_secret('Again: ') != secret:
            raise UserError('the two secrets differ, so nothing was changed')
        operators.add(args.add, secret)
    if args.remove is not None:
        operators.remove(args.remove)
    for name in operators.names():
        print(name)
