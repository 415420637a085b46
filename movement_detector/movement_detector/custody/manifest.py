"""The shipment and its packages. A change of the list can add to them, but never ends a custody."""

import math
import secrets
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime, timezone
from typing import Any

from movement_detector.custody.conditions import PendingChanges
from movement_detector.custody.package import CLOSED, TIMED, PackageGuard
from movement_detector.custody.saved import SavedState
from movement_detector.custody.stops import StopProgress
from movement_detector.settings import DetectorSettings
from rssi_common.boards import Tag
from rssi_common.causes import Cause, Custody, Level
from rssi_common.events import Event, Kind
from rssi_common.shipment import MAX_PACKAGES, Package, Shipment

# So many deliveries of this shipment stay in the state after they were taken off the list.
MAX_UNLISTED_DELIVERIES = MAX_PACKAGES


class Manifest:
    """The shipment's list of packages, and a guard for each package.

    Operators and the vehicle file both change `entries`. Then `reconcile` makes the guards follow,
    as far as custody allows: a package in custody keeps its name and tag, and each difference is a
    warning. One that is missing, or has an alarm, stays too.
    """

    def __init__(self, settings: DetectorSettings, changes: PendingChanges, time_zone: str) -> None:
        self.shipment = Shipment()  # without its packages
        self.entries: dict[str, Package] = {}
        self.packages: dict[str, PackageGuard] = {}
        self.by_tag: dict[str, list[PackageGuard]] = {}  # the packages of each tag
        self.by_new_tag: dict[str, PackageGuard] = {}  # by a tag that waits for `replace_tag`
        self.stops = StopProgress(changes, self.emit)
        self.on_duty = ''
        self.revision = 0  # it rises whenever `described` changes
        self._settings, self._changes, self._time_zone = settings, changes, time_zone

    def __iter__(self) -> Iterator[PackageGuard]:
        return iter(self.packages.values())

    @property
    def described(self) -> Shipment:
        """The shipment, with its packages."""
        return replace(self.shipment, packages=tuple(package.entry for package in self))

    def holder_of(self, tag: str) -> PackageGuard | None:
        """Return the package in custody that has this tag."""
        return next((each for each in self.by_tag.get(tag, ()) if each.in_custody), None)

    def emit(self, kind: Kind, at: float, **fields: Any) -> Event:
        """Add an event of the vehicle. Between shipments, it names none."""
        if self.shipment.is_open:
            fields |= {'shipment': self.shipment.name, 'shipment_id': self.shipment.id}
        return self._changes.add(Event(kind.value, at, **fields))

    def begin(self, shipment: Shipment, now: float, stamp: float, operator: str = '') -> None:
        """Begin a shipment that lists only what is still aboard. It gets an id if it has none."""
        if self.shipment.is_open:
            self.close(now, stamp, operator, 'the next shipment began')
        self.entries = {
            name: replace(entry, stop='', due='')
            for name, entry in self.entries.items()
            if name in self.packages and self.packages[name].is_aboard
        }
        day = datetime.fromtimestamp(max(0.0, stamp), timezone.utc)
        self.shipment = replace(
            shipment,
            packages=(),
            id=shipment.id or f'{day:%Y%m%d}-{secrets.token_hex(6)}',
            started=max(stamp, 1.0),
            closed=0.0,
            time_zone=self._time_zone,
        )
        self.stops.visited, self.on_duty = [], operator
        self._emit_shipment(Kind.SHIPMENT_STARTED, now, operator)

    def update(self, now: float, operator: str = '', **changes: Any) -> None:
        """Change fields of the shipment."""
        if (changed := replace(self.shipment, **changes)) != self.shipment:
            self.shipment = changed
            self._emit_shipment(Kind.SHIPMENT_UPDATED, now, operator)

    def close(self, now: float, stamp: float, operator: str, detail: str) -> None:
        """End the shipment. Only packages that are still aboard stay listed."""
        self.stops.end(self, now, operator)
        closed = replace(self.shipment, closed=max(stamp, 1.0))
        fields = {'operator_name': operator, 'detail': detail, 'data': closed.as_dict()}
        self.emit(Kind.SHIPMENT_CLOSED, now, **fields)
        self.shipment, self.revision = closed, self.revision + 1
        for package in self:
            if not package.is_aboard:
                self.entries.pop(package.name, None)
                package.listed = False

    def reconcile(self, tags: Mapping[str, Tag], now: float, operator: str = '') -> None:
        """Make the guards follow `entries`, as far as custody allows."""
        for package in list(self):
            self._reconcile(package, now, operator)
        delivered = [p for p in self if p.custody is Custody.DELIVERED and not p.listed]
        for package in delivered[:-MAX_UNLISTED_DELIVERIES]:
            self._unlist(package, now, operator)
        for name, entry in self.entries.items():
            if name not in self.packages:
                self._list(self._new_guard(entry, now), now, operator)
        self._assign_tags(tags)
        for package in self:
            package.follow_untagged(now, operator)
            self._check_mismatch(package, self.entries.get(package.name), now)
        self.stops.review(self, now)

    def save(self, saved: SavedState, now: float, present: float) -> None:
        """Put the shipment and its packages in a state that is being saved."""
        saved.shipment, saved.on_duty = self.shipment, self.on_duty
        saved.stop, saved.visited_stops = self.stops.current, list(self.stops.visited)
        saved.packages = {package.name: package.save(now, present) for package in self}

    def restore(self, saved: SavedState, off_s: float) -> None:
        """Restore, at time 0, what was saved `off_s` ago. Infinity ends every release."""
        self.shipment, self.on_duty = saved.shipment or Shipment(), saved.on_duty
        self.stops.current, self.stops.visited = saved.stop, list(saved.visited_stops)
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
            if stored.entry and stored.listed:
                self.entries[name] = stored.entry

    def _emit_shipment(self, kind: Kind, now: float, operator: str) -> None:
        self.revision += 1
        self.emit(kind, now, operator_name=operator, data=self.shipment.as_dict())

    def _new_guard(self, entry: Package, now: float) -> PackageGuard:
        package = PackageGuard(entry.name, entry.tag, self._settings, self._changes, now)
        package.entry = entry
        return package

    def _reconcile(self, package: PackageGuard, now: float, operator: str) -> None:
        """Keep one known package, carry it into the next shipment, list it anew, or unlist it."""
        entry, shipment = self.entries.get(package.name), self.shipment
        same_shipment = (package.shipment, package.shipment_id) == (shipment.name, shipment.id)
        if package.in_custody or package.custody is Custody.MISSING:
            stays = True
        elif entry:
            stays = same_shipment and entry.tag == package.tag and package.listed
        else:
            stays = same_shipment and package.custody is Custody.DELIVERED
        if not stays:
            self._unlist(package, now, operator, entry)
            return
        before = package.entry, package.listed
        package.listed = bool(entry)
        if entry and (package.custody not in CLOSED or entry.tag == package.tag):
            package.entry = entry
        if not same_shipment:
            self._list(package, now, operator)
        elif before != (package.entry, package.listed):
            self.revision += 1
            package.describe(Kind.PACKAGE_UPDATED, now, operator)

    def _assign_tags(self, tags: Mapping[str, Tag]) -> None:
        """Give each tag to its package in custody, else to the listed one, else a missing one."""
        self.by_tag = {}
        for package in self:
            if package.in_custody:
                self.by_tag.setdefault(package.tag, []).append(package)
        self.by_new_tag = {}
        for entry in sorted(self.entries.values(), key=self._is_delivered):
            package = self.packages[entry.name]
            if package.tag == entry.tag:
                self.by_tag.setdefault(package.tag, [package])
            elif package.in_custody and entry.tag not in self.by_tag:
                self.by_new_tag[entry.tag] = package
        for package in self:
            if package.custody is Custody.MISSING:
                self.by_tag.setdefault(package.tag, [package])
            if package not in self.by_tag.get(package.tag, ()):
                package.forget_last_round()
            if tag := tags.get(package.tag):
                package.tag_state.round_s = tag.round_s
        self.by_tag.pop('', None)

    def _is_delivered(self, entry: Package) -> bool:
        return self.packages[entry.name].custody is Custody.DELIVERED

    def _check_mismatch(self, package: PackageGuard, entry: Package | None, now: float) -> None:
        difference, holder = '', self.holder_of(package.tag)
        if package.in_custody and not entry:
            difference = 'it is not in the manifest. List it again, or sign it off'
        elif package.in_custody and entry and entry.tag != package.tag:
            difference = (
                f'it is guarded by tag {package.tag}, but the manifest gives it '
                f'{entry.tag or "none"}. Replace its tag, or correct the manifest'
            )
        elif entry and holder and not package.in_custody and package.custody not in CLOSED:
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

    def _list(self, package: PackageGuard, now: float, operator: str) -> None:
        self.packages[package.name] = package
        package.shipment, package.shipment_id = self.shipment.name, self.shipment.id
        package.receiver, package.kept_aboard = (
            package.receiver * (package.custody in CLOSED),
            False,
        )
        self.revision += 1
        package.describe(Kind.LISTED, now, operator)
        if package.entry.stop in self.stops.visited:
            package.keep_aboard(now, operator, 'it was listed after its stop')

    def _unlist(
        self, package: PackageGuard, now: float, operator: str, successor: Package | None = None
    ) -> None:
        """Drop a package. An alarm of it keeps it here, or passes to its new listing."""
        alarms = package.conditions.of(Level.ALARM)
        if alarms and not successor:
            return
        package.conditions.end_all(now, Level.WARNING, Level.FAULT)
        package.emit(Kind.UNLISTED, now, operator_name=operator, detail=package.unlisted_because)
        del self.packages[package.name]
        self.revision += 1
        if alarms and successor:
            self._list(relisted := self._new_guard(successor, now), now, operator)
            for alarm in alarms:
                relisted.conditions.restore(alarm)
