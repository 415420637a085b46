"""Begin a shipment from a consignment: a CSV file or a workbook.

To correct the open shipment, load it again with the same name. Packages that are in custody stay
guarded and listed in either case.

Example:
    rssi-guard load consignment.xlsx --shipment 2027-014 --operator driver
"""

import argparse
from dataclasses import replace
from pathlib import Path

from rssi_guard import operator_request
from rssi_guard.consignment_options import add_consignment_options, read_with_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('consignment', type=Path, metavar='CONSIGNMENT', help='CSV or .xlsx')
    parser.add_argument('--shipment', default='', help="its name (default: the file's)")
    add_consignment_options(parser)
    operator_request.add_operator(parser)


def run(args: argparse.Namespace) -> int:
    shipment = read_with_options(args.consignment, args)
    name = args.shipment or shipment.name or args.consignment.stem
    return operator_request.send(args, 'load_shipment', shipment=replace(shipment, name=name))
