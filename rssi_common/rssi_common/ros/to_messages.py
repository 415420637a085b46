"""Conversions from plain values to messages. `rssi_common.from_messages` is the reverse."""

import json
from functools import lru_cache
from typing import Any

from builtin_interfaces.msg import Time
from std_msgs.msg import Header

from rssi_common.events import Event, Position, Sighting
from rssi_common.from_messages import PLAIN_EVENT_FIELDS, PLAIN_PACKAGE_FIELDS
from rssi_common.shipment import Package, Shipment
from rssi_msgs import msg

_LAST_SECOND = 2**31 - 1  # that a ROS time can hold


def as_time(stamp: float) -> Time:
    """Return seconds since 1970 as a ROS time, to the microsecond."""
    sec, nanosec = divmod(round(min(max(stamp, 0), _LAST_SECOND) * 1e6) * 1000, 10**9)
    return Time(sec=sec, nanosec=nanosec)


def event_message(event: Event) -> msg.SecurityEvent:
    """Return the message that carries an event."""
    return msg.SecurityEvent(
        **{name: getattr(event, name) for name in PLAIN_EVENT_FIELDS},
        header=Header(stamp=as_time(event.stamp)),
        level=msg.Level(value=event.level.value),
        cause=msg.Cause(name=event.cause, subject=event.subject),
        position=position_message(event.position),
        **sighting_fields(event.last_inside),
        data=json.dumps(event.data) if event.data else '',
    )


def shipment_message(shipment: Shipment) -> msg.Shipment:
    """Return the message that carries a shipment."""
    return msg.Shipment(
        name=shipment.name,
        stops=[
            msg.Stop(name=stop.name, due=stop.due, position=position_message(stop.position))
            for stop in shipment.stops
        ],
        packages=[_package_message(package) for package in shipment.packages],
        route=shipment.route,
        id=shipment.id,
        started=as_time(shipment.started),
        closed=as_time(shipment.closed),
        time_zone=shipment.time_zone,
        file_marks=list(shipment.file_marks),
    )


@lru_cache(64)  # the packages of one batch share a sighting
def sighting_fields(sighting: Sighting | None) -> dict[str, Any]:
    """Return the `last_inside` fields of a SecurityEvent or a PackageState, by name."""
    if not sighting:
        return {}
    position = position_message(sighting.position)
    return {'last_inside': as_time(sighting.stamp), 'last_inside_position': position}


def _package_message(package: Package) -> msg.Package:
    return msg.Package(
        **{name: getattr(package, name) for name in PLAIN_PACKAGE_FIELDS},
        other_headers=list(package.other),
        other_texts=list(package.other.values()),
    )


def position_message(position: Position | None) -> msg.Position:
    """Return the message that carries a position, or says that it is unknown."""
    return msg.Position(known=True, **vars(position)) if position else msg.Position()
