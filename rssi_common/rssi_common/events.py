"""Events: the content of SecurityEvent.msg as plain values, which need no ROS."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from enum import Enum
from typing import Any

from rssi_common.causes import Level


class Kind(str, Enum):
    """The kind of an event. SecurityEvent.msg explains each."""

    RAISED = 'raised'
    CLEARED = 'cleared'
    ACKNOWLEDGED = 'acknowledged'
    LISTED = 'listed'
    UNLISTED = 'unlisted'
    ARMED = 'armed'
    RELEASED = 'released'
    RELEASE_ENDED = 'release_ended'
    SIGNED_OFF = 'signed_off'
    DELIVERED = 'delivered'
    TAG_REMOVED = 'tag_removed'
    TAG_REPLACED = 'tag_replaced'
    MISSING = 'missing'
    RECOVERED = 'recovered'
    EDIT_APPLIED = 'edit_applied'
    SIREN_TESTED = 'siren_tested'
    REFUSED = 'refused'
    DOOR_OPENED = 'door_opened'
    DOOR_SHUT = 'door_shut'
    MODEL_LOADED = 'model_loaded'
    STARTED = 'started'
    MONITORING = 'monitoring'
    STOPPED = 'stopped'
    GAP = 'gap'
    SHIPMENT_STARTED = 'shipment_started'
    SHIPMENT_UPDATED = 'shipment_updated'
    SHIPMENT_CLOSED = 'shipment_closed'
    PACKAGE_UPDATED = 'package_updated'
    PICKED_UP = 'picked_up'
    UNTAGGED = 'untagged'
    STOP_BEGUN = 'stop_begun'
    STOP_ENDED = 'stop_ended'
    STOP_CANCELLED = 'stop_cancelled'
    KEPT_ABOARD = 'kept_aboard'
    RECEIVER_CORRECTED = 'receiver_corrected'
    SHIFT_CHANGED = 'shift_changed'
    FALSE_ALARM = 'false_alarm'
    FALSE_ALARM_WITHDRAWN = 'false_alarm_withdrawn'
    PARKED = 'parked'
    UNPARKED = 'unparked'
    DETOUR_APPROVED = 'detour_approved'
    DETOUR_ENDED = 'detour_ended'


@dataclass(frozen=True)
class Position:
    """A place on the earth, in WGS 84."""

    latitude_deg: float
    longitude_deg: float


@dataclass(frozen=True)
class Sighting:
    """When and where a package was confirmed inside."""

    stamp: float
    position: Position | None = None


@dataclass
class Event:
    """One change of custody or alarm state.

    `kind` and `cause` are plain text, so that the journal of a later release can still be read.
    """

    kind: str
    steady_s: float = 0.0
    stamp: float = 0.0  # seconds since 1970
    vehicle: str = ''
    shipment: str = ''
    package: str = ''
    tag: str = ''
    level: Level = Level.UNKNOWN
    cause: str = ''
    subject: str = ''
    operator_name: str = ''
    detail: str = ''
    duration_s: float = 0.0
    position: Position | None = None
    last_inside: Sighting | None = None
    id: str = ''
    sequence: int = 0
    hash: str = ''
    shipment_id: str = ''
    stop: str = ''
    receiver: str = ''
    alarm_id: str = ''
    data: dict[str, Any] = field(default_factory=dict)  # a Shipment or a Package, from `as_dict`

    def as_dict(self) -> dict[str, Any]:
        """Return plain values for JSON. Optional fields are left out if they are empty."""
        values = {k: value for k, value in vars(self).items() if value or k not in _OPTIONAL}
        return values | {
            'level': self.level.name.lower(),
            'position': self.position and asdict(self.position),
            'last_inside': self.last_inside and asdict(self.last_inside),
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> 'Event':
        """Undo `as_dict`. Anything else raises one of `MALFORMED`."""
        stored = {**_OPTIONAL, **stored}
        return cls(
            **{name: _typed(stored[name], kind) for name, kind in _PLAIN_FIELDS.items()},
            level=Level[stored['level'].upper()],
            position=position_from_dict(stored['position']),
            last_inside=sighting_from_dict(stored['last_inside']),
            data={**stored['data']},
        )


_OPTIONAL = {'shipment_id': '', 'stop': '', 'receiver': '', 'alarm_id': '', 'data': {}}
_PLAIN_FIELDS = {
    name: kind for name, kind in Event.__annotations__.items() if kind in (str, float, int)
}


def sighting_from_dict(stored: Mapping[str, Any] | None) -> Sighting | None:
    """Undo `asdict`."""
    if stored is None:
        return None
    return Sighting(_typed(stored['stamp'], float), position_from_dict(stored['position']))


def position_from_dict(stored: Mapping[str, Any] | None) -> Position | None:
    """Undo `asdict`."""
    if stored is None:
        return None
    return Position(_typed(stored['latitude_deg'], float), _typed(stored['longitude_deg'], float))


def _typed(value: Any, kind: type) -> Any:
    if not isinstance(value, str if kind is str else int | float):
        raise TypeError(value)
    return kind(value)
