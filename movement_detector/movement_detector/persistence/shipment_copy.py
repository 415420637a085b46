"""A copy of the shipment outside the data folder, for when the journal and snapshots are lost."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from movement_detector.custody.manifest import Manifest
from rssi_common.errors import UserError
from rssi_common.last_good import copy_of
from rssi_common.shipment import Shipment
from rssi_common.vehicle import Vehicle
from rssi_common.versioned import versioned_json

VERSION = 1


def copy_path(vehicle: Vehicle) -> Path:
    return copy_of(vehicle.path.with_name(f'{vehicle.path.name}.shipment.json'))


def encode_copy(manifest: Manifest) -> bytes | None:
    """Return the shipment with the packages that are aboard, or None if there are none."""
    aboard = tuple(replace(p.entry, tag=p.tag) for p in manifest if p.is_aboard)
    stored = {'version': VERSION, **replace(manifest.shipment, packages=aboard).as_dict()}
    return json.dumps(stored).encode() if aboard else None


def read_shipment_copy(vehicle: Vehicle) -> Shipment | None:
    """Return the copy, if there is one that can be read."""
    path = copy_path(vehicle)
    with suppress(UserError, OSError), versioned_json(path, path.read_bytes(), VERSION, '') as kept:
        return Shipment.from_dict(kept)
    return None
