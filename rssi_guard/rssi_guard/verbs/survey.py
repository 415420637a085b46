"""Commission a vehicle: a guided survey, training, a walk-out test and a report.

The vehicle's nodes must be running (`rssi-guard run`), with or without a model. Carry a tag that is
on no package where the guide says. Each stretch is saved as it ends, and the same command resumes.
The cab console's Survey page is the same guide.

Example:
    rssi-guard survey vehicle.yaml
    rssi-guard survey vehicle.yaml --afresh --tag spare2
"""

import argparse
import getpass
from contextlib import closing
from pathlib import Path

from rssi_guard.options import add_namespace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add('vehicle', type=Path, metavar='VEHICLE', help='the vehicle file')
    add('--tag', default='', help='the tag to carry (default: as before, or the first spare one)')
    add('--afresh', action='store_true', help='set the survey so far aside, and begin another')
    add('--by', metavar='NAME', help='the installer, for the report (default: the user)')
    add_namespace(parser)


def run(args: argparse.Namespace) -> None:
    from rssi_common.ros.client import Client
    from rssi_common.vehicle import load_vehicle
    from rssi_console.ros.terminal import guide_in_terminal
    from rssi_console.survey.store import SurveyStore

    store = SurveyStore(load_vehicle(args.vehicle), args.tag, afresh=args.afresh)
    with closing(store), Client(args.namespace) as client:
        guide_in_terminal(store, client, args.by or getpass.getuser())
