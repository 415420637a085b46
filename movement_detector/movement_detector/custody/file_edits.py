"""Apply edits of the vehicle file's `shipment` and `packages` to the manifest.

Operators change the manifest too, so only what has changed in the file is applied. To find that,
the shipment keeps a *mark* for each entry that the file last had: a hash of the entry's name,
followed by a hash of its content. The file's `shipment` is the entry with no name.
"""

import hashlib
import json
from dataclasses import replace

from movement_detector.custody.manifest import Manifest
from movement_detector.custody.saved import SavedState
from rssi_common.shipment import Shipment, with_stops_of
from rssi_common.vehicle import Vehicle

_DIGITS = 12


def apply_file_edits(manifest: Manifest, vehicle: Vehicle, now: float, stamp: float) -> None:
    """Change the manifest's entries as the file has changed. Another shipment begins a new one."""
    marks = {name: _mark(name, entry.as_dict()) for name, entry in vehicle.packages.items()}
    heading = _heading(vehicle.shipment, vehicle)
    before, after = set(manifest.shipment.file_marks), (heading, *marks.values())
    if before == set(after):
        return
    is_new = heading not in before
    changed = [vehicle.packages[name] for name in marks if is_new or marks[name] not in before]
    named_before = {mark[:_DIGITS] for mark in before}
    for name in list(manifest.entries):
        if name not in marks and _hash(name) in named_before:
            del manifest.entries[name]
    if is_new or not manifest.shipment.is_open:
        if changed or (is_new and (vehicle.shipment or manifest.shipment.is_open)):
            stops = with_stops_of(changed)
            manifest.begin(Shipment(vehicle.shipment, stops, file_marks=after), now, stamp)
        elif not manifest.shipment.started:  # the first shipment takes these marks over
            manifest.shipment = replace(manifest.shipment, file_marks=after)
            return
    manifest.entries |= {entry.name: entry for entry in changed}
    manifest.update(now, stops=with_stops_of(changed, manifest.shipment.stops), file_marks=after)


def with_shipment(saved: SavedState, vehicle: Vehicle, stamp: float) -> SavedState:
    """Return a state that has a shipment if it has packages. That of version 0.2.0 has none."""
    if (saved.shipment and saved.shipment.started) or not saved.packages:
        return saved
    last = list(saved.packages.values())[-1]
    marks = (_heading(last.shipment, vehicle),)
    shipment = Shipment(last.shipment, id=last.shipment_id, file_marks=marks)
    return replace(saved, shipment=replace(shipment, started=max(stamp, 1.0)))


def _heading(name: str, vehicle: Vehicle) -> str:
    return _mark('', [name, vehicle.shipment_entered])


def _mark(name: str, content: object) -> str:
    return _hash(name) + _hash(content)


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:_DIGITS]
