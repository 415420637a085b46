"""A shipment, its stops and its packages, as plain values."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from rssi_common.events import Position, position_from_dict
from rssi_common.settings import setting

MAX_PACKAGES = 1000
MAX_STOPS = 1000
MAX_OTHER_COLUMNS = 100
MAX_ROUTE_CHARACTERS = 400_000


@dataclass(frozen=True)
class Package:
    """One package, as the consignment describes it."""

    name: str
    tag: str = setting('', 'The tag that is fixed to it. Without one, it waits to be paired.')
    description: str = setting('', 'Its contents, in words.')
    untagged: bool = setting(False, 'It travels without a tag. It is recorded, but not guarded.')
    un_number: str = setting('', 'Such as UN2915.')
    nuclide: str = setting('', 'Such as Ir-192.')
    activity: str = setting('', 'As it was declared, such as 3.7 GBq.')
    activity_bq: float = setting(0.0, 'The same in becquerels; 0 if unknown.', limits=(0, 1e21))
    activity_date: str = setting('', 'When it had that activity: a date or time in ISO 8601.')
    consignee: str = setting('', 'Who is to receive it.')
    stop: str = setting('', 'The name of the stop at which it is delivered.')
    due: str = setting('', 'When it is due there.')
    other: Mapping[str, str] = field(default_factory=dict)  # further columns, by their headers

    def as_dict(self) -> dict[str, Any]:
        """Return plain values for JSON, without those that are empty."""
        return {name: value for name, value in vars(self).items() if value}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> 'Package':
        """Undo `as_dict`, and ignore other keys. Anything else raises one of `MALFORMED`."""
        other = {str(header): str(text) for header, text in stored.get('other', {}).items()}
        return cls(**_plain_values(cls, stored), other=other)


@dataclass(frozen=True)
class Stop:
    """A place at which packages are delivered."""

    name: str
    due: str = ''
    position: Position | None = None


@dataclass(frozen=True)
class Shipment:
    """One trip's load. Shipment.msg explains the fields."""

    name: str = ''
    stops: tuple[Stop, ...] = ()
    packages: tuple[Package, ...] = ()
    route: str = ''
    id: str = ''
    started: float = 0.0  # seconds since 1970
    closed: float = 0.0  # 0 while it is open
    time_zone: str = ''
    file_marks: tuple[str, ...] = ()

    def as_dict(self) -> dict[str, Any]:
        """Return plain values for JSON."""
        stops = [vars(s) | {'position': s.position and vars(s.position)} for s in self.stops]
        return vars(self) | {
            'stops': stops,
            'packages': [package.as_dict() for package in self.packages],
            'file_marks': list(self.file_marks),
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> 'Shipment':
        """Undo `as_dict`. Anything else raises one of `MALFORMED`."""
        stops = (
            Stop(**_plain_values(Stop, stop), position=position_from_dict(stop['position']))
            for stop in stored['stops']
        )
        return cls(
            **_plain_values(cls, stored),
            stops=tuple(stops),
            packages=tuple(map(Package.from_dict, stored['packages'])),
            file_marks=tuple(map(str, stored['file_marks'])),
        )


def plain_fields(record: type) -> dict[str, type]:
    """Return the type of each field that is a text, a number or a truth value."""
    fields = record.__annotations__.items()
    return {name: kind for name, kind in fields if kind in (str, float, bool)}


def _plain_values(record: type, stored: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: kind(stored[name]) for name, kind in plain_fields(record).items() if name in stored
    }
