"""The options of the verbs that read a consignment."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from rssi_common.errors import UserError

if TYPE_CHECKING:
    from rssi_common.shipment import Shipment


def add_consignment_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('--sheet', default='', help='of a workbook that has several tables')
    parser.add_argument(
        '--date-order', choices=['dmy', 'mdy'], default='', help='for dates such as 01/02/2027'
    )
    parser.add_argument(
        '--decimal-mark', choices=['.', ','], default='', metavar='MARK', help='. or , for 1.234'
    )


def read_with_options(path: Path, args: argparse.Namespace) -> 'Shipment':
    """Return a consignment's stops and packages, and print the notes about it."""
    from rssi_common.tables.consignment import read_consignment
    from rssi_common.tables.notation import AmbiguousError

    try:
        consignment = read_consignment(
            path, sheet=args.sheet, date_order=args.date_order, decimal_mark=args.decimal_mark
        )
    except AmbiguousError as error:
        flag = f'--{error.option.replace("_", "-")}'
        choices = (
            f'{flag} "{value}"' + f' for {words}' * (words != value)
            for value, words in error.choices.items()
        )
        raise UserError(f'{error}. Use {", or ".join(choices)}') from None
    for note in consignment.notes:
        print(f'{path.name}: {note}', file=sys.stderr)
    return consignment.shipment
