"""The listed packages. Editing the vehicle file can add to them, but never releases one."""

import math
from collections import defaultdict
from collections.abc import Iterator

from movement_detector.events import Kind
from movement_detector.guard.conditions import Outbox
from movement_detector.guard.package import PackageGuard
from movement_detector.guard.saved import Saved, SavedPackage
from movement_detector.settings import DetectorSettings
from rssi_common.causes import Custody, Level
from rssi_common.vehicle import Vehicle


class Manifest:
    """A package that is guarded, or has an alarm, stays listed with the tag that it has."""

    def __init__(self, settings: DetectorSettings, outbox: Outbox) -> None:
        self.packages: dict[str, PackageGuard] = {}
        self.by_tag: dict[str, list[PackageGuard]] = {}
        self._settings, self._outbox = settings, outbox

    def __iter__(self) -> Iterator[PackageGuard]:
        return iter(self.packages.values())

    def follow(self, vehicle: Vehicle, now: float) -> None:
        """List what the vehicle file lists, as far as custody allows."""
        for package in list(self):
            entry = vehicle.packages.get(package.name)
            if not entry or (entry.tag, vehicle.shipment) != (package.tag, package.shipment):
                if package.custody is not Custody.GUARDED:
                    if package.conditions.level is not Level.ALARM:
                        self._unlist(package, now)
                elif package.shipment != vehicle.shipment:
                    self._list(package, vehicle, now)
        for name, entry in vehicle.packages.items():
            if name not in self.packages:
                package = PackageGuard(name, entry.tag, self._settings, self._outbox, now)
                self._list(package, vehicle, now)
        by_tag = defaultdict(list)
        for package in self:
            by_tag[package.tag].append(package)
            if tag := vehicle.tags.get(package.tag):
                package.round_s = tag.round_s
        self.by_tag = dict(by_tag)

    def save(self, now: float, present: float) -> dict[str, SavedPackage]:
        """A release runs on through an outage, and the time to come back does not."""
        return {
            package.name: SavedPackage(
                package.tag,
                package.shipment,
                package.custody,
                package.release_remaining_s(present),
                None if package.return_by == math.inf else package.return_by - now,
                package.last_inside,
            )
            for package in self
        }

    def restore(self, saved: Saved, off_s: float) -> None:
        """Take up, at time 0, what was saved `off_s` ago."""
        for name, stored in saved.packages.items():
            package = PackageGuard(name, stored.tag, self._settings, self._outbox, 0.0)
            package.shipment, package.last_inside = stored.shipment, stored.last_inside
            package.restore(stored.custody)
            package.released_until = max(0.0, stored.release_s - off_s)
            # A node that keeps restarting must not keep renewing the time to come back.
            left_s = math.inf if stored.return_s is None else stored.return_s
            left_s = max(left_s, self._settings.silence_alarm_s)
            if not saved.in_touch:
                package.expect_back(min(left_s, self._settings.return_s))
            self.packages[name] = package

    def _list(self, package: PackageGuard, vehicle: Vehicle, now: float) -> None:
        self.packages[package.name], package.shipment = package, vehicle.shipment
        entry = vehicle.packages.get(package.name)
        package.emit(Kind.LISTED, now, detail=entry.description if entry else '')

    def _unlist(self, package: PackageGuard, now: float) -> None:
        package.conditions.end_all(now, Level.FAULT)
        package.emit(Kind.UNLISTED, now)
        del self.packages[package.name]
