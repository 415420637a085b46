"""Read the part of a journal that a report needs, and set the events of the bags beside it."""

import heapq
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from rssi_common import journal
from rssi_common.causes import Level
from rssi_common.events import Event, Kind
from rssi_common.journal import Head
from rssi_records.report.model import Mark, TimelineEntry, shipment_key

# This many records before a shipment are read too. They tell which alarms still stood.
RECORDS_BEFORE = 50_000

_COMPARED = (
    *('kind', 'shipment', 'package', 'tag', 'level', 'cause', 'subject', 'operator_name'),
    *('detail', 'position', 'shipment_id', 'stop', 'receiver', 'alarm_id', 'data'),
)


@dataclass(frozen=True)
class JournalPart:
    """The records from `start` to the end of a journal."""

    path: Path
    start: Head
    first: int | None = None  # the number of the chosen shipment's first record
    after: int | None = None  # and of the first after its last, unless it goes on to the end

    def alarms(self) -> Iterator[Event]:
        """Yield the raising of each alarm."""
        lines = (line for line in self._lines() if b'"alarm"' in line)
        events = filter(None, map(journal.parse_line, lines))
        return (e for e in events if e.kind == Kind.RAISED and e.level is Level.ALARM)

    def entries(self, recorded: Iterable[Event]) -> Iterator[TimelineEntry]:
        """Yield every event once, in order. `recorded` are those of the bags, by number."""
        of_bags = ((event.sequence, TimelineEntry(event, Mark.UNJOURNALLED)) for event in recorded)
        merged = heapq.merge(self._journalled(), of_bags, key=lambda item: item[0])
        for number, items in groupby(merged, key=lambda item: item[0]):
            kept = None
            for _, entry in items:
                if kept and entry.mark is Mark.UNJOURNALLED and _is_same_event(kept, entry.event):
                    kept = _compared(kept, entry.event)
                    continue
                if kept:
                    yield kept
                kept = entry
                if entry.mark is Mark.UNJOURNALLED and 0 < number <= self.start.sequence:
                    kept = None if self.start.offset else TimelineEntry(entry.event, Mark.ARCHIVED)
            if kept:
                yield kept

    def _journalled(self) -> Iterator[tuple[int, TimelineEntry]]:
        number = self.start.sequence
        for line in self._lines():
            event, intact = journal.parse_line(line), journal.is_intact(line)
            number = event.sequence if event and intact else number + 1
            if event:
                yield number, TimelineEntry(event, None if intact else Mark.EDITED)

    def _lines(self) -> Iterable[bytes]:
        return journal.read_lines(self.path, self.start.offset) if self.path.exists() else ()


def newest_event(path: Path, wanted: Callable[[Event], bool], text: str = '') -> Event | None:
    """Search back from the end of a journal. Only records that hold this text are parsed."""
    quoted = json.dumps(text).encode() if text else b''
    lines = (line for _, line in journal.read_backward(path) if quoted in line)
    return next(filter(wanted, filter(None, map(journal.parse_line, lines))), None)


def find_shipment(path: Path, name: str | None) -> Event | None:
    """Return the newest event of the newest shipment, or of that with this id or name."""
    if name is None:
        return newest_event(path, lambda event: bool(event.shipment_id or event.package))
    return newest_event(path, lambda event: name in (shipment_key(event), event.shipment), name)


def part_for(path: Path, newest: Event | None) -> JournalPart:
    """Return the whole journal, or search back for what the shipment of one event needs."""
    if not path.exists():
        return JournalPart(path, Head())
    if newest is None:
        return JournalPart(path, journal.archived_head(path))
    field = 'shipment_id' if newest.shipment_id else 'shipment'
    member = f'"{field}": {json.dumps(shipment_key(newest))},'.encode()
    start = passed = 0  # `passed` counts the records since one of the shipment's
    oldest = following = newer = b''
    for offset, line in journal.read_backward(path):
        if member in line:
            following, oldest, start, passed = following if oldest else newer, line, 0, 0
        elif (passed := passed + 1) == RECORDS_BEFORE:
            start = offset
            if oldest:
                break
        newer = line
    first, after = (e.sequence if e else None for e in map(journal.parse_line, (oldest, following)))
    return JournalPart(path, journal.head_before(path, start), first, after)


def _is_same_event(journalled: TimelineEntry, recorded: Event) -> bool:
    return journalled.mark is Mark.EDITED or journalled.event.id == recorded.id


def _compared(journalled: TimelineEntry, recorded: Event) -> TimelineEntry:
    """Whoever edits a record can give it and the later ones new hashes, so contents decide."""
    event = journalled.event
    differs = abs(event.stamp - recorded.stamp) > 1e-3 or any(
        getattr(event, name) != getattr(recorded, name) for name in _COMPARED
    )
    if journalled.mark or (differs and event.hash != recorded.hash):
        return TimelineEntry(recorded, Mark.EDITED, event)
    return journalled
