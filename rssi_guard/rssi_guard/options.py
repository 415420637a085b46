"""Types for the verbs' arguments."""

import argparse
from collections.abc import Callable
from typing import TypeVar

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
