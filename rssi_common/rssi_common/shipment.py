"""A shipment, its stops and its packages, as plain values."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from rssi_common.events import Position, position_from_dict
from rssi_common.settings import MAX_NAME_CHARACTERS, MAX_TEXT_CHARACTERS, check_printable, setting

MAX_PACKAGES = 1000
MAX_STOPS = 1000
MAX_OTHER_COLUMNS = 100
MAX_ACTIVITY_BQ = 1e21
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
    activity_bq: float = setting(
        0.0, 'The same in becquerels; 0 if unknown.', limits=(0, MAX_ACTIVITY_BQ)
    )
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

    @property
    def is_open(self) -> bool:
        return bool(self.started and not self.closed)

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


def with_stops_of(packages: Iterable[Package], stops: Iterable[Stop] = ()) -> tuple[Stop, ...]:
    """Return these stops, and after them any others that the packages name."""
    by_name = {stop.name: stop for stop in stops}
    for package in packages:
        if package.stop and package.stop not in by_name:
            by_name[package.stop] = Stop(package.stop, package.due)
    return tuple(by_name.values())


def unused_name(name: str, taken: Collection[str]) -> str:
    """Return a name with the lowest number after it that makes it new."""
    numbered = (f'{name[: MAX_NAME_CHARACTERS - 7]} ({number})' for number in count(2))
    return next(each for each in numbered if each not in taken)


def check_name(name: str) -> None:
    """Raise ValueError with what is wrong with the name of a board or a package."""
    if not 0 < len(name) <= MAX_NAME_CHARACTERS:
        raise ValueError(f'must have 1 to {MAX_NAME_CHARACTERS} characters, not {len(name)}')
    check_printable(name)


def check_shipment(shipment: Shipment) -> None:
    """Raise ValueError with the first thing in a shipment that breaks a limit."""
    if len(shipment.packages) > MAX_PACKAGES or len(shipment.stops) > MAX_STOPS:
        raise ValueError(f'a shipment has at most {MAX_PACKAGES} packages and {MAX_STOPS} stops')
    if len(shipment.route) > MAX_ROUTE_CHARACTERS:
        raise ValueError(f'an encoded route has at most {MAX_ROUTE_CHARACTERS:,} characters')
    _check_texts('the shipment', [shipment.name])
    for kind, items in ('package', shipment.packages), ('stop', shipment.stops):
        names = set()
        for item in items:
            whose = f'{kind} "{item.name:.40}"'
            limit = MAX_NAME_CHARACTERS if kind == 'package' else MAX_TEXT_CHARACTERS
            if not 0 < len(item.name) <= limit:
                raise ValueError(f'{whose} needs a name of 1 to {limit} characters')
            if item.name in names:
                raise ValueError(f'{whose} is listed twice')
            names.add(item.name)
            _check_texts(whose, [text for text in vars(item).values() if isinstance(text, str)])
    for package in shipment.packages:
        whose = f'package "{package.name}"'
        if len(package.other) > MAX_OTHER_COLUMNS:
            raise ValueError(f'{whose} has more than {MAX_OTHER_COLUMNS} further columns')
        if not 0 <= package.activity_bq <= MAX_ACTIVITY_BQ:
            raise ValueError(f'{whose} must have an activity from 0 to {MAX_ACTIVITY_BQ:g} Bq')
        _check_texts(whose, [*package.other, *package.other.values()])
    for stop in shipment.stops:
        at = stop.position
        if at and not (abs(at.latitude_deg) <= 90 and abs(at.longitude_deg) <= 180):
            raise ValueError(f'stop "{stop.name}" has a position that is not on the earth')


def _check_texts(whose: str, texts: Iterable[str]) -> None:
    for text in texts:
        if len(text) > MAX_TEXT_CHARACTERS or not text.isprintable():
            raise ValueError(
                f'{whose}: {text!r:.40} must be one line of at most {MAX_TEXT_CHARACTERS} '
                'printable characters'
            )


def plain_fields(record: type) -> dict[str, type]:
    """Return the type of each field that is a text, a number or a truth value."""
    fields = record.__annotations__.items()
    return {name: kind for name, kind in fields if kind in (str, float, bool)}


def _plain_values(record: type, stored: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: kind(stored[name]) for name, kind in plain_fields(record).items() if name in stored
    }
