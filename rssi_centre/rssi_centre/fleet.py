"""The centre's core: vehicles' messages in; incidents and mirrored journals out.

It reads no clock. `now_s` is steady and decides timeouts, and `now` is in seconds since 1970.
"""

import math
import sqlite3
from collections.abc import Callable, Iterable
from itertools import islice
from typing import NamedTuple

from rssi_centre import payloads
from rssi_centre.incidents import IncidentKind, Incidents, ReportedLoss
from rssi_centre.mirror import JournalMirror
from rssi_centre.settings import CentreSettings
from rssi_centre.vehicle_status import VehicleStatus
from rssi_common.causes import Cause, Level
from rssi_common.errors import UserError, explain
from rssi_common.events import Event, Kind
from rssi_common.mqtt import topic_name
from rssi_common.versioned import MALFORMED

JOURNALS = 'journals'  # in the data folder
SAVE_S = 30.0  # between two saves of a vehicle's last heartbeat
APPENDS_PER_TICK = 20  # each waits for the disk, and no alarm may wait long for them
HISTORY_S = 86_400.0  # an alarm that ended this long before a vehicle joined is no incident

_YEAR_2020 = 1_577_836_800  # an earlier time comes from a clock that was never set
_ABOARD = ('waiting', 'guarded', 'released', 'signed_off')


class VehicleMessage(NamedTuple):
    """One MQTT message. Only the topic says who sent it, since the broker vouches for that."""

    sender: str  # as in the topic
    topic: str
    payload: bytes
    retained: bool = False


class FleetMonitor:
    """Follows every listed vehicle."""

    def __init__(self, settings: CentreSettings, database: sqlite3.Connection, now: float) -> None:
        self.settings = settings
        self.incidents = Incidents(database)
        self.vehicles: dict[str, VehicleStatus] = {}  # by the name in their topics
        self._database = database
        self._connected_s: float | None = None
        self._disconnected_s: float | None = None
        self._saved_s = -math.inf
        self._unsaved: dict[str, VehicleStatus] = {}
        with database:
            for name in settings.vehicles:
                self.vehicles[topic_name(name)] = self._load(name, now)
        self._unappended = {v.name: v for v in self.vehicles.values() if v.mirror.pending}
        for incident in self.incidents.all_open():
            vehicle = self.vehicles.get(topic_name(incident['vehicle']))
            if vehicle and incident['kind'] == IncidentKind.SILENCE:
                vehicle.silent = True

    def receive(self, messages: Iterable[VehicleMessage], now_s: float, now: float) -> None:
        """Take messages. When this returns they are on the disk, and may be acknowledged."""
        with self._database:
            for message in messages:
                vehicle = self.vehicles.get(message.sender)
                if vehicle and vehicle.admit(len(message.payload), now_s):
                    try:
                        self._receive(vehicle, message, now_s, now)
                    except (*MALFORMED, UserError):
                        vehicle.reject('it sends messages that cannot be read', now_s)

    def tick(
        self, broker_problem: str, request: Callable[[str, int], None], now_s: float, now: float
    ) -> None:
        """Let timeouts act. `request` asks a sender for its records after a number."""
        with self._database:
            self._check_broker(broker_problem, now_s, now)
            for name in list(islice(self._unappended, APPENDS_PER_TICK)):
                self._append_pending(self._unappended.pop(name), now)
            for sender, vehicle in self.vehicles.items():
                self._check_silence(vehicle, now_s, now)
                if problem := vehicle.mirror.problem:
                    self.incidents.begin(vehicle.name, IncidentKind.JOURNAL, problem, now)
                is_heard = now_s - vehicle.monitoring_s < self.settings.silent_s
                if is_heard and vehicle.mirror.request_due(now_s):
                    request(sender, vehicle.mirror.head.sequence)
            if now_s - self._saved_s >= SAVE_S:
                self._saved_s = now_s
                self.save()

    def save(self) -> None:
        """Store each vehicle's last heartbeat. The caller commits."""
        while self._unsaved:
            self._unsaved.popitem()[1].save(self._database)

    def close_incident(
        self, incident: int, operator: str, outcome: str, text: str, losses_seen: int, now: float
    ) -> None:
        """Close an incident for an operator, and stop whatever would open it again at once."""
        closed = self.incidents.close(incident, operator, outcome, text, losses_seen, now)
        vehicle = self.vehicles.get(topic_name(closed['vehicle']))
        if vehicle and closed['kind'] == IncidentKind.SILENCE:
            vehicle.silent = vehicle.expected = False  # until it is heard again
            vehicle.save(self._database)
        if vehicle and closed['kind'] == IncidentKind.JOURNAL and vehicle.mirror.problem:
            vehicle.mirror.start_new_copy()

    def _load(self, name: str, now: float) -> VehicleStatus:
        insert = 'INSERT OR IGNORE INTO vehicles (name, enrolled_at) VALUES (?, ?)'
        self._database.execute(insert, [name, now])
        row = self._database.execute('SELECT * FROM vehicles WHERE name = ?', [name]).fetchone()
        journals = self.settings.data_path / JOURNALS
        return VehicleStatus(row, JournalMirror(self._database, journals, name))

    def _receive(
        self, vehicle: VehicleStatus, message: VehicleMessage, now_s: float, now: float
    ) -> None:
        if message.topic == 'events':
            self._on_event(vehicle, *payloads.parse_event(message.payload), now)
        elif message.topic == 'archived' and not message.retained:
            vehicle.mirror.on_archived(payloads.parse_head(message.payload))
        elif message.topic == 'state':
            state = payloads.parse_state(message.payload)
            self._on_state(vehicle, state, now)
            if state.heartbeat.head:  # else its detector has said nothing yet
                vehicle.state_payload = message.payload
                vehicle.aboard = sum(each.custody in _ABOARD for each in state.packages)
                vehicle.missing = sum(each.custody == 'missing' for each in state.packages)
            if not message.retained:
                self._on_heartbeat(vehicle, state.heartbeat, now_s, now)
            elif not vehicle.heard_at and state.heartbeat.head:  # it fell silent before we listened
                vehicle.heartbeat, vehicle.expected = state.heartbeat, state.heartbeat.in_service
        elif message.topic == 'heartbeat' and not message.retained:
            heartbeat = payloads.parse_heartbeat(message.payload)
            if heartbeat.head:
                vehicle.keep_heartbeat(message.payload)
            self._on_heartbeat(vehicle, heartbeat, now_s, now)

    def _on_heartbeat(
        self, vehicle: VehicleStatus, heartbeat: payloads.Heartbeat, now_s: float, now: float
    ) -> None:
        was_expected = vehicle.expected
        vehicle.on_heartbeat(heartbeat, now_s, now)
        self._unsaved[vehicle.name] = vehicle
        if vehicle.expected != was_expected:
            vehicle.save(self._database)
        if vehicle.silent and heartbeat.monitoring:
            vehicle.silent = False
            self.incidents.end(vehicle.name, IncidentKind.SILENCE, 'Heard again', now)

    def _on_state(self, vehicle: VehicleStatus, state: payloads.ReportedState, now: float) -> None:
        for each in state.conditions:
            if payloads.is_alarm(each.level):
                loss = ReportedLoss(each.package, each.cause, each.subject, each.since)
                self.incidents.add_loss(vehicle.name, loss, now)
        for package in state.packages:
            if package.custody == 'missing':  # a state does not say since when
                loss = ReportedLoss(package.name, Cause.MISSING.value, '', state.stamp)
                self.incidents.add_loss(vehicle.name, loss, now, same_within_s=math.inf)

    def _on_event(
        self, vehicle: VehicleStatus, event: Event, line: bytes | None, now: float
    ) -> None:
        is_history = event.sequence <= (vehicle.first_sequence or 0) and (
            _YEAR_2020 < event.stamp < vehicle.enrolled_at - HISTORY_S
        )
        package, cause, subject = map(
            payloads.printable, (event.package, event.cause, event.subject)
        )
        if event.kind == Kind.RAISED and event.level is Level.ALARM and not is_history:
            self.incidents.add_loss(
                vehicle.name, ReportedLoss(package, cause, subject, event.stamp), now
            )
        if event.kind == Kind.MISSING and not is_history:
            loss = ReportedLoss(package, Cause.MISSING.value, '', event.stamp)
            self.incidents.add_loss(vehicle.name, loss, now, same_within_s=60.0)
        if line:
            vehicle.mirror.receive(event, line)
            self._unappended.setdefault(vehicle.name, vehicle)

    def _check_broker(self, problem: str, now_s: float, now: float) -> None:
        if not problem:
            if self._connected_s is None:
                self._connected_s, self._disconnected_s = now_s, None
                self.incidents.end('', IncidentKind.CENTRE, 'Connected again', now)
        elif self._disconnected_s is None:
            self._connected_s, self._disconnected_s = None, now_s
        elif now_s - self._disconnected_s >= self.settings.silent_s:
            self.incidents.begin('', IncidentKind.CENTRE, problem, now)

    def _check_silence(self, vehicle: VehicleStatus, now_s: float, now: float) -> None:
        """A vehicle is not blamed for a time in which the centre could not hear it."""
        if not vehicle.expected or vehicle.silent or self._connected_s is None:
            return
        if now_s - max(vehicle.monitoring_s, self._connected_s) >= self.settings.silent_s:
            vehicle.silent = True
            connected = now - (vehicle.heard_at or 0) < self.settings.silent_s / 2
            detail = 'its detector has stopped' if connected else 'it has stopped reporting'
            self.incidents.begin(vehicle.name, IncidentKind.SILENCE, detail, now)

    def _append_pending(self, vehicle: VehicleStatus, now: float) -> None:
        try:
            vehicle.mirror.append_pending()
        except OSError as error:  # its records stay in the database
            problem = f'the copy cannot be written: {explain(error)}'
            self.incidents.begin(vehicle.name, IncidentKind.JOURNAL, problem, now)
        if vehicle.mirror.pending:  # it goes to the end of the queue
            self._unappended[vehicle.name] = vehicle
