"""Declare packages missing. This acknowledges their alarms.

A missing package stays first in `status` and on the console until `rssi-guard recover`.

Example:
    rssi-guard declare-missing drum-7 --operator driver --reason "police called at 14:05"
"""

import argparse

from rssi_guard import operator_request


def add_arguments(parser: argparse.ArgumentParser) -> None:
    operator_request.add_packages(parser)
    operator_request.add_reason(parser)
    operator_request.add_operator(parser)


def run(args: argparse.Namespace) -> int:
    return operator_request.send(
        args, 'declare_missing', packages=args.packages, reason=args.reason
    )
