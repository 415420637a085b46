"""The state that survives a restart: the shipment, custody, and the latched alarms."""

import math
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any

from movement_detector.custody.conditions import REMOVALS, Condition
from movement_detector.custody.vehicle_mode import VehicleMode
from rssi_common.causes import Custody, Level
from rssi_common.events import Event, Kind, Sighting, sighting_from_dict
from rssi_common.shipment import Package, Shipment
from rssi_common.versioned import MALFORMED

# An event from a tag's backlog is dated back by less than this. More means a clock set back.
_BACKDATED_S = 900.0

CUSTODY_AFTER: dict[str, Custody] = {
    Kind.ARMED: Custody.GUARDED,
    Kind.RELEASED: Custody.RELEASED,
    Kind.RELEASE_ENDED: Custody.WAITING,
    Kind.SIGNED_OFF: Custody.SIGNED_OFF,
    Kind.DELIVERED: Custody.DELIVERED,
    Kind.MISSING: Custody.MISSING,
    Kind.RECOVERED: Custody.WAITING,
    Kind.UNTAGGED: Custody.UNTAGGED,
}
UNLISTED = 'unlisted'  # in an event's `data`: the package stays, though the manifest lacks it

_ABOARD = (Custody.GUARDED, Custody.RELEASED, Custody.SIGNED_OFF)
_SHIPMENT_KINDS = (Kind.SHIPMENT_STARTED, Kind.SHIPMENT_UPDATED, Kind.SHIPMENT_CLOSED)
# After these, the package's receiver is the event's, which may be nobody.
_RECEIVER_KINDS = (
    *(Kind.SIGNED_OFF, Kind.DELIVERED, Kind.RECEIVER_CORRECTED, Kind.RELEASED, Kind.MISSING),
    *(Kind.KEPT_ABOARD, Kind.LISTED),
)


@dataclass
class SavedPackage:
    """The custody of one package. Times are what was left when it was saved."""

    tag: str
    shipment: str
    custody: Custody = Custody.WAITING
    release_s: float = 0.0
    return_s: float | None = None  # of the time that its tag had to come back
    last_inside: Sighting | None = None
    never_guarded: bool = False  # where the past is unknown, it may have been guarded
    tag_removed: bool = False
    shipment_id: str = ''
    entry: Package | None = None  # version 0.2.0 saved none
    listed: bool = True
    receiver: str = ''
    kept_aboard: bool = False

    @property
    def in_custody(self) -> bool:
        return self.custody in _ABOARD and not self.never_guarded

    def apply(self, event: Event) -> None:
        """Apply one later event of this package."""
        self.tag, self.shipment, self.last_inside = event.tag, event.shipment, event.last_inside
        self.shipment_id = event.shipment_id
        if event.kind in _RECEIVER_KINDS or (event.kind == Kind.ARMED and event.operator_name):
            self.receiver = event.receiver
        if event.kind in (Kind.KEPT_ABOARD, Kind.LISTED):
            self.kept_aboard = event.kind == Kind.KEPT_ABOARD
        if event.kind in (Kind.LISTED, Kind.PACKAGE_UPDATED) and event.data:
            self.entry, self.listed = Package.from_dict(event.data), UNLISTED not in event.data
        self._apply_custody(event)

    def _apply_custody(self, event: Event) -> None:
        if not self.tag and (
            event.kind == Kind.TAG_REPLACED
            or (event.kind == Kind.LISTED and self.custody is Custody.DELIVERED)
        ):
            self.custody, self.never_guarded = Custody.WAITING, True
        if event.kind in CUSTODY_AFTER:
            self.custody, self.release_s = CUSTODY_AFTER[event.kind], event.duration_s
        # In a journal of version 1, no ARMED follows the end of a release.
        if event.kind == Kind.RELEASE_ENDED and not self.never_guarded:
            self.custody = Custody.GUARDED
        elif event.kind == Kind.ARMED:
            self.never_guarded = self.tag_removed = False
        elif event.kind == Kind.RECOVERED:
            self.never_guarded = True
        elif event.kind == Kind.TAG_REMOVED:
            self.tag_removed = True


@dataclass
class SavedState:
    """A snapshot, which later events of the journal bring up to date."""

    stamp: float | None = None  # the last moment of monitoring; None before the first start
    packages: dict[str, SavedPackage] = field(default_factory=dict)
    alarms: list[Condition] = field(default_factory=list)
    tags_connected: bool = (
        False  # true if no tag has to come back, as when a replay starts mid-trip
    )
    shipment: Shipment | None = None  # without its packages; version 0.2.0 saved none
    stop: str = ''
    visited_stops: list[str] = field(default_factory=list)
    on_duty: str = ''
    mode: VehicleMode = field(default_factory=VehicleMode)

    def apply(self, event: Event) -> None:
        """Apply one later event."""
        passed_s = 0.0 if self.stamp is None else event.stamp - self.stamp
        passed_s = math.inf if passed_s < -_BACKDATED_S else max(0.0, passed_s)
        for package in self.packages.values() if passed_s else ():
            if package.release_s:
                package.release_s = max(0.0, package.release_s - passed_s)
        self.stamp = event.stamp
        with suppress(*MALFORMED):  # the `data` of an edited record, which `verify` reports
            if event.kind == Kind.UNLISTED:
                self.packages.pop(event.package, None)
            elif event.package:
                new = SavedPackage(event.tag, '', never_guarded=event.kind == Kind.LISTED)
                self.packages.setdefault(event.package, new).apply(event)
            else:
                self._apply_progress(event)
                self.mode.apply(event)
        if event.level is Level.ALARM and not event.alarm_id:
            self._apply_alarm(event)

    def _apply_progress(self, event: Event) -> None:
        if event.kind in _SHIPMENT_KINDS:
            self.shipment = Shipment.from_dict(event.data)
        if event.kind in (Kind.SHIPMENT_STARTED, Kind.SHIFT_CHANGED):
            self.on_duty = event.operator_name
        if event.kind == Kind.SHIPMENT_STARTED:
            self.visited_stops = []
        elif event.kind == Kind.SHIPMENT_CLOSED:
            for package in self.packages.values():
                package.listed &= package.in_custody or package.custody is Custody.UNTAGGED
        elif event.kind == Kind.STOP_BEGUN:
            self.stop = event.stop
            self.visited_stops = [stop for stop in self.visited_stops if stop != event.stop]
            for package in self.packages.values():
                package.kept_aboard &= not (package.entry and package.entry.stop == event.stop)
        elif event.kind in (Kind.STOP_ENDED, Kind.STOP_CANCELLED):
            self.stop = ''
            self.visited_stops += [event.stop] * (event.kind == Kind.STOP_ENDED)

    def _apply_alarm(self, event: Event) -> None:
        about = event.package, Condition(event).key
        same = [alarm for alarm in self.alarms if (alarm.raised.package, alarm.key) == about]
        for alarm in same:
            if event.kind == Kind.ACKNOWLEDGED:
                alarm.acknowledged_by = event.operator_name
            else:
                self.alarms.remove(alarm)
        if event.kind == Kind.RAISED:
            self.alarms.append(Condition(event))

    def as_dict(self) -> dict[str, Any]:
        """Return plain values for JSON."""
        return {
            'stamp': self.stamp,
            'shipment': self.shipment and self.shipment.as_dict(),
            'stop': self.stop,
            'visited_stops': self.visited_stops,
            'on_duty': self.on_duty,
            'mode': self.mode.as_dict(),
            'packages': {
                name: vars(package)
                | {
                    'custody': package.custody.name.lower(),
                    'last_inside': package.last_inside and asdict(package.last_inside),
                    'entry': package.entry and package.entry.as_dict(),
                }
                for name, package in self.packages.items()
            },
            'alarms': [
                {
                    'raised': alarm.raised.as_dict(),
                    'acknowledged_by': alarm.acknowledged_by,
                    # Only a removal's return is sure to be in the journal after this snapshot.
                    'present': alarm.present or alarm.raised.cause not in REMOVALS,
                }
                for alarm in self.alarms
            ],
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> 'SavedState':
        """Undo `as_dict`, also that of version 1. Anything else raises one of `MALFORMED`."""
        packages = {
            name: SavedPackage(
                str(package['tag']),
                str(package['shipment']),
                Custody[package['custody'].upper()],
                _finite(package['release_s']),
                None if package['return_s'] is None else _finite(package['return_s']),
                sighting_from_dict(package['last_inside']),
                bool(package.get('never_guarded', package['custody'] == 'waiting')),
                bool(package.get('tag_removed')),
                str(package.get('shipment_id', '')),
                Package.from_dict(package['entry']) if package.get('entry') else None,
                bool(package.get('listed', True)),
                str(package.get('receiver', '')),
                bool(package.get('kept_aboard')),
            )
            for name, package in stored['packages'].items()
        }
        alarms = [
            Condition(
                Event.from_dict(alarm['raised']),
                bool(alarm.get('present', True)),
                str(alarm['acknowledged_by']),
            )
            for alarm in stored['alarms']
        ]
        return cls(
            _finite(stored['stamp']),
            packages,
            alarms,
            shipment=Shipment.from_dict(stored['shipment']) if stored.get('shipment') else None,
            stop=str(stored.get('stop', '')),
            visited_stops=list(map(str, stored.get('visited_stops', ()))),
            on_duty=str(stored.get('on_duty', '')),
            mode=VehicleMode.from_dict(stored.get('mode')),
        )


def _finite(value: float) -> float:
    if not math.isfinite(value):
        raise ValueError(value)
    return float(value)
