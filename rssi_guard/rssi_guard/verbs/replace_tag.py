"""Guard a package by another tag, and write that tag in the manifest.

Switch the new tag on and fix it to the package first. The alarms of the old tag are acknowledged.

Example:
    rssi-guard replace-tag truck/vehicle.yaml drum-7 tag9 --operator driver --reason "flat battery"
"""

import argparse
from pathlib import Path

from rssi_common.vehicle import editing, load_vehicle
from rssi_guard import operator_request


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add('vehicle', type=Path, metavar='VEHICLE', help='the vehicle file')
    add('package', metavar='PACKAGE', help='as the manifest names it')
    add('tag', nargs='?', default='', metavar='TAG', help='default: the one in the manifest')
    operator_request.add_reason(parser)
    operator_request.add_operator(parser)


def run(args: argparse.Namespace) -> int:
    vehicle = load_vehicle(args.vehicle)
    tag = {name.casefold(): name for name in vehicle.tags}.get(args.tag.casefold(), args.tag)
    code = operator_request.send(
        args, 'replace_tag', package=args.package, tag=tag, reason=args.reason
    )
    listed = vehicle.packages.get(args.package)
    if code == 0 and listed and tag not in ('', listed.tag):
        with editing(args.vehicle) as document:
            entry = document['packages'][args.package]
            entry[next(key for key in entry if key.lower() == 'tag')] = tag
    return code
