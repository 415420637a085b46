"""Declare missing packages found. One that is inside is guarded at once.

Example:
    rssi-guard recover drum-7 --operator driver --reason "returned by the police"
"""

import argparse

from rssi_guard import operating


def add_arguments(parser: argparse.ArgumentParser) -> None:
    operating.add_packages(parser)
    operating.add_reason(parser)
    operating.add_request_arguments(parser)


def run(args: argparse.Namespace) -> int:
    return operating.request(args, 'recover', packages=args.packages, reason=args.reason)
