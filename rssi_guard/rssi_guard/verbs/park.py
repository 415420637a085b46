"""Park the vehicle. From now on, an open door or any movement is an alarm.

This needs `route: {enabled: true}` in the vehicle file. It lasts through restarts, until `unpark`.

Example:
    rssi-guard park --operator driver
"""

import argparse

from rssi_guard import operator_request


def add_arguments(parser: argparse.ArgumentParser) -> None:
    operator_request.add_reason(parser)
    operator_request.add_operator(parser)


def run(args: argparse.Namespace) -> int:
    return operator_request.send(args, 'park', reason=args.reason)
