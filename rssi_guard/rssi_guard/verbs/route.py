"""Give the open shipment its planned route, from a GPX, GeoJSON or KML file.

A named point in the file gives its position to the shipment's stop of the same name. The route is
watched only with `route: {enabled: true}` in the vehicle file.

Example:
    rssi-guard route monday.gpx --operator driver
    rssi-guard route monday.gpx --check
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from rssi_common.errors import UserError
from rssi_common.shipment import Shipment
from rssi_guard import operator_request
from rssi_guard.options import add_namespace

WAIT_S = 15


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('file', type=Path, metavar='FILE', help='as a route planner exports it')
    who = parser.add_mutually_exclusive_group(required=True)
    who.add_argument('--operator', help='who is asking; the secret is asked for')
    who.add_argument('--check', action='store_true', help='only say what the file holds')
    add_namespace(parser)


def run(args: argparse.Namespace) -> int:
    from rssi_sensors.route.route_file import read_route

    route = read_route(args.file)
    print(*route.notes)
    if args.check:
        print(f'Named points: {", ".join(map(repr, route.places)) or "none"}.')
        return 0

    places = {name.casefold(): position for name, position in route.places.items()}
    stops = [
        replace(stop, position=places.get(stop.name.casefold(), stop.position))
        for stop in _open_shipment(args.namespace).stops
    ]
    if unplaced := [stop.name for stop in stops if not stop.position]:
        _note(f'These stops have no position, so it is not checked: {", ".join(unplaced)}.')
    change = Shipment(stops=tuple(stops), route=route.encoded)
    return operator_request.send(args, 'pick_up', shipment=change)


def _open_shipment(namespace: str) -> Shipment:
    from rssi_common.from_messages import shipment_from_message
    from rssi_common.ros import topics
    from rssi_common.ros.client import Client

    with Client(namespace) as client:
        shipments, states = client.listen(topics.SHIPMENT), client.listen(topics.ALARM)
        try:
            state, shipment = states.wait_for(timeout=WAIT_S), shipments.wait_for(timeout=WAIT_S)
        except TimeoutError:
            raise UserError(f'no detector is reporting in namespace {client.namespace}') from None
    if not state.shipment_open:
        raise UserError('no shipment is open. Load one first')
    if all(report.sensor != 'route' for report in state.sensors):
        _note('The route node is not running, so nothing watches the route.')
    return shipment_from_message(shipment)


def _note(text: str) -> None:
    print(text, file=sys.stderr)
