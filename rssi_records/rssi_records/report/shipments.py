"""Sort events into shipments: their packages, incidents and gaps."""

import math
from dataclasses import replace

from movement_detector.custody.saved import CUSTODY_AFTER, SavedPackage, SavedState
from rssi_common.causes import Cause, Custody, Level
from rssi_common.events import Event, Kind
from rssi_records.report.database import ReportDatabase
from rssi_records.report.deliveries import follow_package, follow_shipment
from rssi_records.report.model import Gap, Incident, ShipmentSummary, TimelineEntry, shipment_key

_IN_CUSTODY = (Custody.GUARDED, Custody.RELEASED, Custody.SIGNED_OFF)
_CLOSING = (Kind.RELEASED, Kind.SIGNED_OFF, Kind.DELIVERED, Kind.MISSING)
_NO_TIME = -1.0


class ShipmentBuilder:
    """Fills the database from events in their order. With `only`, for that shipment alone."""

    def __init__(self, database: ReportDatabase, only: str | None) -> None:
        self.missing: dict[str, Event] = {}  # the declaration, by package
        self.time_zone = ''  # the newest that a shipment names
        self._database, self._only = database, only
        self._shipment: str | None = None  # the vehicle's
        self._listed: dict[str, SavedPackage] = {}
        self._in_custody: set[str] = set()
        # The newest of each alarm, and of each fault of the vehicle. They carry over.
        self._standing: dict[tuple[str, Level, str, str], Incident] = {}
        self._has_ids = False  # from then on, an event without a key is outside any shipment
        self._unguarded_since: float | None = None

    def add(self, entry: TimelineEntry) -> None:
        event = entry.event
        if event.sequence == 1:
            self._unguarded_since = -math.inf
        # Until it is unlisted, a package's events may still name the shipment before.
        is_of_vehicle = self._shipment is None or not event.package or event.kind == Kind.LISTED
        key = shipment_key(event)
        self._has_ids |= bool(event.shipment_id)
        begins = is_of_vehicle and key != self._shipment
        if begins:
            self._shipment = key
        custody = self._follow_custody(event)
        if self._only in (None, key):
            shipment = self._database.shipment(key)
            if begins or shipment.start is None:
                self._begin(shipment, event.stamp)
            self._add_to(shipment, entry, custody)
        self._follow_incidents(event)

    def finish(self, newest: SavedState | None) -> None:
        """Add what is known only from states. `newest` is the last one that was saved."""
        if self._unguarded_since is not None:
            self._database.add_unguarded(self._unguarded_since, math.inf)
        for shipment in self._database.shipments():
            self._conclude(shipment)
        if not self._database.shipment('').packages:
            self._database.show_last('')
        for name, package in newest.packages.items() if newest else ():
            unseen = name not in self._listed or self._listed[name].custody is Custody.WAITING
            if package.custody is Custody.MISSING and unseen:
                about = {'package': name, 'tag': package.tag, 'shipment': package.shipment}
                declared = Event(Kind.MISSING.value, 0, _NO_TIME, last_inside=package.last_inside)
                self.missing[name] = replace(declared, **about)  # type: ignore[arg-type]

    def _begin(self, shipment: ShipmentSummary, stamp: float) -> None:
        """Take over what stands. A bag knows of alarms older than the events that are read."""
        self._database.show(shipment.key)
        if shipment.start is None:
            shipment.start = stamp
            for alarm in shipment.first_state.saved.alarms if shipment.first_state else ():
                if alarm.raised.stamp < stamp - 1:
                    by = alarm.acknowledged_by
                    silenced = Event(Kind.ACKNOWLEDGED.value, 0, _NO_TIME, operator_name=by)
                    incident = Incident(alarm.raised, acknowledged=silenced if by else None)
                    self._standing.setdefault(_key(alarm.raised), incident)
        for incident in self._standing.values() if shipment.key or not self._has_ids else ():
            raised = incident.raised
            if not self._database.is_standing(shipment.key, raised):
                self._database.add_incident(shipment.key, replace(incident, carried_over=True))
                if raised.package and raised.package not in shipment.packages:
                    package = shipment.package(raised.package)
                    package.tag, package.last_inside = raised.tag, raised.last_inside
                    if listed := self._listed.get(package.name):
                        package.custody = listed.custody.name.lower()

    def _add_to(self, shipment: ShipmentSummary, entry: TimelineEntry, custody: str | None) -> None:
        event = entry.event
        self._database.add_entry(entry)
        follow_shipment(shipment, event)
        self.time_zone = shipment.plan.time_zone or self.time_zone
        for section in shipment.sections:
            section.add_event(event)
        shipment.levels[event.level] += 1
        if event.kind == Kind.GAP and self._unguarded_since is None:
            times = event.stamp - event.duration_s, event.stamp, event.duration_s
            self._database.add_gap(shipment.key, Gap('monitoring', *times, event.detail))
        if event.package and follow_package(shipment, event, custody):
            self._database.add_custody(event, shipment.packages[event.package].custody)

    def _follow_custody(self, event: Event) -> str | None:
        """Return the custody that an event gives its package, if it gives one.

        The rules are those by which the detector restores its state from the journal.
        """
        if not (name := event.package):
            return None
        known = self._listed.get(name)
        if event.kind == Kind.LISTED and not (known and known.custody is not Custody.DELIVERED):
            known = SavedPackage(event.tag, '', never_guarded=True)
        package = known or SavedPackage(event.tag, '')
        before = package.custody
        package.apply(replace(event, data={}) if event.data else event)  # it may be edited
        is_described = event.kind in (Kind.LISTED, Kind.PACKAGE_UPDATED)
        if before is Custody.UNTAGGED and is_described and not event.data.get('untagged'):
            package.custody = Custody.WAITING
        is_change = event.kind in CUSTODY_AFTER or package.custody is not before
        if not (is_change or event.kind in (Kind.LISTED, Kind.UNLISTED)):
            return None
        self._listed[name], unlisted = package, event.kind == Kind.UNLISTED
        if unlisted:
            del self._listed[name]
        if event.kind == Kind.MISSING:
            self.missing[name] = event
        elif unlisted or package.custody is not Custody.MISSING:
            self.missing.pop(name, None)
        self._follow_guarding(event, package.custody in _IN_CUSTODY and not unlisted)
        return 'unlisted' if unlisted else package.custody.name.lower()

    def _follow_guarding(self, event: Event, in_custody: bool) -> None:
        """Note the times in which no package is in custody."""
        if in_custody:
            self._in_custody.add(event.package)
            if self._unguarded_since is not None:
                self._database.add_unguarded(self._unguarded_since, event.stamp)
                self._unguarded_since = None
        elif event.package in self._in_custody:
            self._in_custody.remove(event.package)
            if not self._in_custody:
                self._unguarded_since = event.stamp

    def _follow_incidents(self, event: Event) -> None:
        database = self._database
        if event.kind == Kind.STARTED:
            database.end_all_but_alarms(event)  # only they survive a restart
            self._standing = {k: v for k, v in self._standing.items() if k[1] is Level.ALARM}
        elif event.kind == Kind.RAISED:
            if event.level is Level.ALARM or (event.level is Level.FAULT and not event.package):
                self._standing[_key(event)] = Incident(event)
            if self._only in (None, key := shipment_key(event)):
                database.add_incident(key, Incident(event))
        elif event.kind in (Kind.FALSE_ALARM, Kind.FALSE_ALARM_WITHDRAWN):
            self._declare_false(event)
        elif event.kind == Kind.ACKNOWLEDGED:
            database.acknowledge(event)
            if alarm := self._standing.get(_key(event)):
                alarm.acknowledged = event
        elif event.kind == Kind.CLEARED:
            database.end(event)
            self._standing.pop(_key(event), None)
        elif event.kind in _CLOSING and event.operator_name:
            database.close_alarms(event)
            for alarm in self._standing.values():
                if alarm.raised.package == event.package:
                    alarm.closed = alarm.closed or event

    def _declare_false(self, event: Event) -> None:
        declaration = event if event.kind == Kind.FALSE_ALARM else None
        self._database.declare_false(event.alarm_id, declaration)
        if (alarm := self._standing.get(_key(event))) and alarm.raised.id == event.alarm_id:
            alarm.declared_false = declaration

    def _conclude(self, shipment: ShipmentSummary) -> None:
        intervals = shipment.signals.axis.intervals
        if shipment.start is None:  # only bags know of it
            self._standing.clear()
            self._begin(shipment, math.inf)
        starts = [shipment.start, *(each.start_s for each in intervals[:1])]
        ends = [shipment.end, *(each.end_s for each in intervals[-1:])]
        shipment.start = float(min(stamp for stamp in starts if stamp is not None))
        shipment.end = float(max((stamp for stamp in ends if stamp is not None), default=math.inf))
        if shipment.closed:
            shipment.end = shipment.closed.stamp
        for warning in self._database.incidents(shipment.key, Level.WARNING, package=''):
            if warning.raised.cause == Cause.MONITORING_LOST and not warning.ended:
                detail = 'still lost as the record ends'
                gap = Gap('monitoring', warning.raised.stamp, None, None, detail)
                self._database.add_gap(shipment.key, gap)
        if state := shipment.last_state:  # a package that stays inside causes no event
            shipment.vehicle = state.vehicle
            # Between shipments, a state still lists the packages of the last one.
            for name, listed in () if state.closed else state.saved.packages.items():
                package = shipment.package(name)
                if state.head.sequence >= package.sequence and package.custody != 'delivered':
                    package.tag, package.custody = listed.tag, listed.custody.name.lower()
                    package.last_inside = listed.last_inside or package.last_inside


def _key(event: Event) -> tuple[str, Level, str, str]:
    return event.package, event.level, event.cause, event.subject
