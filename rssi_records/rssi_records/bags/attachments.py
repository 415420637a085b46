"""What a bag carries besides messages, so that it replays with no other file."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from typing import Any

from rssi_common.shipment import Package
from rssi_common.vehicle import VERSION, Vehicle

# The names of the attachments
VEHICLE = 'vehicle.yaml'
MODEL = 'model.npz'


def describe(vehicle: Vehicle, parameters: Mapping[str, Mapping[str, Any]]) -> bytes:
    """Return a vehicle file with only what detection depends on, and these nodes' parameters.

    Networks, accounts, commands and the places of keys are left out.
    """
    return vehicle_file(
        name=vehicle.name,
        shipment=vehicle.shipment,
        shipment_entered=vehicle.shipment_entered,
        anchors=_by_name(vehicle.anchors.values()),
        tags=_by_name(vehicle.tags.values()),
        packages=_by_name(vehicle.packages.values(), Package.as_dict),
        **parameters,
    )


def vehicle_file(**keys: Any) -> bytes:
    """Return a vehicle file whose model and data lie beside it. JSON is YAML."""
    document = {'version': VERSION, 'model': MODEL, **keys}
    return json.dumps(document, ensure_ascii=False).encode()


def _by_name(
    records: Iterable[Any], as_dict: Callable[[Any], dict[str, Any]] = asdict
) -> dict[str, dict[str, Any]]:
    return {fields.pop('name'): fields for fields in map(as_dict, records)}
