"""The uplink's JSON payloads, read into checked values. Anything else raises one of `MALFORMED`."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from rssi_common import journal
from rssi_common.causes import Level
from rssi_common.events import Event, Position, Sighting, sighting_from_dict

MAX_TEXT_CHARACTERS = 200
MAX_REASONS = 50
MAX_PACKAGES = 5000
MAX_CONDITIONS = 20_000
LAST_STAMP = 2.0**33  # in the year 2242

Value = TypeVar('Value')
_Members = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Heartbeat:
    """What a vehicle says of itself as a whole. docs/uplink.md explains the members."""

    shipment: str
    shipment_open: bool
    monitoring: bool
    secure: bool
    why_not_secure: tuple[str, ...]
    level: str
    faults: tuple[str, ...]
    head: journal.Head | None
    position: Position | None

    @property
    def in_service(self) -> bool:
        """Whether it has packages aboard or a shipment under way."""
        return self.shipment_open or 'empty' not in self.why_not_secure


@dataclass(frozen=True, slots=True)
class ReportedCondition:
    """A warning, alarm or fault. `package` is empty for one of the vehicle as a whole."""

    package: str
    level: str
    cause: str
    subject: str
    since: float
    acknowledged_by: str


@dataclass(frozen=True, slots=True)
class ReportedPackage:
    """One package in a vehicle's state."""

    name: str
    custody: str
    level: str
    last_inside: Sighting | None


@dataclass(frozen=True)
class ReportedState:
    """A vehicle's whole state."""

    heartbeat: Heartbeat
    stamp: float
    packages: list[ReportedPackage]
    conditions: list[ReportedCondition]
    omitted_packages: int


def parse_heartbeat(payload: bytes) -> Heartbeat:
    return _heartbeat(_members(payload))


def parse_state(payload: bytes) -> ReportedState:
    members = _members(payload)
    packages = members['packages']
    conditions = [*_conditions('', members)]
    for name, package in packages.items():
        conditions += _conditions(name, package)
    if len(packages) > MAX_PACKAGES or len(conditions) > MAX_CONDITIONS:
        raise ValueError('too many entries')
    return ReportedState(
        _heartbeat(members),
        _stamp(members['stamp'] or 0),
        [
            ReportedPackage(
                _text(name),
                _text(package['custody']),
                _text(package['level']),
                _sighting(members['last_inside'].get(name)),
            )
            for name, package in packages.items()
        ],
        conditions,
        _count(members.get('omitted', {}).get('packages', 0)),
    )


def parse_event(payload: bytes) -> tuple[Event, bytes | None]:
    """Return an event, and its line of the journal if the payload is that whole record."""
    members = _members(payload)
    blank = Event('').as_dict()  # a shortened event lacks members
    event = Event.from_dict(blank | members)
    _stamp(event.stamp), _count(event.sequence), _position(members.get('position'))
    line = json.dumps(members).encode() + b'\n'
    whole = len(line) < journal.MAX_LINE_BYTES and journal.is_intact(line)
    return event, line if whole and event.sequence and journal.parse_line(line) else None


def parse_head(payload: bytes) -> journal.Head:
    return _head(_members(payload))


def is_alarm(level: str) -> bool:
    return level == Level.ALARM.name.lower()


def printable(text: str) -> str:
    """Return a vehicle's text as one short line, with each invisible character escaped."""
    text = text[:MAX_TEXT_CHARACTERS]
    if text.isprintable():
        return text
    return ''.join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _members(payload: bytes) -> dict[str, Any]:
    members = json.loads(payload)
    if members['version'] != 1:
        raise ValueError('another version')
    return members


def _heartbeat(members: _Members) -> Heartbeat:
    head = members['journal']
    return Heartbeat(
        _text(members['shipment']),
        _typed(members.get('shipment_open', False), bool),
        _typed(members['monitoring'], bool),
        _typed(members['secure'], bool),
        _texts(members.get('why_not_secure', [])),
        _text(members['level']),
        _texts(members.get('faults', [])),
        None if head is None else _head(head),
        _position(members.get('position')),
    )


def _head(members: _Members) -> journal.Head:
    return journal.Head(_count(members['sequence']), _text(members['hash']))


def _conditions(package: str, holder: _Members) -> Iterator[ReportedCondition]:
    for each in holder['conditions']:
        yield ReportedCondition(
            _text(package),
            _text(each['level']),
            _text(each['cause']),
            _text(each['subject']),
            _stamp(each['since']),
            _text(each['acknowledged_by']),
        )


def _sighting(members: _Members | None) -> Sighting | None:
    if members is not None:
        _stamp(members['stamp']), _position(members['position'])
    return sighting_from_dict(members)


def _position(members: _Members | None) -> Position | None:
    if members is None:
        return None
    latitude, longitude = members['latitude_deg'], members['longitude_deg']
    return Position(_within(latitude, -90, 90), _within(longitude, -180, 180))


def _stamp(value: float) -> float:
    return _within(value, 0, LAST_STAMP)


def _count(value: int) -> int:
    return int(_within(_typed(value, int), 0, 2**53))


def _within(value: float, low: float, high: float) -> float:
    if not low <= value <= high:
        raise ValueError(value)
    return float(value)


def _texts(values: object) -> tuple[str, ...]:
    return tuple(map(_text, _typed(values, list)[:MAX_REASONS]))


def _text(value: object) -> str:
    return printable(_typed(value, str))


def _typed(value: object, kind: type[Value]) -> Value:
    if not isinstance(value, kind):
        raise TypeError(value)
    return value
