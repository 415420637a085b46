"""The events that the page lists: the newest ones, and the alarms of this shipment."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from rssi_common import journal
from rssi_common.causes import Level
from rssi_common.errors import UserError
from rssi_common.events import Event, Kind
from rssi_common.stamps import seconds_of

if TYPE_CHECKING:
    from rssi_msgs import msg

MAX_EVENTS = 50
MAX_ALARM_EVENTS = 200  # with acknowledgements and clearings
JUST_CLEARED_S = 180.0
JOURNAL_TAIL_BYTES = 20_000_000  # about 30,000 records


class EventHistory:
    """A bounded list of events. They may be added twice, and in any order."""

    def __init__(self) -> None:
        self._newest: dict[str, msg.SecurityEvent] = {}
        self._alarms: dict[str, msg.SecurityEvent] = {}

    def add(self, event: msg.SecurityEvent) -> None:
        is_alarm = event.level.value == Level.ALARM
        kept, limit = (self._alarms, MAX_ALARM_EVENTS) if is_alarm else (self._newest, MAX_EVENTS)
        kept[event.id] = event
        if len(kept) > limit:
            del kept[next(iter(kept))]

    def add_earlier_alarms(self, alarms: list[msg.SecurityEvent]) -> None:
        """Add alarms that are older than all events so far."""
        known = {event.id: event for event in alarms} | self._alarms
        self._alarms = dict(list(known.items())[-MAX_ALARM_EVENTS:])

    def for_shipment(self, shipment: str) -> list[msg.SecurityEvent]:
        """Return the events, newest first."""
        oldest = min((event.sequence for event in self._newest.values()), default=0)
        alarms = [e for e in self._alarms.values() if e.shipment == shipment or e.sequence > oldest]
        return sorted([*alarms, *self._newest.values()], key=lambda event: -event.sequence)


def just_cleared(events: Sequence[msg.SecurityEvent], now: float) -> str:
    """Return the package of the last alarm, if that has just cleared and was not declared false.

    The events are newest first, and `now` is in seconds since 1970.
    """
    alarms = [event for event in events if event.level.value == Level.ALARM]
    if not alarms or alarms[0].kind != Kind.CLEARED:
        return ''
    package, age_s = alarms[0].package, now - seconds_of(alarms[0].header.stamp)
    kinds = (event.kind for event in alarms if event.package == package)
    since_raised = takewhile(lambda kind: kind != Kind.RAISED, kinds)
    return package if age_s < JUST_CLEARED_S and Kind.FALSE_ALARM not in since_raised else ''


def journalled_alarms(data: Path) -> list[Event]:
    """Return the alarm events near the journal's end. The detector reports a damaged journal."""
    path, lines = data / journal.FILE_NAME, deque[bytes](maxlen=MAX_ALARM_EVENTS)
    with suppress(OSError, UserError):
        start = max(0, path.stat().st_size - JOURNAL_TAIL_BYTES)
        lines.extend(line for line in journal.read_lines(path, start) if b'"alarm"' in line)
        events = filter(None, map(journal.parse_line, lines))
        return [event for event in events if event.level is Level.ALARM]
    return []
