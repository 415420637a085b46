"""The output of the guard's state and events: to the journal first, and then to subscribers."""

from typing import Any

from std_msgs.msg import Bool, Header

from movement_detector.custody.batch import EstimateBatch
from movement_detector.custody.freshness import FreshnessMonitor
from movement_detector.custody.manifest import Manifest
from movement_detector.custody.vehicle import VehicleGuard
from movement_detector.persistence.store import Store
from movement_detector.ros import messages
from rssi_common.causes import Cause, Level, in_words
from rssi_common.clock import boot_id, steady_time
from rssi_common.events import Event, Kind
from rssi_common.ros import topics
from rssi_common.ros.node import VehicleNode
from rssi_common.ros.sensor_messages import report_message
from rssi_common.ros.to_messages import event_message, position_message, shipment_message
from rssi_msgs import msg

VALID_S = 1.0  # a secure state that took longer to prepare is not published
MAX_LOGGED = 100  # of more events at once, only warnings, alarms and faults are logged


class AlarmPublisher:
    """The publisher of `alarm`, `alarm_active`, `secure`, `events` and `shipment`.

    Only `live` checks the age of the readings.
    """

    def __init__(self, node: VehicleNode[Any], store: Store, live: bool) -> None:
        self._node, self._store = node, store
        self._reviewed_at = steady_time()
        self._freshness = FreshnessMonitor(boot_id(), self._reviewed_at) if live else None
        self._alarm = node.advertise(topics.ALARM)
        self._active = node.advertise(topics.ALARM_ACTIVE)
        self._secure = node.advertise(topics.SECURE)
        self._events = node.advertise(topics.EVENTS)
        self._shipment = node.advertise(topics.SHIPMENT)
        self._described: tuple[Manifest, int] | None = None
        self.state = msg.AlarmState()  # the newest
        # Building every package's message would be most of the delay of an alarm.
        self._packages: dict[str, msg.PackageState] = {}

    def note_arrival(self, batch: EstimateBatch) -> None:
        """Note how old a batch and its rounds are."""
        if self._freshness:
            self._freshness.on_batch(batch, steady_time())

    def publish_changes(self, guard: VehicleGuard) -> None:
        """Publish whatever has changed. Call it several times a second, to notice an outage."""
        self._review(guard)
        events, changed = guard.drain()
        if changed:
            self._publish(guard, events, changed)

    def publish_heartbeat(self, guard: VehicleGuard) -> None:
        """Publish the whole state again."""
        self._review(guard)
        for package in guard.manifest:
            if message := self._packages.get(package.name):
                messages.refresh_package_message(message, package, guard.present)
        self._publish(guard, *guard.drain())

    def publish_shutdown(self, guard: VehicleGuard) -> None:
        """Publish that nothing is secure from here on."""
        self._publish(guard, *guard.drain(), running=False)

    def _review(self, guard: VehicleGuard) -> None:
        self._reviewed_at = steady_time()
        if self._freshness:
            self._freshness.review(guard, self._reviewed_at)
        disk = Level.FAULT, Cause.STORAGE_FAILED, guard.present, 'journal'
        if failures := self._store.failures:
            guard.conditions.begin(*disk, detail=min(failures.values()))
        else:
            guard.conditions.end(*disk)

    def _publish(
        self, guard: VehicleGuard, events: list[Event], changed: set[str], running: bool = True
    ) -> None:
        self._store.record(events)
        if events and not self._freshness:  # a replay reads the journal after each batch
            self._store.flush(None)
        if any(event.kind == Kind.GAP for event in events):  # every release is shorter by it
            self._packages.clear()
        for name in changed:
            self._packages.pop(name, None)
        for package in guard.manifest:
            if package.name not in self._packages:
                due = guard.manifest.stops.is_due(package)
                self._packages[package.name] = messages.package_message(package, guard.present, due)
        level = guard.level
        if level is Level.NORMAL and not running:
            level = Level.UNKNOWN
        self.state = state = self._state(guard, level)
        if not (state.secure and self._freshness and steady_time() - self._reviewed_at > VALID_S):
            self._alarm.publish(state)
            self._secure.publish(Bool(data=state.secure))
        self._active.publish(Bool(data=level is Level.ALARM))
        if self._described != (described := (guard.manifest, guard.manifest.revision)):
            self._described = described
            self._shipment.publish(shipment_message(guard.manifest.described))
        for event in events:
            self._events.publish(event_message(event))
            if event.level or len(events) <= MAX_LOGGED:
                self._log(event)

    def _state(self, guard: VehicleGuard, level: Level) -> msg.AlarmState:
        manifest, shipment = guard.manifest, guard.manifest.shipment
        return msg.AlarmState(
            header=Header(stamp=self._node.get_clock().now().to_msg()),
            vehicle=guard.vehicle.name,
            shipment=shipment.name,
            shipment_id=shipment.id,
            shipment_open=shipment.is_open,
            stop=manifest.stops.current,
            next_stop=manifest.stops.next_of(shipment.stops, manifest) * shipment.is_open,
            visited_stops=list(manifest.stops.visited),
            on_duty=manifest.on_duty,
            position=position_message(guard.sensors.position(guard.now)),
            parked=guard.mode.parked,
            parked_position=position_message(guard.mode.parked_position),
            detour_remaining_s=guard.detour_remaining_s,
            sensors=[report_message(*each) for each in guard.reports.fresh(guard.present).items()],
            steady_s=guard.now - guard.clock.offset,
            level=msg.Level(value=level.value),
            secure=level is Level.NORMAL,
            why_not_secure=[] if level is Level.NORMAL else guard.why_not_secure or ['stopped'],
            sounding=level is Level.ALARM and guard.sounding,
            packages=[self._packages[name] for name in guard.manifest.packages],
            journal_sequence=self._store.head.sequence,
            journal_hash=self._store.head.hash,
            conditions=messages.condition_messages(guard.conditions, Level.ALARM, Level.WARNING),
            faults=messages.condition_messages(guard.conditions, Level.FAULT),
        )

    def _log(self, event: Event) -> None:
        what = f'{event.level.name.lower()} {event.kind}' if event.level else event.kind
        parts = [event.package, what, in_words(event.cause, event.subject), event.detail]
        operator = f' ({event.operator_name})' if event.operator_name else ''
        text = ': '.join(filter(None, parts)) + operator
        if event.level and event.kind == Kind.RAISED:
            self._node.get_logger().warning(text)
        else:
            self._node.get_logger().info(text)
