"""The events that the broker has yet to confirm.

The journal is the queue, and a cursor on the disk says how much of it has been delivered. Events
from the `events` topic are merged in, for they are all there is while the disk is full.
"""

import heapq
import json
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path

from movement_detector import journal
from movement_detector.events import Event
from rssi_common.errors import UserError
from rssi_common.storage import write_atomic
from rssi_common.versioned import MALFORMED

CURSOR_FILE = 'uplink.json'
VERSION = 1
BATCH = 20  # events in flight, and so the most that a broken connection repeats


@dataclass(frozen=True)
class Cursor:
    """The newest record that has been delivered, and the byte at which it starts."""

    offset: int = 0
    id: str = ''
    sequence: int = 0


class Outbox:
    """`add` may be called from any thread, and the rest from one."""

    def __init__(self, data: Path) -> None:
        self._journal = data / journal.FILE_NAME
        self._cursor_file = data / CURSOR_FILE
        self._cursor: Cursor | None = None
        self._published: deque[Event] = deque(maxlen=journal.MAX_UNWRITTEN)
        self._ahead: set[str] = set()  # ids that were delivered before the journal had them
        self._batch: list[tuple[Event, Cursor | None]] = []

    def add(self, event: Event) -> None:
        """Take an event from the topic."""
        self._published.append(event)

    def next_batch(self) -> list[Event]:
        """Return the oldest undelivered events. They come again until `confirm` is called."""
        while True:
            published = self._published.copy()  # before the journal, which is never behind it
            written = list(islice(self._unsent_records(), BATCH))
            known = self._ahead | {event.id for event, _ in written}
            delivered = self._cursor.sequence if self._cursor else 0
            unwritten = {e.id: e for e in published if e.sequence > delivered and e.id not in known}
            merged = heapq.merge(
                ((event, None) for event in unwritten.values()),
                written,
                key=lambda item: item[0].sequence,
            )
            self._batch = list(islice(merged, BATCH))
            events = [event for event, _ in self._batch if event.id not in self._ahead]
            if events or not self._batch:
                return events
            self.confirm()

    def confirm(self) -> None:
        """Note that the broker has the last batch."""
        before = self._cursor
        for event, cursor in self._batch:
            if cursor:
                self._cursor = cursor
            else:
                self._ahead.add(event.id)
        self._batch = []
        if cursor := self._cursor:
            while self._published and self._published[0].sequence <= cursor.sequence:
                self._published.popleft()
            if cursor != before:
                with suppress(OSError):  # the worst that follows is repeats after a restart
                    saved = json.dumps({'version': VERSION, **asdict(cursor)})
                    write_atomic(self._cursor_file, saved.encode(), private=True)

    def _unsent_records(self) -> Iterator[tuple[Event, Cursor]]:
        self._cursor = self._cursor or self._load_cursor()
        records = self._records(self._cursor.offset)
        if next(records, (None, None))[1] != self._cursor:  # none yet, or of another journal
            self._cursor = Cursor()
            records = self._records(0)
        return records

    def _records(self, offset: int) -> Iterator[tuple[Event, Cursor]]:
        with suppress(OSError):
            for line in journal.read_lines(self._journal, offset):
                if event := journal.parse_line(line):
                    yield event, Cursor(offset, event.id, event.sequence)
                offset += len(line)

    def _load_cursor(self) -> Cursor:
        try:
            saved = json.loads(self._cursor_file.read_bytes())
            if saved['version'] > VERSION:
                raise UserError(f'{self._cursor_file} is from a newer release of rssi-guard')
            return Cursor(min(abs(int(saved['offset'])), 2**62), saved['id'], saved['sequence'])
        except (OSError, *MALFORMED):
            return Cursor()
