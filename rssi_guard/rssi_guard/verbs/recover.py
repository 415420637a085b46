"""Declare missing packages found. One that is inside is guarded at once.

Example:
    rssi-guard recover drum-7 --operator driver --reason "returned by the police"
"""

import argparse

from rssi_guard import operator_request


def add_arguments(parser: argparse.ArgumentParser) -> None:
    operator_request.add_packages(parser)
    operator_request.add_reason(parser)
    operator_request.add_operator(parser)


def run(args: argparse.Namespace) -> int:
    return operator_request.send(args, 'recover', packages=args.packages, reason=args.reason)
