"""The child process that reads an uploaded route: the file comes in, and JSON goes out."""

import json
import sys
from typing import Any

from rssi_common.errors import UserError
from rssi_common.shipment import Shipment, Stop
from rssi_sensors.route.route_file import parse_route


def answer_for(content: bytes, name: str) -> dict[str, Any]:
    """Return a shipment with the route, and a stop for each named point."""
    try:
        route = parse_route(name, content)
    except UserError as error:
        return {'problem': str(error)}
    stops = tuple(Stop(name, position=position) for name, position in route.places.items())
    return {'shipment': Shipment(stops=stops, route=route.encoded).as_dict(), 'notes': route.notes}


if __name__ == '__main__':
    json.dump(answer_for(sys.stdin.buffer.read(), json.loads(sys.argv[1])['name']), sys.stdout)
