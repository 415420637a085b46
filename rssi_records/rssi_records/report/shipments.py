"""Sort events into shipments: their packages, incidents and gaps."""

import math
from dataclasses import replace

from movement_detector.custody.saved import CUSTODY_AFTER, SavedState
from rssi_common.causes import Cause, Custody, Level
from rssi_common.events import Event, Kind
from rssi_records.report.database import ReportDatabase
from rssi_records.report.model import Gap, Incident, ShipmentSummary, TimelineEntry

_CUSTODY_AFTER = {
    **{kind: custody.name.lower() for kind, custody in CUSTODY_AFTER.items()},
    Kind.LISTED: 'waiting',
    Kind.UNLISTED: 'unlisted',
}
_IN_CUSTODY = frozenset({'guarded', 'released', 'signed_off'})
_CLOSING = (Kind.RELEASED, Kind.SIGNED_OFF, Kind.DELIVERED, Kind.MISSING)
_NO_TIME = -1.0


class ShipmentBuilder:
    """Fills the database from events in their order. With `only`, for that shipment alone."""

    def __init__(self, database: ReportDatabase, only: str | None) -> None:
        self.missing: dict[str, Event] = {}  # the declaration, by package
        self._database, self._only = database, only
        self._shipment: str | None = None  # the vehicle's
        self._custody: dict[str, str] = {}  # of the listed packages
        # The newest of each alarm, and of each fault of the vehicle. They carry over.
        self._standing: dict[tuple[str, Level, str, str], Incident] = {}
        self._unguarded_since: float | None = None

    def add(self, entry: TimelineEntry) -> None:
        event = entry.event
        if event.sequence == 1:
            self._unguarded_since = -math.inf
        # Until it is unlisted, a package's events may still name the shipment before.
        is_of_vehicle = self._shipment is None or not event.package or event.kind == Kind.LISTED
        begins = is_of_vehicle and event.shipment != self._shipment
        if begins:
            self._shipment = event.shipment
        custody = self._follow_custody(event)
        if self._only in (None, event.shipment):
            shipment = self._database.shipment(event.shipment)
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
        for name, package in newest.packages.items() if newest else ():
            unseen = self._custody.get(name, 'waiting') == 'waiting'
            if package.custody is Custody.MISSING and unseen:
                about = {'package': name, 'tag': package.tag, 'shipment': package.shipment}
                declared = Event(Kind.MISSING.value, 0, _NO_TIME, last_inside=package.last_inside)
                self.missing[name] = replace(declared, **about)  # type: ignore[arg-type]

    def _begin(self, shipment: ShipmentSummary, stamp: float) -> None:
        """Take over what stands. A bag knows of alarms older than the events that are read."""
        self._database.show(shipment.name)
        if shipment.start is None:
            shipment.start = stamp
            for alarm in shipment.first_state.saved.alarms if shipment.first_state else ():
                if alarm.raised.stamp < stamp - 1:
                    by = alarm.acknowledged_by
                    silenced = Event(Kind.ACKNOWLEDGED.value, 0, _NO_TIME, operator_name=by)
                    incident = Incident(alarm.raised, acknowledged=silenced if by else None)
                    self._standing.setdefault(_key(alarm.raised), incident)
        for incident in self._standing.values():
            raised = incident.raised
            if not self._database.is_standing(shipment.name, raised):
                self._database.add_incident(shipment.name, replace(incident, carried_over=True))
                if raised.package and raised.package not in shipment.packages:
                    package = shipment.package(raised.package)
                    package.tag, package.last_inside = raised.tag, raised.last_inside
                    package.custody = self._custody.get(package.name, package.custody)

    def _add_to(self, shipment: ShipmentSummary, entry: TimelineEntry, custody: str | None) -> None:
        event = entry.event
        self._database.add_entry(entry)
        shipment.vehicle, shipment.end = event.vehicle, event.stamp
        shipment.levels[event.level] += 1
        if event.kind == Kind.GAP and self._unguarded_since is None:
            times = event.stamp - event.duration_s, event.stamp, event.duration_s
            self._database.add_gap(shipment.name, Gap('monitoring', *times, event.detail))
        if not event.package:
            return
        package = shipment.package(event.package)
        if package.custody == 'delivered' and custody in (None, 'unlisted'):
            return  # its record stands, whatever its tag does next
        package.tag, package.sequence = event.tag, event.sequence
        package.last_inside = event.last_inside or package.last_inside
        if custody:
            package.custody = custody
            self._database.add_custody(event, custody)
        if event.kind == Kind.LISTED:
            package.description = event.detail

    def _follow_custody(self, event: Event) -> str | None:
        """Return the custody that an event gives its package, if it gives one."""
        if not (event.package and (custody := _CUSTODY_AFTER.get(event.kind))):
            return None
        before = self._custody.get(event.package)
        if event.kind == Kind.LISTED and before in {*_IN_CUSTODY, 'missing'}:
            return before  # it is listed again for the next shipment
        self._custody[event.package] = custody
        if custody in ('delivered', 'unlisted'):
            del self._custody[event.package]
        if custody == 'missing':
            self.missing[event.package] = event
        else:
            self.missing.pop(event.package, None)
        if custody in _IN_CUSTODY and self._unguarded_since is not None:
            self._database.add_unguarded(self._unguarded_since, event.stamp)
            self._unguarded_since = None
        elif before in _IN_CUSTODY and _IN_CUSTODY.isdisjoint(self._custody.values()):
            self._unguarded_since = event.stamp
        return custody

    def _follow_incidents(self, event: Event) -> None:
        database = self._database
        if event.kind == Kind.STARTED:
            database.end_all_but_alarms(event)  # only they survive a restart
            self._standing = {k: v for k, v in self._standing.items() if k[1] is Level.ALARM}
        elif event.kind == Kind.RAISED:
            if event.level is Level.ALARM or (event.level is Level.FAULT and not event.package):
                self._standing[_key(event)] = Incident(event)
            if self._only in (None, event.shipment):
                database.add_incident(event.shipment, Incident(event))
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

    def _conclude(self, shipment: ShipmentSummary) -> None:
        intervals = shipment.signals.axis.intervals
        if shipment.start is None:  # only bags know of it
            self._standing.clear()
            self._begin(shipment, math.inf)
        starts = [shipment.start, *(each.start_s for each in intervals[:1])]
        ends = [shipment.end, *(each.end_s for each in intervals[-1:])]
        shipment.start = float(min(stamp for stamp in starts if stamp is not None))
        shipment.end = float(max((stamp for stamp in ends if stamp is not None), default=math.inf))
        for warning in self._database.incidents(shipment.name, Level.WARNING, package=''):
            if warning.raised.cause == Cause.MONITORING_LOST and not warning.ended:
                detail = 'still lost as the record ends'
                gap = Gap('monitoring', warning.raised.stamp, None, None, detail)
                self._database.add_gap(shipment.name, gap)
        if state := shipment.last_state:  # a package that stays inside causes no event
            shipment.vehicle = state.vehicle
            for name, listed in state.saved.packages.items():
                package = shipment.package(name)
                if state.head.sequence >= package.sequence and package.custody != 'delivered':
                    package.tag, package.custody = listed.tag, listed.custody.name.lower()
                    package.last_inside = listed.last_inside or package.last_inside


def _key(event: Event) -> tuple[str, Level, str, str]:
    return event.package, event.level, event.cause, event.subject
