"""The journal: one event a line, appended, synced, and chained by hashes.

A line is a JSON object whose last member is `hash`: the SHA-256 of the line's bytes before that
member. Those hold `previous`, the hash of the line before.
"""

import hashlib
import json
import os
import uuid
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from pathlib import Path

from movement_detector.events import Event
from rssi_common.errors import UserError
from rssi_common.storage import sync_folder
from rssi_common.versioned import MALFORMED

VERSION = 1
FILE_NAME = 'journal.jsonl'
MAX_LINE_BYTES = 1_000_000
MAX_UNWRITTEN = 20_000  # lines that wait in memory while the disk is full

_HASH_MEMBER = b', "hash": "'


@dataclass(frozen=True)
class Head:
    """The newest record, and the byte at which the next one starts."""

    sequence: int = 0
    hash: str = ''
    offset: int = 0


@dataclass(frozen=True)
class Verification:
    """What a walk along the chain found."""

    count: int
    head: Head
    problem: str  # names the first record that is edited or missing; empty if there is none


def parse_line(line: bytes) -> Event | None:
    """Return the event of one line, or None if the line is not one. This checks no hash."""
    return (_parse(line) or (None,))[0]


def read_journal(path: Path, offset: int = 0) -> Iterator[Event]:
    """Yield every event that can be read, from this byte on."""
    return filter(None, map(parse_line, read_lines(path, offset)))


def verify_journal(
    path: Path, start: Head | None = None, known: Head | None = None
) -> Verification:
    """Check the chain after `start`. `known` is a head from elsewhere, which must be in it."""
    head, count, problem = start or Head(), 0, ''
    for line in read_lines(path, head.offset):
        parsed = _parse(line)
        problem = problem or _break_in_chain(line, parsed, head, known)
        head = replace(head, offset=head.offset + len(line))
        if parsed:
            head, count = Head(parsed[0].sequence, parsed[0].hash, head.offset), count + 1
    if known and head.sequence < known.sequence and not problem:
        problem = f'record {head.sequence + 1} is missing: it once ran to {known.sequence}'
    return Verification(count, head, problem)


class Journal:
    """Appends after `head`. While the disk fails, records wait in memory and keep their order."""

    def __init__(self, path: Path, head: Head) -> None:
        self.head = head  # of the chain, written or not
        self.written = head
        self._path = path
        self._unwritten: deque[bytes] = deque(maxlen=MAX_UNWRITTEN)

    def add(self, events: Iterable[Event]) -> None:
        """Give events their id, number and hash."""
        for event in events:
            event.id, event.sequence = uuid.uuid4().hex, self.head.sequence + 1
            time = datetime.fromtimestamp(event.stamp, timezone.utc)
            record = {'version': VERSION, 'time': time.isoformat(timespec='milliseconds')}
            record |= event.as_dict() | {'previous': self.head.hash}
            del record['hash']
            covered = json.dumps(record).encode()[:-1]
            event.hash = hashlib.sha256(covered).hexdigest()
            self._unwritten.append(covered + _HASH_MEMBER + event.hash.encode() + b'"}\n')
            self.head = Head(event.sequence, event.hash)

    def sync(self) -> None:
        """Put what was added on the disk, or raise OSError and keep it for the next call."""
        if not self._unwritten:
            return
        descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
        with open(descriptor, 'ab', buffering=0) as file:
            size = _without_torn_line(descriptor)
            data = memoryview(b''.join(self._unwritten))
            try:
                while data:
                    data = data[file.write(data) :]
                os.fsync(descriptor)
            except OSError:
                file.truncate(size)
                raise
            self.written = replace(self.head, offset=file.tell())
        self._unwritten.clear()
        if not size:
            sync_folder(self._path.parent)


def _without_torn_line(descriptor: int) -> int:
    """Cut off a line that a crash left unfinished, and so was never published. Return the size."""
    size = os.fstat(descriptor).st_size
    if size and os.pread(descriptor, 1, size - 1) != b'\n':
        start = max(0, size - MAX_LINE_BYTES)
        size = start + os.pread(descriptor, MAX_LINE_BYTES, start).rfind(b'\n') + 1
        os.ftruncate(descriptor, size)
    return size


def read_lines(path: Path, offset: int) -> Iterator[bytes]:
    """Yield whole lines. An unfinished last one is being written, or was torn by a crash."""
    with open(path, 'rb') as file:
        file.seek(offset)
        while line := file.readline(MAX_LINE_BYTES):
            if line.endswith(b'\n') or len(line) == MAX_LINE_BYTES:
                yield line


def _parse(line: bytes) -> tuple[Event, str] | None:
    try:
        record = json.loads(line)
        if record['version'] > VERSION and _is_sealed(line):
            raise UserError(f'the journal is of version {record["version"]}: upgrade rssi-guard')
        return Event.from_dict(record), record['previous']
    except MALFORMED:
        return None


def _is_sealed(line: bytes) -> bool:
    covered, _, rest = line.rpartition(_HASH_MEMBER)
    return rest == hashlib.sha256(covered).hexdigest().encode() + b'"}\n'


def _break_in_chain(
    line: bytes, parsed: tuple[Event, str] | None, head: Head, known: Head | None
) -> str:
    number = head.sequence + 1
    if not parsed or not _is_sealed(line):
        return f'record {number} was edited or damaged'
    event, previous = parsed
    if event.sequence > number:
        return f'record {number} is missing'
    if event.sequence < number:
        return f'record {event.sequence} is repeated after record {head.sequence}'
    if previous != head.hash:
        return f'record {max(1, head.sequence)} was edited: the next does not follow from it'
    if known and known.sequence == number and known.hash != event.hash:
        return f'record {number} or one before it was rewritten: its hash is not the known one'
    return ''
