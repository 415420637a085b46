"""Pass on what the guard has found: to the journal first, and then to subscribers."""

from typing import Any

from std_msgs.msg import Bool, Header

from movement_detector import messages
from movement_detector.events import Event
from movement_detector.guard.vehicle import VehicleGuard
from movement_detector.store import Store
from rssi_common import topics
from rssi_common.causes import Cause, Level, in_words
from rssi_common.node import VehicleNode
from rssi_msgs import msg


class Announcer:
    """Publishes `alarm`, `alarm_active`, `secure` and `events`."""

    def __init__(self, node: VehicleNode[Any], store: Store) -> None:
        self._node, self._store = node, store
        self._alarm = node.advertise(topics.ALARM)
        self._active = node.advertise(topics.ALARM_ACTIVE)
        self._secure = node.advertise(topics.SECURE)
        self._events = node.advertise(topics.EVENTS)
        # Building every package's message would be most of the delay of an alarm.
        self._packages: dict[str, Any] = {}

    def changes(self, guard: VehicleGuard) -> None:
        """Announce whatever has changed."""
        events, changed = guard.drain()
        if changed:
            self._announce(guard, events, changed)

    def heartbeat(self, guard: VehicleGuard) -> None:
        """Announce the whole state afresh."""
        for package in guard.manifest:
            if message := self._packages.get(package.name):
                messages.refresh_package_message(message, package, guard.present)
        self._announce(guard, *guard.drain())

    def last_word(self, guard: VehicleGuard) -> None:
        """Announce that nothing is secure from here on."""
        self._announce(guard, *guard.drain(), running=False)

    def _announce(
        self, guard: VehicleGuard, events: list[Event], changed: set[str], running: bool = True
    ) -> None:
        self._store.record(events)
        disk = Level.FAULT, Cause.STORAGE_FAILED, guard.present, 'journal'
        if self._store.failures:
            guard.conditions.begin(*disk, detail=min(self._store.failures.values()))
        else:
            guard.conditions.end(*disk)
        about_the_disk, _ = guard.drain()
        self._store.record(about_the_disk)

        for name in changed:
            self._packages.pop(name, None)
        for package in guard.manifest:
            if package.name not in self._packages:
                self._packages[package.name] = messages.package_message(package, guard.present)
        level = guard.level
        if level is Level.NORMAL and not running:
            level = Level.UNKNOWN
        self._alarm.publish(self._state(guard, level))
        self._active.publish(Bool(data=level is Level.ALARM))
        self._secure.publish(Bool(data=level is Level.NORMAL))
        for event in events + about_the_disk:
            self._events.publish(messages.event_message(event))
            self._log(event)

    def _state(self, guard: VehicleGuard, level: Level) -> Any:
        return msg.AlarmState(
            header=Header(stamp=self._node.get_clock().now().to_msg()),
            vehicle=guard.vehicle.name,
            shipment=guard.vehicle.shipment,
            steady_s=guard.now - guard.clock.offset,
            level=msg.Level(value=level.value),
            secure=level is Level.NORMAL,
            sounding=level is Level.ALARM and guard.sounding,
            packages=[self._packages[name] for name in guard.manifest.packages],
            journal_sequence=self._store.head.sequence,
            journal_hash=self._store.head.hash,
            **messages.condition_fields(guard.conditions),
        )

    def _log(self, event: Event) -> None:
        what = f'{event.level.name.lower()} {event.kind}' if event.level else event.kind
        parts = [event.package, what, in_words(event.cause, event.subject), event.detail]
        text = ': '.join(filter(None, parts)) + f' ({event.operator_name})' * bool(
            event.operator_name
        )
        if event.level and event.kind == 'raised':
            self._node.get_logger().warning(text)
        else:
            self._node.get_logger().info(text)
