"""Add a package to the shipment, or all those of a consignment.

Switch each tag on first. A package that is listed already gets the new description.

Example:
    rssi-guard pick-up generator-3 tag2 --operator driver --nuclide Mo-99 --stop Depot
    rssi-guard pick-up --table returns.csv --operator driver
"""

import argparse
from pathlib import Path

from rssi_common.errors import UserError
from rssi_common.shipment import Package, Shipment
from rssi_guard import operator_request
from rssi_guard.consignment_options import add_consignment_options, read_with_options

_TEXTS = {
    'description': 'its contents, in words',
    'un_number': 'such as UN2915',
    'nuclide': 'such as Mo-99',
    'activity': 'such as "3.7 GBq"',
    'consignee': 'who is to receive it',
    'stop': 'where it is to be delivered',
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add('package', nargs='?', default='', metavar='PACKAGE', help='its name')
    add('tag', nargs='?', default='', metavar='TAG', help='default: pair it later')
    add('--untagged', action='store_true', help='it travels without a tag, and is not guarded')
    for name, meaning in _TEXTS.items():
        add(f'--{name.replace("_", "-")}', default='', help=meaning)
    add('--table', type=Path, help='a consignment, in place of one package')
    add('--force', action='store_true', help='even if a tag is silent')
    add_consignment_options(parser)
    operator_request.add_operator(parser)


def run(args: argparse.Namespace) -> int:
    if bool(args.package) == bool(args.table):
        raise UserError('give either a package or --table')
    if args.tag and args.untagged:
        raise UserError('give either a tag or --untagged')
    if args.table:
        shipment = read_with_options(args.table, args)
    else:
        texts = {name: getattr(args, name) for name in _TEXTS}
        package = Package(args.package, args.tag, untagged=args.untagged, **texts)
        shipment = Shipment(packages=(package,))
    return operator_request.send(args, 'pick_up', shipment=shipment, force=args.force)
