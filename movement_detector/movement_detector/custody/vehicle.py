"""The guard of one vehicle: its packages, and the conditions that concern them all."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from movement_detector.custody.anchors import AnchorMonitor, missed_anchors
from movement_detector.custody.batch import EstimateBatch, EstimatedRound, Notice, StreamClock
from movement_detector.custody.clock_check import STANDS_STILL, ClockCheck
from movement_detector.custody.conditions import Conditions, PendingChanges
from movement_detector.custody.file_edits import apply_file_edits, with_shipment
from movement_detector.custody.manifest import Manifest
from movement_detector.custody.node_monitor import LINK_HOLD_S, NODE_HOLD_S, NodeMonitor
from movement_detector.custody.package import CLOSED, PackageGuard
from movement_detector.custody.saved import SavedState
from movement_detector.custody.sensor_monitor import SensorMonitor
from movement_detector.custody.sensors import SensorInputs
from movement_detector.custody.tag_state import INSIDE, silence_limits
from movement_detector.settings import DetectorSettings
from rssi_common.causes import Cause, Custody, Level
from rssi_common.events import Event, Kind, Position, Sighting
from rssi_common.sensor_report import Report
from rssi_common.vehicle import Vehicle

OUTAGE_S = 2.0  # batches come at least five times a second
REVIEW_S = 0.19
_SHORTEST_TRIP_H = 8.0
# A thief may break an outside anchor first, and open the door afterwards.
SABOTAGE_S = 120.0
# What a spare tag can raise: someone posing as it is an attack on the vehicle.
_ATTACKS = (Cause.AUTHENTICATION_FAILED, Cause.ANCHOR_FORGED, Cause.BAD_DATA)
# These events change what the manifest may do to a package.
_RECONCILE_AFTER = (Kind.ARMED, Kind.DELIVERED, Kind.CLEARED)
_NOT_SECURE = {
    Custody.MISSING: 'missing',
    Custody.WAITING: 'waiting',
    Custody.DELIVERED: 'waiting',  # it is back aboard
    Custody.RELEASED: 'released',
    Custody.SIGNED_OFF: 'signed_off',
    Custody.GUARDED: 'unconfirmed',
}


class VehicleGuard:
    """The guard of all packages. Batches drive its time, and `drain` returns what has changed."""

    def __init__(
        self,
        vehicle: Vehicle,
        settings: DetectorSettings,
        saved: SavedState,
        stamp: float,
        time_zone: str = '',
    ):
        self.vehicle, self.settings = vehicle, settings
        self.clock = StreamClock()
        self.stamp = stamp  # the wall time at `now`
        self.conditions = Conditions(self)
        self.sensors = SensorInputs(settings)
        self.reports = SensorMonitor(self.conditions)
        self.mode = saved.mode
        self.nodes = NodeMonitor(settings.expected_nodes)
        self._changes = PendingChanges()
        self.manifest = Manifest(settings, self._changes, time_zone)
        self._anchors = AnchorMonitor(self.conditions, settings.return_s)
        self._clock_check = ClockCheck(saved.stamp)
        self._heard_at: dict[str, float] = {}  # by tag, spares too
        self._outage_s = 0.0
        self._reviewed_at = -REVIEW_S
        self._restore(with_shipment(saved, vehicle, stamp))
        self.reload(vehicle)

    @property
    def now(self) -> float:
        return self.clock.now

    @property
    def present(self) -> float:
        """The time at which to date what happens now, even while `now` stands still."""
        return self.now + self._outage_s * (self._outage_s >= OUTAGE_S)

    @property
    def present_stamp(self) -> float:
        """The wall time at `present`."""
        return self.stamp + self.present - self.now

    @property
    def detour_remaining_s(self) -> float:
        return self.mode.detour_remaining_s(self.present_stamp)

    @property
    def guarded(self) -> list[PackageGuard]:
        return [package for package in self.manifest if package.custody is Custody.GUARDED]

    @property
    def tags_in_custody(self) -> set[str]:
        return {package.tag for package in self.manifest if package.in_custody}

    @property
    def level(self) -> Level:
        """The highest warning or alarm. Without one, it is unknown unless all is secure."""
        levels = [
            package.level
            for package in self.manifest
            if package.is_expected_aboard(self.now) or package.level > Level.NORMAL
        ]
        highest = max([self.conditions.level, *levels])
        return highest if highest > Level.NORMAL else min(levels, default=Level.UNKNOWN)

    @property
    def sounding(self) -> bool:
        return self.conditions.sounding or any(p.conditions.sounding for p in self.manifest)

    @property
    def why_not_secure(self) -> list[str]:
        """The reasons, as AlarmState.msg lists them. There are none if the level is normal."""
        holders = [self.conditions, *(package.conditions for package in self.manifest)]
        standing = [each.raised for held in holders for each in held.of(Level.ALARM, Level.WARNING)]
        reasons = [raised.cause for raised in sorted(standing, key=lambda raised: -raised.level)]
        expected = [package for package in self.manifest if package.is_expected_aboard(self.now)]
        unknown = {package.custody for package in expected if package.level is Level.UNKNOWN}
        reasons += [reason for custody, reason in _NOT_SECURE.items() if custody in unknown]
        return list(dict.fromkeys(reasons + ['empty'] * (not expected)))

    def is_heard(self, tag: str) -> bool:
        """Return whether a tag of the vehicle file, listed or spare, has reported lately."""
        _, limit_s = silence_limits(self.settings, self.vehicle.tags[tag].round_s)
        return self.now - self._heard_at.get(tag, -math.inf) < limit_s

    def is_of_earlier_trip(self, package: PackageGuard) -> bool:
        """Return whether a package was last inside longer ago than a trip lasts."""
        age_h = abs(self.stamp - package.last_inside.stamp) / 3600 if package.last_inside else 0
        return age_h > max(self.settings.trip_h, _SHORTEST_TRIP_H)

    def emit(self, kind: Kind, at: float, **fields: Any) -> Event:
        return self.manifest.emit(kind, at, **fields)

    def mark_changed(self) -> None:
        self._changes.changed.add('')

    def drain(self) -> tuple[list[Event], set[str]]:
        """Return the new events, dated and placed, and the names of whatever changed."""
        events, changed = self._changes.events, self._changes.changed
        self._changes.events, self._changes.changed = [], set()
        for event in events:
            event.vehicle, event.position = self.vehicle.name, self.sensors.position(self.now)
            event.stamp = max(0.0, self.stamp + event.steady_s - self.now)
            event.steady_s -= self.clock.offset
        return events, changed

    def save(self) -> SavedState:
        holders = [self.conditions, *(package.conditions for package in self.manifest)]
        alarms = [alarm for conditions in holders for alarm in conditions.of(Level.ALARM)]
        saved = SavedState(self.present_stamp, alarms=alarms, mode=replace(self.mode))
        self.manifest.save(saved, self.now, self.present)
        return saved

    def reload(self, vehicle: Vehicle) -> None:
        """Apply a new version of the vehicle file."""
        self.vehicle = vehicle
        apply_file_edits(self.manifest, vehicle, self.present, self.stamp)
        self.reconcile()

    def reconcile(self, operator: str = '') -> None:
        """Make the packages follow the manifest, after a change of either."""
        self.manifest.reconcile(self.vehicle.tags, self.present, operator)

    def set_faults(self, cause: Cause, details: Mapping[str, str]) -> None:
        """List these subjects, and no others, under a cause that only the detector raises."""
        self.conditions.set_subjects(Level.FAULT, cause, self.present, details)

    def check_own_clock(self, stamp: float) -> None:
        """Check the time of the detector's clock, which need not be the one that stamps batches."""
        problem = '' if stamp else STANDS_STILL
        self.conditions.update(Level.FAULT, Cause.CLOCK_WRONG, self.present, problem, 'detector')

    def on_batch(self, batch: EstimateBatch) -> None:
        """Apply the next batch of the stream."""
        self._advance_clock(batch)
        sighting = Sighting(batch.stamp, self.sensors.position(self.now))
        for estimate in batch.rounds:
            self._on_round(estimate, sighting)
        self._anchors.on_heard(batch.heard_anchors, self.now)
        for notice in batch.notices:
            self._on_notice(notice)
        if self.now - self._reviewed_at >= REVIEW_S:
            self._reviewed_at = self.now
            self._review(batch)
        events = (e for e in self._changes.events if e.package and e.level is not Level.WARNING)
        if any(event.kind in _RECONCILE_AFTER for event in events):
            self.reconcile()

    def on_input_timeout(self, outage_s: float) -> None:
        """Note that no batch has come for this long. Packages' timeouts stand still meanwhile."""
        self._outage_s = outage_s
        self._check_monitoring(outage_s)
        self._check_external()

    def on_node_status(self, node: str, audible: bool, notices: Iterable[Notice]) -> None:
        self.nodes.on_node_status(node, audible, self.now)
        for notice in notices:
            named = notice._replace(subject=notice.subject or node)
            self.nodes.hold(self.conditions, named, self.now, NODE_HOLD_S)

    def on_self_test(self, node: str, result: str) -> None:
        """Journal a node's self-test, once."""
        if self.nodes.is_new_self_test(node, result):
            self.emit(Kind.SIREN_TESTED, self.present, detail=result)

    def on_door(self, is_open: bool) -> None:
        if is_open != bool(self.sensors.door_open) and self.guarded:
            self.emit(Kind.DOOR_OPENED if is_open else Kind.DOOR_SHUT, self.present)
        self.sensors.on_door(is_open, self.now)

    def on_fix(self, position: Position | None) -> None:
        self.sensors.on_fix(position, self.now)
        self.mode.on_position(position)

    def on_sensor_report(self, sensor: str, report: Report) -> None:
        self.nodes.on_node_status(sensor, False, self.now)
        self.reports.on_report(sensor, report, self.present)

    def on_external(self, name: str, raised: bool) -> None:
        self.sensors.on_external(name, raised, self.now)
        self._check_external()

    def _restore(self, saved: SavedState) -> None:
        off_s = 0.0 if saved.stamp is None else self.stamp - saved.stamp
        unknown = saved.stamp is not None and self._clock_check.is_behind(self.stamp)
        self.manifest.restore(saved, math.inf if unknown else max(0.0, off_s))
        opening = len(self._changes.events)
        self.emit(Kind.STARTED, 0.0)
        if saved.stamp is not None:
            detail = 'the detector was not running' + ', and the clock was set back' * (off_s < 0)
            self.emit(Kind.GAP, 0.0, duration_s=max(0.0, off_s), detail=detail)
        self._changes.events = self._changes.events[opening:] + self._changes.events[:opening]
        for alarm in saved.alarms:
            owner = self.manifest.packages.get(alarm.raised.package, self)
            owner.conditions.restore(alarm)
        for package in self.manifest:
            if package.custody is not Custody.GUARDED:
                package.conditions.end_all(0.0, Level.ALARM)

    def _advance_clock(self, batch: EstimateBatch) -> None:
        first, restarted = self.clock.run is None, self.clock.run not in (None, batch.run)
        before, long_s = self.now, self.settings.monitoring_alarm_s
        if first and self._outage_s < long_s:  # a replay cannot know how long a start took
            self._outage_s = 0.0
        gap_s = self.clock.advance(batch.run, batch.steady_s, self._outage_s)
        self.stamp, self._outage_s = batch.stamp, 0.0
        if first:
            self.emit(Kind.MONITORING, self.now)
        elif restarted or gap_s >= OUTAGE_S:
            self._check_monitoring(gap_s, since=before)
            detail = 'the driver restarted' if restarted else 'no scans arrived'
            self.emit(Kind.GAP, self.now, duration_s=gap_s, detail=detail)
        else:
            return
        self.nodes.shift_deadlines(gap_s)
        self.sensors.shift_deadlines(gap_s)
        self._anchors.on_outage()
        for package in self.manifest:
            package.tag_state.shift_deadlines(gap_s, self.now)
            if gap_s >= long_s:  # or a driver that keeps dying would put off every alarm
                package.extend_grace(gap_s, self.now)
            if restarted:
                package.expect_back(self.now + self.settings.return_s)

    def _check_monitoring(self, outage_s: float, since: float | None = None) -> None:
        since = self.now if since is None else since
        warning_s, alarm_s = OUTAGE_S, self.settings.monitoring_alarm_s
        if self.clock.run is None:  # the driver may just be slower to start than we were
            warning_s, alarm_s = alarm_s, max(alarm_s, self.settings.return_s)
        due = any(p.in_custody and not p.release_remaining_s(self.present) for p in self.manifest)
        limits = {Level.WARNING: warning_s} | ({Level.ALARM: alarm_s} if due else {})
        for level, limit_s in limits.items():
            if outage_s >= limit_s:
                detail = 'no scans are arriving'
                self.conditions.begin(level, Cause.MONITORING_LOST, since + limit_s, detail=detail)

    def _on_round(self, estimate: EstimatedRound, sighting: Sighting) -> None:
        at = min(self.now, estimate.steady_s + self.clock.offset)
        if estimate.flags is not None and not estimate.backlog:
            self._heard_at[estimate.tag] = at
            if relisted := self.manifest.by_new_tag.get(estimate.tag):
                guarded = relisted.custody is Custody.GUARDED
                relisted.rules.on_new_tag_round(at, estimate.tag, estimate.flags, guarded)
        for package in self.manifest.by_tag.get(estimate.tag, ()):
            if estimate.backlog:
                package.on_backlog(at, estimate.flags or 0, estimate.seal_broken)
                continue
            package.on_contact(at)
            package.on_tag_status(at, estimate.battery_v, estimate.seal_broken)
            if estimate.flags is not None:
                package.on_rounds(at, at, estimate.flags, estimate.lost_anchors)
                package.tag_state.region = estimate.region
                if estimate.flags & INSIDE and package.custody not in CLOSED:
                    package.last_inside = sighting

    def _on_notice(self, notice: Notice) -> None:
        packages = self.manifest.by_tag.get(notice.tag, [])
        holders = [p.conditions for p in packages if p.custody not in CLOSED]
        if not holders and (not notice.tag or notice.cause in _ATTACKS):
            holders = [self.conditions]
        for conditions in holders:
            self.nodes.hold(conditions, notice, self.now, LINK_HOLD_S)

    def _review(self, batch: EstimateBatch) -> None:
        now, awaited = self.now, False
        for package in self.manifest:
            if self.stamp >= package.released_until_stamp:  # the clock was behind at the start
                package.released_until = min(package.released_until, now)
            if package.tag_removed:
                self._check_kept_tag(package)
            package.advance(now)
            if package.custody is Custody.GUARDED:
                awaited |= now < package.tag_state.return_by < math.inf
        waiting = 'waiting for guarded tags to come back' * awaited
        self.conditions.update(Level.WARNING, Cause.MONITORING_LOST, now, waiting)
        self.conditions.end(Level.ALARM, Cause.MONITORING_LOST, now)
        problem = self._clock_check.problem(self.stamp, now)
        self.conditions.update(Level.FAULT, Cause.CLOCK_WRONG, now, problem)
        self._check_anchors(batch)
        self._check_external()
        self.reports.review(now)
        self.nodes.expire(now)
        self.set_faults(Cause.INPUT_STALE, dict.fromkeys(self.sensors.stale(now), ''))
        self.set_faults(Cause.NODE_LOST, dict.fromkeys(self.nodes.lost_nodes(now), ''))

    def _check_kept_tag(self, package: PackageGuard) -> None:
        """Once its trip is over and the tag has gone, the tag's return is the package's return."""
        gone = self.is_of_earlier_trip(package) and not package.tag_state.is_reporting(self.now)
        if gone and package.listed and not any(each.in_custody for each in self.manifest):
            package.tag_removed = False
            package.mark_changed()

    def _check_anchors(self, batch: EstimateBatch) -> None:
        monitor, now = self._anchors, self.now
        anchors = {name: anchor.heartbeat for name, anchor in self.vehicle.anchors.items()}
        missed = missed_anchors(self.manifest, batch.model_anchors, now)
        monitor.review(now, anchors, missed, batch.heartbeat_age_s)
        recent = [name for name in sorted(monitor.dead) if now - monitor.lost_at[name] < SABOTAGE_S]
        exposed = recent if recent and self.sensors.door_open and self.guarded else []
        details = dict.fromkeys(exposed, 'while a door is open')
        self.conditions.set_subjects(Level.ALARM, Cause.ANCHOR_LOST, now, details)

    def _check_external(self) -> None:
        latched = {a.raised.subject for a in self.conditions.of(Level.ALARM) if a.present}
        # After a restart, an alarm's cause stands until its module says otherwise.
        raised = [
            name
            for name, value in self.sensors.external.items()
            if value or (value is None and name in latched)
        ]
        self.conditions.set_subjects(
            Level.ALARM, Cause.EXTERNAL, self.present, dict.fromkeys(raised, '')
        )
