"""Run the control centre: one page for the fleet, incidents and escalation, until Ctrl-C.

`centre-setup` writes its folder. It needs no ROS, and it cannot release or silence anything on a
vehicle.

Example:
    rssi-guard centre /var/lib/rssi-guard-centre
"""

import argparse
import signal
import threading
from pathlib import Path

from rssi_common.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('folder', type=Path, metavar='DIR', help='the folder of centre.yaml')


def run(args: argparse.Namespace) -> None:
    from rssi_centre.page import serving
    from rssi_centre.service import CentreService
    from rssi_centre.settings import load_centre
    from rssi_common.operators import Operators

    settings = load_centre(args.folder)
    if not Operators(settings.keys_path).names():
        raise UserError(f'nobody could log in. Run: rssi-guard operator {args.folder} --add NAME')
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    with CentreService(settings) as service, serving(service) as url:
        print(url, flush=True)
        service.run(stop)
