"""Guard a vehicle: start its nodes, and restart any that ends, until Ctrl-C or SIGTERM.

This does what `ros2 launch rssi_bringup guard.launch.py` does, for computers without `launch`.

Example:
    rssi-guard run truck/vehicle.yaml
"""

import argparse
import signal
import time
from pathlib import Path

from rssi_guard.options import add_namespace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('vehicle', type=Path, metavar='VEHICLE', help='the vehicle file')
    add_namespace(parser)
    parser.add_argument('--composed', action='store_true', help='run the nodes in one process')


def run(args: argparse.Namespace) -> None:
    from rssi_bringup.preflight import claim_vehicle, nodes_to_start
    from rssi_bringup.supervisor import Supervisor
    from rssi_common.last_good import load_in_force
    from rssi_common.watchdog import end_with_any_thread

    end_with_any_thread()
    vehicle = load_in_force(args.vehicle)
    with claim_vehicle(vehicle, args.namespace):
        nodes = nodes_to_start(vehicle, {})
        stops = []
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda received, _: stops.append(received))
        with Supervisor(
            args.vehicle, namespace=args.namespace, composed=args.composed, nodes=nodes
        ):
            while not stops:
                time.sleep(0.1)
