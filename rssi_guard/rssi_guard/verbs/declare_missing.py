"""Declare packages missing. This acknowledges their alarms.

A missing package stays first in `status` and on the console until `rssi-guard recover`.

Example:
    rssi-guard declare-missing drum-7 --operator driver --reason "police called at 14:05"
"""

import argparse

from rssi_guard import operating


def add_arguments(parser: argparse.ArgumentParser) -> None:
    operating.add_packages(parser)
    operating.add_reason(parser)
    operating.add_request_arguments(parser)


def run(args: argparse.Namespace) -> int:
    return operating.request(args, 'declare_missing', packages=args.packages, reason=args.reason)
