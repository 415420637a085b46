"""Steal a package from a simulated truck, and watch the real nodes raise the alarm.

Simulated tags report over TCP to the same nodes that run on a vehicle. The demo prints the cab
console's address and login, and goes on while that page is open. Left alone, it ends on the alarm.
It runs in ROS_DOMAIN_ID if that is set, and otherwise in a spare domain.

Example:
    rssi-guard demo
    rssi-guard demo --headless --record trip
    rssi-guard demo --fleet
"""

import argparse
import signal
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--headless',
        action='store_true',
        help='no console; end within 45 s, with code 0 only if the stolen package alone alarmed',
    )
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument(
        '--record', type=Path, metavar='DIR', help='keep the journal and a bag in this folder'
    )
    kind.add_argument(
        '--fleet',
        action='store_true',
        help='show the control centre with twelve trucks; it needs Mosquitto. With --headless, '
        'end with code 0 only if the centre saw one theft and one silent truck',
    )


def run(args: argparse.Namespace) -> int:
    from rssi_guard.demo.main import run_demo

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if args.fleet:
        from rssi_guard.demo.fleet import run_fleet_demo

        return run_fleet_demo(args.headless)
    return run_demo(args.headless, args.record)
