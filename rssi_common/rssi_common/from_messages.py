"""Conversions from messages to plain values. It imports no ROS, so it serves decoded bags too."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from rssi_common.causes import Level
from rssi_common.events import Event, Position, Sighting
from rssi_common.shipment import Package, Shipment, Stop, plain_fields
from rssi_common.stamps import seconds_of

if TYPE_CHECKING:
    from sensor_msgs.msg import NavSatFix

    from rssi_msgs import msg

# The fields that an Event and a SecurityEvent have alike
PLAIN_EVENT_FIELDS = (
    *('kind', 'steady_s', 'vehicle', 'shipment', 'package', 'tag', 'operator_name', 'detail'),
    *('duration_s', 'id', 'sequence', 'hash', 'shipment_id', 'stop', 'receiver', 'alarm_id'),
)
PLAIN_PACKAGE_FIELDS = tuple(plain_fields(Package))


def event_from_message(message: msg.SecurityEvent) -> Event:
    """Return the event that a message carries."""
    return Event(
        **{name: getattr(message, name) for name in PLAIN_EVENT_FIELDS},
        stamp=seconds_of(message.header.stamp),
        level=Level(message.level.value),
        cause=message.cause.name,
        subject=message.cause.subject,
        position=position_from_message(message.position),
        last_inside=sighting_from_message(message),
        data=json.loads(message.data or '{}'),
    )


def shipment_from_message(message: msg.Shipment) -> Shipment:
    """Return the shipment that a message carries."""
    return Shipment(
        message.name,
        tuple(
            Stop(stop.name, stop.due, position_from_message(stop.position))
            for stop in message.stops
        ),
        tuple(map(_package, message.packages)),
        message.route,
        message.id,
        seconds_of(message.started),
        seconds_of(message.closed),
        message.time_zone,
        tuple(message.file_marks),
    )


def sighting_from_message(message: msg.SecurityEvent | msg.PackageState) -> Sighting | None:
    """Return when and where the package was last confirmed inside, or None."""
    stamp = seconds_of(message.last_inside)
    return Sighting(stamp, position_from_message(message.last_inside_position)) if stamp else None


def _package(message: msg.Package) -> Package:
    return Package(
        **{name: getattr(message, name) for name in PLAIN_PACKAGE_FIELDS},
        other=dict(zip(message.other_headers, message.other_texts, strict=False)),
    )


def position_from_message(message: msg.Position) -> Position | None:
    """Return the position that a message carries, or None if it is unknown."""
    return Position(message.latitude_deg, message.longitude_deg) if message.known else None


def position_from_fix(fix: NavSatFix) -> Position | None:
    """Return the position, or None for no fix. Some receivers then give 0, 0 or NaN."""
    valid = fix.status.status >= 0 and abs(fix.latitude) <= 90 and abs(fix.longitude) <= 180
    return (
        Position(fix.latitude, fix.longitude) if valid and (fix.latitude or fix.longitude) else None
    )
