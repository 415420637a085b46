"""The events that the page lists: the newest ones, and the alarms of this shipment."""

from collections import deque
from contextlib import suppress
from pathlib import Path

from rssi_common import journal
from rssi_common.causes import Level
from rssi_common.errors import UserError
from rssi_common.ros.to_messages import event_message
from rssi_msgs import msg

NEWEST = 50
ALARMS = 200  # events, with acknowledgements and clearings
JOURNAL_TAIL_BYTES = 20_000_000  # about 30,000 records


class EventHistory:
    """Events may come twice, and in any order."""

    def __init__(self) -> None:
        self._newest: dict[str, msg.SecurityEvent] = {}
        self._alarms: dict[str, msg.SecurityEvent] = {}

    def add(self, event: msg.SecurityEvent) -> None:
        is_alarm = event.level.value == Level.ALARM
        kept, most = (self._alarms, ALARMS) if is_alarm else (self._newest, NEWEST)
        kept[event.id] = event
        if len(kept) > most:
            del kept[next(iter(kept))]

    def add_earlier_alarms(self, alarms: list[msg.SecurityEvent]) -> None:
        """Take alarms from before those that were added."""
        known = {event.id: event for event in alarms} | self._alarms
        self._alarms = dict(list(known.items())[-ALARMS:])

    def listed(self, shipment: str) -> list[msg.SecurityEvent]:
        """Return the events, newest first."""
        oldest = min((event.sequence for event in self._newest.values()), default=0)
        alarms = [e for e in self._alarms.values() if e.shipment == shipment or e.sequence > oldest]
        return sorted([*alarms, *self._newest.values()], key=lambda event: -event.sequence)


def journalled_alarms(data: Path) -> list[msg.SecurityEvent]:
    """Return the alarm events near the journal's end. The detector reports a damaged journal."""
    path, lines = data / journal.FILE_NAME, deque[bytes](maxlen=ALARMS)
    with suppress(OSError, UserError):
        start = max(0, path.stat().st_size - JOURNAL_TAIL_BYTES)
        lines.extend(line for line in journal.read_lines(path, start) if b'"alarm"' in line)
        events = filter(None, map(journal.parse_line, lines))
        return [event_message(event) for event in events if event.level is Level.ALARM]
    return []
