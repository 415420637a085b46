"""The listed packages. Editing the vehicle file can add to them, but never ends a custody."""

import math
from collections.abc import Iterator

from movement_detector.custody.conditions import PendingChanges
from movement_detector.custody.package import TIMED, PackageGuard
from movement_detector.custody.saved import SavedPackage, SavedState
from movement_detector.settings import DetectorSettings
from rssi_common.causes import Cause, Custody, Level
from rssi_common.events import Kind
from rssi_common.vehicle import Package, Vehicle

# So many deliveries of this shipment stay in the state after they were taken out of the file.
MAX_UNLISTED_DELIVERIES = 100


class Manifest:
    """The packages of the vehicle file, and those that the file can no longer change.

    A package in custody keeps its name and tag whatever the file says, and each difference is a
    warning. One that is missing, or has an alarm, stays too.
    """

    def __init__(self, settings: DetectorSettings, changes: PendingChanges) -> None:
        self.packages: dict[str, PackageGuard] = {}
        self.by_tag: dict[str, list[PackageGuard]] = {}  # the packages of each tag
        self.by_new_tag: dict[str, PackageGuard] = {}  # by a tag that waits for `replace_tag`
        self._settings, self._changes = settings, changes

    def __iter__(self) -> Iterator[PackageGuard]:
        return iter(self.packages.values())

    def holder_of(self, tag: str) -> PackageGuard | None:
        """Return the package in custody that has this tag."""
        return next((each for each in self.by_tag.get(tag, ()) if each.in_custody), None)

    def reload(self, vehicle: Vehicle, now: float) -> None:
        """List what the vehicle file lists, as far as custody allows."""
        for package in list(self):
            self._reconcile(package, vehicle, now)
        delivered = [p for p in self if p.custody is Custody.DELIVERED and not p.listed]
        for package in delivered[:-MAX_UNLISTED_DELIVERIES]:
            self._unlist(package, now)
        for name, entry in vehicle.packages.items():
            if name not in self.packages:
                package = PackageGuard(name, entry.tag, self._settings, self._changes, now)
                package.description = entry.description
                self._list(package, vehicle.shipment, now)
        self._assign_tags(vehicle)
        for package in self:
            self._check_mismatch(package, vehicle.packages.get(package.name), now)

    def save(self, now: float, present: float) -> dict[str, SavedPackage]:
        """A release runs on through an outage, and the time to come back does not."""
        return {
            package.name: SavedPackage(
                package.tag,
                package.shipment,
                package.custody,
                package.release_remaining_s(present),
                None
                if package.tag_state.return_by == math.inf
                else package.tag_state.return_by - now,
                package.last_inside,
                package.never_guarded,
                package.tag_removed,
            )
            for package in self
        }

    def restore(self, saved: SavedState, off_s: float) -> None:
        """Restore, at time 0, what was saved `off_s` ago. Infinity ends every release."""
        for name, stored in saved.packages.items():
            package = PackageGuard(name, stored.tag, self._settings, self._changes, 0.0)
            package.restore(stored)
            package.released_until = max(0.0, stored.release_s - off_s)
            if saved.stamp is not None and stored.custody in TIMED:
                package.released_until_stamp = saved.stamp + stored.release_s
            # A node that keeps restarting must not keep renewing the time to come back.
            left_s = math.inf if stored.return_s is None else stored.return_s
            left_s = max(left_s, self._settings.silence_alarm_s)
            if not saved.tags_connected:
                package.expect_back(min(left_s, self._settings.return_s))
            self.packages[name] = package

    def _reconcile(self, package: PackageGuard, vehicle: Vehicle, now: float) -> None:
        """Keep one known package, carry it into the next shipment, or unlist it."""
        entry = vehicle.packages.get(package.name)
        same_shipment = package.shipment == vehicle.shipment
        if package.in_custody or package.custody is Custody.MISSING:
            stays = True
        elif entry:
            stays = same_shipment and entry.tag == package.tag and package.listed
        else:
            stays = same_shipment and package.custody is Custody.DELIVERED
        if not stays:
            self._unlist(package, now)
            return
        if package.listed != bool(entry):
            package.listed = bool(entry)
            package.mark_changed()
        if entry:
            package.description = entry.description
        if not same_shipment:
            self._list(package, vehicle.shipment, now)

    def _assign_tags(self, vehicle: Vehicle) -> None:
        """Give each tag to its package in custody, else to the listed one, else a missing one."""
        self.by_tag = {}
        for package in self:
            if package.in_custody:
                self.by_tag.setdefault(package.tag, []).append(package)
        self.by_new_tag = {}
        for name, entry in vehicle.packages.items():
            package = self.packages[name]
            if package.tag == entry.tag:
                self.by_tag.setdefault(package.tag, [package])
            elif package.in_custody and entry.tag not in self.by_tag:
                self.by_new_tag[entry.tag] = package
        for package in self:
            if package.custody is Custody.MISSING:
                self.by_tag.setdefault(package.tag, [package])
            if package not in self.by_tag.get(package.tag, ()):
                package.forget_last_round()
            if tag := vehicle.tags.get(package.tag):
                package.tag_state.round_s = tag.round_s

    def _check_mismatch(self, package: PackageGuard, entry: Package | None, now: float) -> None:
        difference, holder = '', self.holder_of(package.tag)
        if package.in_custody and not entry:
            difference = 'it is not in the manifest. List it again, or sign it off'
        elif package.in_custody and entry and entry.tag != package.tag:
            difference = (
                f'it is guarded by tag {package.tag}, but the manifest gives it {entry.tag}. '
                'Replace its tag, or correct the manifest'
            )
        elif entry and holder and not package.in_custody and package.custody is not Custody.MISSING:
            difference = f'its tag {package.tag} is still on {holder.name}'
        warning = Level.WARNING, Cause.MANIFEST_MISMATCH
        standing = package.conditions.find(*warning)
        if standing and standing.raised.detail != difference:
            package.conditions.end(*warning, now)
        if difference:
            package.conditions.begin(*warning, now, detail=difference)
        package.rules.forget_new_tag(
            now, but=entry.tag if entry and entry.tag != package.tag else ''
        )

    def _list(self, package: PackageGuard, shipment: str, now: float) -> None:
        self.packages[package.name], package.shipment = package, shipment
        package.emit(Kind.LISTED, now, detail=package.description)

    def _unlist(self, package: PackageGuard, now: float) -> None:
        """Drop a package, unless it has an alarm that nobody has acknowledged."""
        if package.conditions.level is not Level.ALARM:
            package.conditions.end_all(now, Level.WARNING, Level.FAULT)
            package.emit(Kind.UNLISTED, now)
            del self.packages[package.name]
