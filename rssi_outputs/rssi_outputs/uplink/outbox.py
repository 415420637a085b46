"""The events that the broker has yet to confirm.

The journal is the queue, and a cursor on the disk says how much of it has been delivered. Events
from the `events` topic are merged in, for they are all there is while the disk is full. Alarms go
ahead of a long backlog; the cursor does not count them until it reaches them.
"""

import heapq
import json
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from rssi_common import journal
from rssi_common.background_file import BackgroundFile
from rssi_common.causes import Level
from rssi_common.events import Event, Kind
from rssi_common.versioned import DamagedFileError, versioned_json

CURSOR_FILE = 'uplink.json'
VERSION = 1
BATCH = 20  # events in flight, and so the most that a broken connection repeats
LONG_BACKLOG = 100  # events; a shorter one goes strictly in order
MAX_URGENT = 2000  # alarm events that wait to go ahead
SEARCH_BYTES = 5_000_000  # how far from the journal's end they are looked for


@dataclass(frozen=True)
class Cursor:
    """The newest record that has been delivered in order, and the byte at which it starts."""

    offset: int = 0
    id: str = ''
    sequence: int = 0


@dataclass
class JournalRecord(Event):
    """An event with its line of the journal. It is sent as it stands there, so its hash holds."""

    line: bytes = b''

    def as_dict(self) -> dict[str, Any]:
        return json.loads(self.line)


def _parse_record(line: bytes) -> JournalRecord | None:
    event = journal.parse_line(line)
    return JournalRecord(**vars(event), line=line) if event else None


def load_cursor(data: Path) -> Cursor:
    """Return the cursor in a data folder. A missing or damaged one means: nothing is delivered."""
    path = data / CURSOR_FILE
    try:
        with versioned_json(path, path.read_bytes(), VERSION, 'damaged') as saved:
            return Cursor(
                min(abs(int(saved['offset'])), 2**40), saved['id'], int(saved['sequence'])
            )
    except (OSError, DamagedFileError):
        return Cursor()


class Outbox:
    """The queue of events to send. `add` may be called from any thread, and the rest from one."""

    def __init__(self, data: Path) -> None:
        self._journal = data / journal.FILE_NAME
        self._cursor_file = BackgroundFile(data / CURSOR_FILE)
        self._cursor: Cursor | None = None
        self._published: deque[Event] = deque(maxlen=journal.MAX_UNWRITTEN)
        self._urgent = _UrgentEvents(self._journal)
        self._ahead: dict[str, Event] = {}  # delivered before the cursor reached them, by id
        self._batch: list[tuple[Event, Cursor | None]] = []

    def add(self, event: Event) -> None:
        """Add an event from the topic."""
        self._published.append(event)

    def next_batch(self) -> list[Event]:
        """Return the events to send next. They come again until `confirm` is called."""
        while True:
            published = self._published.copy()  # before the journal, which may catch up meanwhile
            written = list(islice(self._unsent_records(), BATCH))
            delivered = self._cursor.sequence if self._cursor else 0
            known = {event.id for event, _ in written}
            unsent = [e for e in published if e.sequence > delivered and e.id not in self._ahead]
            if urgent := self._urgent.next_batch(unsent, delivered, self._ahead):
                self._batch = [(event, None) for event in urgent]
                return urgent
            merged = heapq.merge(
                (
                    (event, None)
                    for event in {e.id: e for e in unsent if e.id not in known}.values()
                ),
                written,
                key=lambda item: item[0].sequence,
            )
            self._batch = list(islice(merged, BATCH))
            # A message rounds its numbers. Only the record matches its hash, so that goes too.
            events = [event for event, _ in self._batch if self._ahead.get(event.id) != event]
            if events or not self._batch:
                return events
            self.confirm()

    def confirm(self) -> None:
        """Note that the broker has the last batch."""
        for event, cursor in self._batch:
            if cursor:
                self._cursor = cursor
                self._ahead.pop(event.id, None)
            else:
                self._ahead[event.id] = event
        self._batch = []
        while len(self._ahead) > 2 * journal.MAX_UNWRITTEN:
            del self._ahead[next(iter(self._ahead))]
        if cursor := self._cursor:
            while self._published and self._published[0].sequence <= cursor.sequence:
                self._published.popleft()
            self._cursor_file.save(json.dumps({'version': VERSION, **asdict(cursor)}).encode())

    def rewind(self, after: int) -> journal.Head:
        """Send the records after this number again, and return the head of the archived ones."""
        self._batch, self._ahead = [], {}
        with suppress(OSError, DamagedFileError):
            offset = journal.offset_after(self._journal, after - 1)
            event, cursor = next(self._records(offset), (None, Cursor()))
            if event and self._cursor and after < self._cursor.sequence:
                self._cursor = cursor if event.sequence == after else Cursor()
            return journal.archived_head(self._journal)
        return journal.Head()

    def close(self) -> None:
        """Save the cursor, if the disk allows. The worst that follows otherwise is repeats."""
        self._cursor_file.close()

    def _unsent_records(self) -> Iterator[tuple[Event, Cursor]]:
        cursor = self._cursor = self._cursor or load_cursor(self._journal.parent)
        try:
            for offset in self._candidate_offsets(cursor):
                records = self._records(offset)
                first = next(records, None)
                if first and first[0].id == cursor.id:
                    self._cursor = first[1]
                    yield from records
                    return
            self._cursor = Cursor()  # none yet, or of another journal
            yield from self._records(0)
        except OSError:
            return

    def _candidate_offsets(self, cursor: Cursor) -> Iterator[int]:
        yield cursor.offset
        if cursor.id:  # archiving moves the records
            yield journal.offset_after(self._journal, cursor.sequence - 1)

    def _records(self, offset: int) -> Iterator[tuple[Event, Cursor]]:
        for line in journal.read_lines(self._journal, offset):
            if event := _parse_record(line):
                yield event, Cursor(offset, event.id, event.sequence)
            offset += len(line)


class _UrgentEvents:
    """The alarms and missing packages at the far end of a long backlog."""

    def __init__(self, journal_path: Path) -> None:
        self._journal = journal_path
        self._searched_to = -1  # the byte at which the newest record started then
        self._newest_written = 0
        self._waiting: list[Event] = []

    def next_batch(
        self, published: list[Event], cursor: int, sent: dict[str, Event]
    ) -> list[Event]:
        """Return those that should go ahead now. `cursor` is the number reached in order."""
        found: list[Event] = []
        with suppress(OSError):
            found = self._search()
        self._waiting = [
            e for e in found + self._waiting if e.sequence > cursor and e.id not in sent
        ][:MAX_URGENT]
        unwritten = [e for e in published if e.sequence > self._newest_written]
        if self._newest_written - cursor + len(unwritten) <= LONG_BACKLOG:
            return []
        return [*filter(_is_urgent, unwritten), *self._waiting][:BATCH]

    def _search(self) -> list[Event]:
        """Return those that were written since the last call, oldest first."""
        found: list[Event] = []
        newest, searched_bytes = None, 0
        for offset, line in journal.read_backward(self._journal):
            if offset == self._searched_to or len(found) == MAX_URGENT:
                break
            if newest is None or b'"alarm"' in line or b'"missing"' in line:
                event = _parse_record(line)
                if event and newest is None:
                    newest, self._newest_written = offset, event.sequence
                if event and _is_urgent(event):
                    found.append(event)
            if (searched_bytes := searched_bytes + len(line)) > SEARCH_BYTES:
                break
        if newest is not None:
            self._searched_to = newest
        return found[::-1]


def _is_urgent(event: Event) -> bool:
    return event.level is Level.ALARM or event.kind == Kind.MISSING
