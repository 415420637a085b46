"""Types and checks for the verbs' arguments."""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from rssi_common.errors import UserError

Number = TypeVar('Number', int, float)


def number(kind: type[Number], least: float, most: float) -> Callable[[str], Number]:
    """Return an argparse type that takes a number in this range."""

    def parse(text: str) -> Number:
        value = kind(text)
        if not least <= value <= most:
            raise argparse.ArgumentTypeError(f'{text} is not between {least:,} and {most:,}')
        return value

    parse.__name__ = 'whole number' if kind is int else 'number'  # argparse shows it in errors
    return parse


def renamings(text: str) -> list[tuple[str, str]]:
    """Parse `a=b,c` into (a, b) and (c, c), as an argparse type."""
    items = [[side.strip() for side in item.split('=', 1)] for item in text.split(',')]
    if not all(map(all, items)):
        raise argparse.ArgumentTypeError(f'{text!r} has an empty name')
    return [(sides[0], sides[-1]) for sides in items]


def check_new(path: Path, force: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse to write over a file without `--force`, and over an input even with it."""
    if path.is_dir():
        raise UserError(f'{path} is a folder; name a file')
    if not path.is_file():
        return
    if any(source.exists() and path.samefile(source) for source in inputs):
        raise UserError(f'{path} is an input; choose another --out')
    if not force:
        raise UserError(f'{path} exists; choose another --out, or replace it with --force')


def add_namespace(parser: argparse.ArgumentParser) -> None:
    """Add `--namespace`, for the verbs that start a vehicle's nodes or talk to them."""
    parser.add_argument('--namespace', default='', help="the vehicle's ROS namespace")


def add_filter_arguments(parser: argparse._ActionsContainer) -> None:
    """Add the Gaussian filter's `--window` and `--sigmas`."""
    from rssi_filter.gaussian import SIGMAS, SIGMAS_LIMITS, WINDOW, WINDOW_LIMITS

    parser.add_argument(
        '--window',
        type=number(int, *WINDOW_LIMITS),
        default=WINDOW,
        help='rounds in the Gaussian filter (default: %(default)s)',
    )
    parser.add_argument(
        '--sigmas',
        type=number(float, *SIGMAS_LIMITS),
        default=SIGMAS,
        help='the filter keeps readings this near to the mean (default: %(default)s)',
    )
