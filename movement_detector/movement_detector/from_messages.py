"""Read the guard's values from messages, whether ROS or a bag decoded them. It imports no ROS."""

from dataclasses import replace
from typing import Any

from movement_detector.custody.conditions import Condition
from movement_detector.custody.package import CLOSED
from movement_detector.custody.saved import SavedPackage, SavedState
from movement_detector.custody.vehicle_mode import VehicleMode
from rssi_common.causes import Custody, Level
from rssi_common.events import Event, Kind
from rssi_common.from_messages import position_from_message, sighting_from_message
from rssi_common.shipment import Shipment
from rssi_common.stamps import seconds_of


def saved_from_message(state: Any, shipment: Shipment | None = None) -> SavedState:
    """Return the custody and the latched alarms of an AlarmState, with its shipment if known."""
    saved = SavedState(tags_connected=state.steady_s > 0)
    saved.stop, saved.visited_stops = state.stop, list(state.visited_stops)
    saved.on_duty, saved.shipment = state.on_duty, shipment and replace(shipment, packages=())
    place, stamp = position_from_message(state.parked_position), seconds_of(state.header.stamp)
    saved.mode = VehicleMode(state.parked, place, stamp, state.detour_remaining_s)
    entries = {entry.name: entry for entry in shipment.packages} if shipment else {}
    for package in state.packages:
        entry = entries.get(package.name)
        saved.packages[package.name] = SavedPackage(
            package.tag,
            state.shipment,
            Custody(package.custody.value),
            package.release_remaining_s,
            last_inside=sighting_from_message(package),
            tag_removed=package.tag_removed,
            shipment_id=state.shipment_id,
            entry=entry,
            listed=not entry or state.shipment_open or package.custody.value not in CLOSED,
            receiver=package.receiver,
            kept_aboard=bool(entry and entry.stop in saved.visited_stops and not package.due),
        )
    for name, holder in [('', state), *((package.name, package) for package in state.packages)]:
        for each in holder.conditions:
            if each.level.value == Level.ALARM:
                raised = Event(Kind.RAISED.value, stamp=seconds_of(each.since), package=name)
                raised.level, raised.detail = Level.ALARM, each.detail
                raised.cause, raised.subject = each.cause.name, each.cause.subject
                saved.alarms.append(Condition(raised, each.present, each.acknowledged_by))
    return saved
