"""The centre's copy of one vehicle's journal, checked against the hash chain as it arrives.

A record is first committed to the database, where it waits for those before it. The copy has the
bytes of the original, so `verify`, `report` and `notice` read its folder like a data folder.
"""

import json
import sqlite3
from pathlib import Path

from rssi_common import journal
from rssi_common.events import Event
from rssi_common.journal import Head, Journal
from rssi_common.mqtt import topic_name

MAX_PENDING = 20_000  # records of one vehicle; it is asked again for the rest
FIRST_REQUEST_S = 3.0  # without progress, before a vehicle is asked to send again
LONGEST_REQUEST_S = 600.0

_APPEND_AT_ONCE = 2000


class JournalMirror:
    """A copy of a journal. After a `problem` it stays as it is, until `start_new_copy`."""

    def __init__(self, database: sqlite3.Connection, journals: Path, vehicle: str) -> None:
        self._database, self._journals, self._vehicle = database, journals, vehicle
        query = 'SELECT copy, problem FROM mirrors WHERE vehicle = ?'
        copy, problem = database.execute(query, [vehicle]).fetchone() or (1, '')
        self._copy, self.problem = int(copy), str(problem)
        query = 'SELECT count(*), max(sequence) FROM pending_records WHERE vehicle = ?'
        self.pending, newest = database.execute(query, [vehicle]).fetchone()
        self._newest = newest or 0  # the highest number that the vehicle is known to have reached
        self._checked = Head()
        self.head = self._stored_head()
        self._stalled: tuple[int, float] | None = None  # at this head, since this time
        self._request_s = FIRST_REQUEST_S

    @property
    def folder(self) -> Path:
        suffix = f'@{self._copy}' if self._copy > 1 else ''  # no topic name has an @
        return self._journals / (topic_name(self._vehicle) + suffix)

    @property
    def behind(self) -> int:
        """How many of the vehicle's records the copy lacks."""
        return max(0, self._newest - self.head.sequence)

    def receive(self, event: Event, line: bytes) -> None:
        """Take a record that matches its own hash. It is safe once the database has committed."""
        if event.sequence <= self.head.sequence:
            self._compare(Head(event.sequence, event.hash))
            if not self.problem:
                return
        self._newest = max(self._newest, event.sequence)
        if self.pending < MAX_PENDING or event.sequence == self.head.sequence + 1:
            self.pending += 1
            self._database.execute(
                'INSERT OR REPLACE INTO pending_records VALUES (?, ?, ?)',
                [self._vehicle, event.sequence, line],
            )

    def on_head(self, head: Head) -> None:
        """Take the head that the vehicle says its journal has."""
        self._newest = head.sequence
        if 0 < head.sequence <= self.head.sequence and head != self._checked:
            self._checked = head
            self._compare(head)

    def on_archived(self, archived: Head) -> None:
        """Learn that the vehicle has moved its records up to this head off its disk."""
        if archived.sequence <= self.head.sequence or self.problem:
            return
        if self.head.sequence:
            first = self.head.sequence + 1
            self._set_problem(f'the vehicle no longer has records {first} to {archived.sequence}')
            return
        self._create_file()
        journal.write_archive_mark(self._path, archived)
        self.head = self._stored_head()

    def append_pending(self) -> None:
        """Move the records that continue the chain into the file."""
        writer = Journal(self._path, self.head)
        rows = self._database.execute(
            'SELECT line FROM pending_records WHERE vehicle = ? AND sequence > ? '
            'ORDER BY sequence LIMIT ?',
            [self._vehicle, self.head.sequence, _APPEND_AT_ONCE],
        )
        for (line,) in rows:
            event = journal.parse_line(line)
            if self.problem or not event or event.sequence != writer.head.sequence + 1:
                break
            if json.loads(line)['previous'] == writer.head.hash:
                writer.add_line(event, line)
            else:
                self._set_problem(f'record {event.sequence} does not follow from the one before it')
        rows.close()
        if writer.head != self.head:
            self._create_file()
            writer.sync()
            self.head = writer.written
        if not self.problem:
            delete = 'DELETE FROM pending_records WHERE vehicle = ? AND sequence <= ?'
            self._database.execute(delete, [self._vehicle, self.head.sequence])
        count = 'SELECT count(*) FROM pending_records WHERE vehicle = ?'
        self.pending = self._database.execute(count, [self._vehicle]).fetchone()[0]

    def request_due(self, now_s: float) -> bool:
        """Return whether to ask now for the records after `head`, as after a broker's crash."""
        if not self.behind or self.problem:
            self._stalled = None
        elif not self._stalled or self._stalled[0] != self.head.sequence:
            self._stalled, self._request_s = (self.head.sequence, now_s), FIRST_REQUEST_S
        elif now_s - self._stalled[1] >= self._request_s:
            self._stalled = self.head.sequence, now_s
            self._request_s = min(1.5 * self._request_s, LONGEST_REQUEST_S)
            return True
        return False

    def start_new_copy(self) -> None:
        """Keep this copy as evidence, and mirror the vehicle's journal anew in another folder."""
        self._copy, self._checked = self._copy + 1, Head()
        self.head = self._stored_head()
        self._set_problem('')

    @property
    def _path(self) -> Path:
        return self.folder / journal.FILE_NAME

    def _create_file(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._path.touch(0o600)

    def _stored_head(self) -> Head:
        if not self._path.exists():
            return Head()
        return journal.head_before(self._path, self._path.stat().st_size)

    def _compare(self, claimed: Head) -> None:
        if self.problem:
            return
        stored = self.head
        if claimed.sequence != stored.sequence:
            end = journal.offset_after(self._path, claimed.sequence)
            stored = journal.head_before(self._path, end)
        if stored.sequence == claimed.sequence and stored.hash != claimed.hash:
            self._set_problem(
                f'record {claimed.sequence} differs from the one that was sent before'
            )

    def _set_problem(self, problem: str) -> None:
        self.problem = problem
        self._database.execute(
            'INSERT OR REPLACE INTO mirrors VALUES (?, ?, ?)', [self._vehicle, self._copy, problem]
        )
