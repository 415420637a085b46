"""The journal: one event a line, appended, synced, and chained by hashes.

A line is a JSON object whose last member is `hash`: the SHA-256 of the line's bytes before that
member. Those hold `previous`, the hash of the line before. Once older records have been archived,
a small file beside the journal holds the head that they ended with.
"""

import hashlib
import json
import os
import threading
import uuid
from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from itertools import islice
from pathlib import Path

from rssi_common.errors import UserError
from rssi_common.events import Event
from rssi_common.storage import sync_folder, write_atomic
from rssi_common.versioned import MALFORMED, versioned_json

VERSION = 1
FILE_NAME = 'journal.jsonl'
MAX_LINE_BYTES = 1_000_000
MAX_UNWRITTEN = 20_000  # lines that wait in memory while the disk is full

_HASH_MEMBER = b', "hash": "'
_BLOCK_BYTES = 65_536


@dataclass(frozen=True)
class Head:
    """The newest record, and the byte at which the next one starts."""

    sequence: int = 0
    hash: str = ''
    offset: int = 0


@dataclass(frozen=True)
class Verification:
    """The result of checking the hash chain."""

    count: int
    head: Head
    problem: str  # names the first record that is edited or missing; empty if there is none


def parse_line(line: bytes) -> Event | None:
    """Return the event of one line, or None if the line is not one. This checks no hash."""
    return (_parse(line) or (None,))[0]


def read_journal(path: Path, offset: int = 0) -> Iterator[Event]:
    """Yield every event that can be read, from this byte on."""
    return filter(None, map(parse_line, read_lines(path, offset)))


def read_backward(path: Path, end: int | None = None) -> Iterator[tuple[int, bytes]]:
    """Yield the whole lines before a byte, newest first, each with the byte at which it starts."""
    with open(path, 'rb') as file:
        position = file.seek(0, os.SEEK_END) if end is None else end
        rest = b''
        while position:
            size = min(position, _BLOCK_BYTES)
            position = file.seek(position - size)
            data = file.read(size) + rest
            stop = len(data)
            while stop:
                start = data.rfind(b'\n', 0, stop - 1) + 1
                if not start and position and stop < MAX_LINE_BYTES:
                    break  # it may begin in the block before
                if data[stop - 1] == ord('\n') or stop - start >= MAX_LINE_BYTES:
                    yield position + start, data[start:stop]
                stop = start
            rest = data[:stop]


def offset_after(path: Path, sequence: int) -> int:
    """Return the byte at which the first record with a higher number starts, or else the end."""

    def next_record(byte: int) -> tuple[int, int]:
        offset = max(0, byte - 1)
        for line in read_lines(path, offset):
            if offset >= byte and (event := parse_line(line)):
                return event.sequence, offset
            offset += len(line)
        return sequence + 1, offset

    everywhere = range(path.stat().st_size)
    return next_record(bisect_right(everywhere, sequence, key=lambda at: next_record(at)[0]))[1]


def head_before(path: Path, offset: int) -> Head:
    """Return the head that the record at this byte must follow from."""
    for start, line in read_backward(path, offset):
        if event := parse_line(line):
            return Head(event.sequence, event.hash, start + len(line))
    return archived_head(path)


def archive_mark(path: Path) -> Path:
    """Return the file that says where the archived records of a journal end."""
    return path.with_suffix('.archived.json')


def write_archive_mark(path: Path, head: Head) -> None:
    """Note that the records up to a head are not in this journal."""
    stored = {'version': VERSION, 'sequence': head.sequence, 'hash': head.hash}
    write_atomic(archive_mark(path), json.dumps(stored).encode(), private=True)


def archived_head(path: Path) -> Head:
    """Return the head of the records that were moved out of this journal, if any were."""
    mark = archive_mark(path)
    if not mark.exists():
        return Head()
    with versioned_json(mark, mark.read_bytes(), VERSION, 'damaged') as stored:
        head = Head(int(stored['sequence']), str(stored['hash']))
    first = _parse(next(read_lines(path, 0), b''))
    if first and first[0].sequence <= head.sequence:  # the move was cut off before its last step
        return Head(first[0].sequence - 1, first[1])
    return head


def verify_journal(
    path: Path, start: Head | None = None, known: Head | None = None, complete: bool = True
) -> Verification:
    """Check the chain after `start`.

    `known` is a head from elsewhere. The chain must hold it, if it is `complete` or runs so far.
    """
    head, count, problem = start or archived_head(path), 0, ''
    for line in read_lines(path, head.offset):
        parsed = _parse(line)
        problem = problem or _break_in_chain(line, parsed, head, known)
        head = replace(head, offset=head.offset + len(line))
        if parsed:
            head, count = Head(parsed[0].sequence, parsed[0].hash, head.offset), count + 1
    if complete and known and head.sequence < known.sequence and not problem:
        problem = f'record {head.sequence + 1} is missing: it once ran to {known.sequence}'
    return Verification(count, head, problem)


class Journal:
    """The writer of a journal file. It appends after `head`.

    While the disk fails, records wait in memory and keep their order. One thread may `add` while
    another is in `sync`.
    """

    def __init__(self, path: Path, head: Head) -> None:
        self.head = head  # of the chain, written or not
        self.written = head
        self._path = path
        self._unwritten: deque[tuple[Head, bytes]] = deque(maxlen=MAX_UNWRITTEN)
        self._lock = threading.Lock()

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
            self.add_line(event, covered + _HASH_MEMBER + event.hash.encode() + b'"}\n')

    def add_line(self, event: Event, line: bytes) -> None:
        """Add an event that has its number and its line already."""
        with self._lock:
            self.head = Head(event.sequence, event.hash)
            self._unwritten.append((self.head, line))

    def unwritten(self, most: int) -> list[bytes]:
        """Return the newest lines that are not yet on the disk, in order."""
        with self._lock:
            return [line for _, line in islice(reversed(self._unwritten), most)][::-1]

    def sync(self) -> None:
        """Put what was added on the disk, or raise OSError and keep it for the next call."""
        with self._lock:
            waiting = list(self._unwritten)
        if not waiting:
            return
        descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
        with open(descriptor, 'ab', buffering=0) as file:
            size = _end_last_line(descriptor)
            data = memoryview(b''.join(line for _, line in waiting))
            try:
                while data:
                    data = data[file.write(data) :]
                os.fsync(descriptor)
                if not size:
                    sync_folder(self._path.parent)
            except OSError:
                file.truncate(size)
                raise
            written = replace(waiting[-1][0], offset=file.tell())
        with self._lock:
            self.written = written
            while self._unwritten and self._unwritten[0][0].sequence <= written.sequence:
                self._unwritten.popleft()


def _end_last_line(descriptor: int) -> int:
    """Cut off a line that a crash left unfinished, and return the size."""
    size = os.fstat(descriptor).st_size
    if size and os.pread(descriptor, 1, size - 1) != b'\n':
        start = max(0, size - MAX_LINE_BYTES)
        kept = os.pread(descriptor, MAX_LINE_BYTES, start).rfind(b'\n') + 1
        if start and not kept:  # too long for a line: this is damage, and stays as evidence
            return size + os.write(descriptor, b'\n')
        size = start + kept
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
        if record['version'] > VERSION and is_intact(line):
            raise UserError(f'the journal is of version {record["version"]}: upgrade rssi-guard')
        return Event.from_dict(record), record['previous']
    except MALFORMED:
        return None


def is_intact(line: bytes) -> bool:
    """Return whether a line matches its own hash."""
    covered, _, rest = line.rpartition(_HASH_MEMBER)
    return rest == hashlib.sha256(covered).hexdigest().encode() + b'"}\n'


def _break_in_chain(
    line: bytes, parsed: tuple[Event, str] | None, head: Head, known: Head | None
) -> str:
    number = head.sequence + 1
    if not parsed or not is_intact(line):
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
