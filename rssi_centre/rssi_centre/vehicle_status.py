"""What the centre knows of one vehicle, and how far it can be trusted. Time is an argument."""

import math
import sqlite3
from contextlib import suppress
from enum import IntEnum

from rssi_centre.mirror import JournalMirror
from rssi_centre.payloads import Heartbeat, is_alarm, parse_heartbeat
from rssi_common.events import Position
from rssi_common.versioned import MALFORMED

MAX_PAYLOAD_BYTES = 1_000_000
BYTES_PER_S = 1_000_000  # from one vehicle; each message counts as at least 1,000 bytes
BURST_BYTES = 10_000_000
REJECTION_SHOWN_S = 600.0


class Attention(IntEnum):
    """How much a vehicle needs a person, most urgent first."""

    ALARM = 0
    MISSING = 1
    SILENT = 2
    FAULT = 3
    WARNING = 4
    NOT_SECURE = 5
    SECURE = 6
    IDLE = 7  # no packages and no shipment
    NEVER_HEARD = 8


class VehicleStatus:
    """One vehicle. Times that end in `_s` are steady, and those in `_at` are since 1970."""

    def __init__(self, row: sqlite3.Row, mirror: JournalMirror) -> None:
        self.name: str = row['name']
        self.mirror = mirror
        self.enrolled_at: float = row['enrolled_at']
        self.first_sequence: int | None = row['first_sequence']
        self.expected = bool(row['expected'])
        self.heard_at: float | None = row['heard_at']
        self.located_at: float | None = row['located_at']
        self.position = self.located_at and Position(row['latitude_deg'], row['longitude_deg'])
        self.heartbeat: Heartbeat | None = None
        with suppress(*MALFORMED):
            self.heartbeat = parse_heartbeat(row['heartbeat'])
        self.state_payload = b''  # parsed again when an operator opens it, which saves memory
        self.aboard = self.missing = 0
        self.monitoring_s = -math.inf  # when it last said that its detector runs
        self.silent = False  # an incident says so
        self._heartbeat_payload: bytes | None = row['heartbeat']
        self._budget = float(BURST_BYTES)
        self._budget_s = -math.inf
        self._rejection = '', -math.inf

    def admit(self, size: int, now_s: float) -> bool:
        """Return whether a message is within the limits of size and rate."""
        if size > MAX_PAYLOAD_BYTES:
            self.reject('it sends messages that are too large', now_s)
            return False
        self._budget = min(BURST_BYTES, self._budget + (now_s - self._budget_s) * BYTES_PER_S)
        self._budget_s = now_s
        if self._budget < max(size, 1000):
            self.reject('it sends too many messages', now_s)
            return False
        self._budget -= max(size, 1000)
        return True

    def reject(self, reason: str, now_s: float) -> None:
        self._rejection = reason, now_s

    def rejection(self, now_s: float) -> str:
        """Return why messages were dropped lately, if any were."""
        reason, at_s = self._rejection
        return reason if now_s - at_s < REJECTION_SHOWN_S else ''

    def on_heartbeat(self, heartbeat: Heartbeat, now_s: float, now: float) -> None:
        """Take a heartbeat, or a state that was not retained."""
        self.heard_at = now
        if heartbeat.monitoring or heartbeat.head:  # else its detector has said nothing yet
            self.heartbeat = heartbeat
        if heartbeat.monitoring:
            self.monitoring_s, self.expected = now_s, heartbeat.in_service
            if heartbeat.position:
                self.position, self.located_at = heartbeat.position, now
        if heartbeat.monitoring and heartbeat.head:
            self.mirror.on_head(heartbeat.head)
            if self.first_sequence is None:
                self.first_sequence = heartbeat.head.sequence

    def keep_heartbeat(self, payload: bytes) -> None:
        """Note the bytes from which `heartbeat` is restored after a restart."""
        self._heartbeat_payload = payload

    def attention(self, now_s: float, silent_s: float) -> Attention:
        """Old data never reads as secure, and an old alarm is still an alarm."""
        heartbeat = self.heartbeat
        if not heartbeat:
            return Attention.FAULT if self.rejection(now_s) else Attention.NEVER_HEARD
        if is_alarm(heartbeat.level):
            return Attention.ALARM
        if self.missing or 'missing' in heartbeat.why_not_secure:
            return Attention.MISSING
        if now_s - self.monitoring_s >= silent_s or not heartbeat.monitoring:
            return Attention.SILENT if self.expected or heartbeat.in_service else Attention.IDLE
        if heartbeat.faults or self.mirror.problem or self.rejection(now_s):
            return Attention.FAULT
        if heartbeat.level == 'warning':
            return Attention.WARNING
        if heartbeat.secure:
            return Attention.SECURE
        return Attention.NOT_SECURE if heartbeat.in_service else Attention.IDLE

    def save(self, database: sqlite3.Connection) -> None:
        position = self.position or Position(0, 0)
        database.execute(
            'UPDATE vehicles SET first_sequence = ?, expected = ?, heard_at = ?, heartbeat = ?, '
            'latitude_deg = ?, longitude_deg = ?, located_at = ? WHERE name = ?',
            [
                *(self.first_sequence, self.expected, self.heard_at, self._heartbeat_payload),
                *(position.latitude_deg, position.longitude_deg, self.located_at, self.name),
            ],
        )
