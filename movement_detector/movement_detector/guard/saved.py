"""What must survive a restart: who is guarded, and which alarms are latched."""

import math
from dataclasses import asdict, dataclass, field
from typing import Any

from movement_detector.events import Event, Kind, Sighting, sighting_from_dict
from movement_detector.guard.conditions import Condition
from rssi_common.causes import Custody, Level

CUSTODY_AFTER: dict[str, Custody] = {
    Kind.ARMED: Custody.GUARDED,
    Kind.RELEASED: Custody.RELEASED,
    Kind.RELEASE_ENDED: Custody.WAITING,
    Kind.DELIVERED: Custody.DELIVERED,
}


@dataclass
class SavedPackage:
    """Times are what was left when it was saved."""

    tag: str
    shipment: str
    custody: Custody = Custody.WAITING
    release_s: float = 0.0
    return_s: float | None = None  # of the time that its tag had to come back
    last_inside: Sighting | None = None


@dataclass
class Saved:
    """A snapshot, which later events of the journal bring up to date."""

    stamp: float | None = None  # the last moment of monitoring; None before the first start
    packages: dict[str, SavedPackage] = field(default_factory=dict)
    alarms: list[Condition] = field(default_factory=list)
    in_touch: bool = False  # true if no tag has to come back, as when a replay starts mid-trip

    def apply(self, event: Event) -> None:
        """Take one later event."""
        for package in self.packages.values():
            if package.release_s and self.stamp is not None:
                package.release_s = max(0, package.release_s - max(0, event.stamp - self.stamp))
        self.stamp = event.stamp
        if event.kind == Kind.UNLISTED:
            self.packages.pop(event.package, None)
        elif event.package:
            package = self.packages.setdefault(event.package, SavedPackage(event.tag, ''))
            package.shipment, package.last_inside = event.shipment, event.last_inside
            package.custody = CUSTODY_AFTER.get(event.kind, package.custody)
            if event.kind in CUSTODY_AFTER:
                package.release_s = event.duration_s
        if event.level is Level.ALARM:
            self._apply_alarm(event)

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
            'packages': {
                name: vars(package)
                | {
                    'custody': package.custody.name.lower(),
                    'last_inside': package.last_inside and asdict(package.last_inside),
                }
                for name, package in self.packages.items()
            },
            'alarms': [
                {'raised': alarm.raised.as_dict(), 'acknowledged_by': alarm.acknowledged_by}
                for alarm in self.alarms
            ],
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> 'Saved':
        """Undo `as_dict`. Anything else raises one of `MALFORMED`."""
        packages = {
            name: SavedPackage(
                str(package['tag']),
                str(package['shipment']),
                Custody[package['custody'].upper()],
                _finite(package['release_s']),
                None if package['return_s'] is None else _finite(package['return_s']),
                sighting_from_dict(package['last_inside']),
            )
            for name, package in stored['packages'].items()
        }
        alarms = [
            Condition(Event.from_dict(alarm['raised']), True, str(alarm['acknowledged_by']))
            for alarm in stored['alarms']
        ]
        return cls(_finite(stored['stamp']), packages, alarms)


def _finite(value: float) -> float:
    if not math.isfinite(value):
        raise ValueError(value)
    return float(value)
