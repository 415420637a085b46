"""End the parked state, before you open a door or drive on.

Example:
    rssi-guard unpark --operator driver
"""

import argparse

from rssi_guard import operator_request


def add_arguments(parser: argparse.ArgumentParser) -> None:
    operator_request.add_reason(parser)
    operator_request.add_operator(parser)


def run(args: argparse.Namespace) -> int:
    return operator_request.send(args, 'unpark', reason=args.reason)
