"""Approve a detour: for a limited time, the vehicle may drive, halt and deliver anywhere.

The packages stay guarded, and a parked vehicle stays parked.

Example:
    rssi-guard detour --minutes 45 --operator driver --reason "the bridge is closed"
"""

import argparse

from movement_detector.settings import MAX_RELEASE_S
from rssi_guard import operator_request
from rssi_guard.options import number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    minutes = number(float, 0.01, MAX_RELEASE_S // 60)
    parser.add_argument('--minutes', type=minutes, default=0.0, help='how long (default: 60)')
    parser.add_argument('--end', action='store_true', help='end the detour now')
    operator_request.add_reason(parser)
    operator_request.add_operator(parser)


def run(args: argparse.Namespace) -> int:
    fields = {'duration_s': 60 * args.minutes, 'undo': args.end, 'reason': args.reason}
    return operator_request.send(args, 'approve_detour', **fields)
