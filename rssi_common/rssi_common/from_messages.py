"""Conversions from messages to events. It imports no ROS, so it serves decoded bags too."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rssi_common.causes import Level
from rssi_common.events import Event, Position, Sighting
from rssi_common.stamps import seconds_of

if TYPE_CHECKING:
    from rssi_msgs import msg

# The fields that an Event and a SecurityEvent have alike
PLAIN_EVENT_FIELDS = (
    *('kind', 'steady_s', 'vehicle', 'shipment', 'package', 'tag', 'operator_name', 'detail'),
    *('duration_s', 'id', 'sequence', 'hash'),
)


def event_from_message(message: msg.SecurityEvent) -> Event:
    """Return the event that a message carries."""
    return Event(
        **{name: getattr(message, name) for name in PLAIN_EVENT_FIELDS},
        stamp=seconds_of(message.header.stamp),
        level=Level(message.level.value),
        cause=message.cause.name,
        subject=message.cause.subject,
        position=_position(message.position),
        last_inside=sighting_from_message(message),
    )


def sighting_from_message(message: msg.SecurityEvent | msg.PackageState) -> Sighting | None:
    """Return when and where the package was last confirmed inside, or None."""
    stamp = seconds_of(message.last_inside)
    return Sighting(stamp, _position(message.last_inside_position)) if stamp else None


def _position(message: msg.Position) -> Position | None:
    return Position(message.latitude_deg, message.longitude_deg) if message.known else None
