"""The detector's diagnostics: the vehicle as a whole, and each package."""

from collections.abc import Callable
from functools import partial

from movement_detector.custody.conditions import Conditions
from movement_detector.custody.vehicle import VehicleGuard
from rssi_common.causes import Custody, Level, in_words
from rssi_common.ros.health import ERROR, OK, WARN, Health, Status


class DetectorHealth:
    """The detector's components on /diagnostics. `update` matches them to the manifest."""

    def __init__(self, health: Health, guard: Callable[[], VehicleGuard]) -> None:
        self._health, self._guard = health, guard
        self._listed: set[str] = set()
        health.add('vehicle', self._of_vehicle)

    def update(self) -> None:
        listed = set(self._guard().manifest.packages)
        for name in self._listed - listed:
            self._health.remove(f'package {name}')
        for name in sorted(listed - self._listed):
            self._health.add(f'package {name}', partial(self._of_package, name))
        self._listed = listed

    def _of_vehicle(self) -> Status:
        guard = self._guard()
        if guard.clock.run is None:
            return Status(ERROR, 'nothing from the filter yet')
        values: dict[str, object] = {'guarded': len(guard.guarded)}
        if guard.level is Level.ALARM:
            holders = [guard.conditions, *(package.conditions for package in guard.manifest)]
            causes = (alarm.raised.cause for held in holders for alarm in held.of(Level.ALARM))
            return Status(
                ERROR, 'alarm: ' + '; '.join(map(in_words, dict.fromkeys(causes))), values
            )
        if guard.level is Level.WARNING and guard.conditions.level is Level.NORMAL:
            return Status(WARN, 'a package has a warning', values)
        return _status(guard.conditions, True, 'monitoring', values)

    def _of_package(self, name: str) -> Status:
        package = self._guard().manifest.packages.get(name)
        if not package:
            return Status(WARN, 'no longer listed')
        values = {
            'tag': package.tag,
            'region': package.tag_state.region,
            'battery_v': package.tag_state.battery_v,
        }
        is_normal = package.level is Level.NORMAL or package.custody in (
            Custody.DELIVERED,
            Custody.UNTAGGED,
        )
        custody = package.custody.name.lower().replace('_', ' ')
        return _status(package.conditions, is_normal, custody, values)


def _status(
    conditions: Conditions, is_normal: bool, usual: str, values: dict[str, object]
) -> Status:
    standing = [each.raised for each in conditions.of(Level.ALARM, Level.WARNING, Level.FAULT)]
    message = '; '.join(in_words(event.cause, event.subject) for event in standing)
    if conditions.level is Level.ALARM:
        return Status(ERROR, message, values)
    return Status(OK if is_normal and not standing else WARN, message or usual, values)
