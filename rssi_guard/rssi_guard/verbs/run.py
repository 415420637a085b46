"""Guard a vehicle: start its nodes, and restart any that ends, until Ctrl-C or SIGTERM.

This does what `ros2 launch rssi_bringup guard.launch.py` does, for computers without `launch`.

Example:
    rssi-guard run truck/vehicle.yaml
"""

import argparse
import logging
import signal
import time
from pathlib import Path

from rssi_guard.options import add_namespace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('vehicle', type=Path, metavar='VEHICLE', help='the vehicle file')
    add_namespace(parser)
    parser.add_argument('--composed', action='store_true', help='run the nodes in one process')


def run(args: argparse.Namespace) -> None:
    from movement_detector.model import load_model
    from movement_detector.store import check_unused, has_guarded_packages
    from rssi_common.dds import live_domain
    from rssi_common.errors import UserError
    from rssi_common.keys import load_keys
    from rssi_guard.doctor.running import is_running
    from rssi_guard.system import System

    system = System(args.vehicle, namespace=args.namespace, composed=args.composed)
    check_unused(system.vehicle.data_path)
    if is_running('detector', live_domain(), system.namespace):
        raise UserError(f'a vehicle is already running in {system.namespace}; use --namespace')
    load_keys(system.vehicle.keys_path)
    if (model := system.vehicle.model_path).exists():
        if not has_guarded_packages(system.vehicle.data_path):  # else silence must still alarm
            load_model(model)
    else:
        logging.warning(
            '%s is missing: nothing is guarded until `rssi-guard survey` makes it', model
        )
    stops = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: stops.append(received))
    with system:
        while not stops:
            time.sleep(0.1)
