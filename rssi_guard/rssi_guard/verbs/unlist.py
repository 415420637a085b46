"""Take packages off the shipment that were entered by mistake, or that are missing.

A guarded package must read as inside, and needs a --reason. A missing package is still shown, but
the vehicle can be secure again.

Example:
    rssi-guard unlist drum-7 --operator driver --reason "not loaded"
"""

import argparse

from rssi_guard import operator_request


def add_arguments(parser: argparse.ArgumentParser) -> None:
    operator_request.add_packages(parser)
    operator_request.add_reason(parser)
    operator_request.add_operator(parser)


def run(args: argparse.Namespace) -> int:
    return operator_request.send(args, 'unlist', packages=args.packages, reason=args.reason)
