"""Rebuild custody at a start, from the newest snapshot and the journal's records after it.

The journal is read from its end, for a limited time, so its length does not delay guarding.
"""

import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from movement_detector.custody.saved import CUSTODY_AFTER, SavedPackage, SavedState
from movement_detector.persistence import snapshot
from movement_detector.persistence.shipment_copy import read_shipment_copy
from movement_detector.persistence.snapshot import MemoryFile, ReserveFile, Snapshot
from rssi_common import journal
from rssi_common.causes import Custody
from rssi_common.events import Event, Kind
from rssi_common.journal import Head
from rssi_common.shipment import Shipment
from rssi_common.vehicle import Vehicle
from rssi_common.versioned import MALFORMED

READ_S = 2.0
MAX_RECORDS = 30_000
CHECKED_RECORDS = 5_000  # further back, hashes are not checked and warnings are skipped

_WARNING = b'"level": "warning"'


@dataclass
class Recovery:
    """What a data folder says of the time before this start."""

    saved: SavedState = field(default_factory=SavedState)
    head: Head = field(default_factory=Head)  # of the chain
    written: Head = field(default_factory=Head)  # of the journal's file
    unwritten: list[tuple[Event, bytes]] = field(default_factory=list)
    damage: dict[str, str] = field(default_factory=dict)  # by file
    # If part of the history is lost: the packages whose custody is known all the same.
    known_packages: set[str] | None = None

    def guard_unknown(self, vehicle: Vehicle) -> None:
        """Take every listed package whose custody was lost as guarded."""
        if self.known_packages is None:
            return
        copy = read_shipment_copy(vehicle)
        shipment = copy or Shipment(vehicle.shipment, packages=tuple(vehicle.packages.values()))
        if copy and not self.saved.shipment:
            self.saved.shipment = replace(copy, packages=())
        for entry in shipment.packages:
            new = SavedPackage(entry.tag, shipment.name, shipment_id=shipment.id)
            if entry.name not in self.known_packages:
                package = self.saved.packages.setdefault(entry.name, new)
                if entry.tag:
                    package.custody, package.never_guarded = Custody.GUARDED, False
            if known := self.saved.packages.get(entry.name):
                known.entry = known.entry or entry


@dataclass
class _Tail:
    """The end of a journal."""

    events: list[Event] = field(default_factory=list)  # after the snapshot, oldest first
    last: Head = field(default_factory=Head)
    whole: bool = True  # whether it reaches back to the snapshot, or else to the first record
    problem: str = ''


def recover(folder: Path, reserve: ReserveFile) -> Recovery:
    """Read a data folder. Only a file of a later release raises an error."""
    path, found = folder / journal.FILE_NAME, Recovery()
    snapshots = [reserve.read()]
    try:
        snapshots.insert(0, snapshot.read_snapshot(folder))
    except (*MALFORMED, OSError):
        found.damage[snapshot.FILE_NAME] = 'damaged, so custody was restored from the other files'
    in_memory = MemoryFile(folder).read()
    if in_memory and _continues(in_memory, path):
        snapshots.insert(0, in_memory)
    newest = max(filter(None, snapshots), key=lambda each: each.head.sequence, default=None)
    start = newest.head if newest else Head()
    try:
        tail = _read_tail(path, start)
    except OSError as error:
        tail = _Tail(last=start, whole=bool(newest), problem=f'cannot be read: {error.strerror}')

    found.written = last = tail.last
    lines = {line for each in snapshots if each for line in each.unwritten}
    waiting = [(event, line) for line in lines if (event := journal.parse_line(line))]
    for event, line in sorted(waiting, key=lambda pair: pair[0].sequence):
        if event.sequence > last.sequence:
            found.unwritten.append((event, line))
            last = Head(event.sequence, event.hash)
    found.head = max(last, start, key=lambda head: head.sequence)
    if last.sequence < start.sequence:
        tail.problem = f'cut short: it once ran to record {start.sequence}'
    if tail.problem:
        found.damage[path.name] = tail.problem

    found.saved = SavedState.from_dict(newest.state) if newest else SavedState()
    events = tail.events + [e for e, _ in found.unwritten if e.sequence > start.sequence]
    for event in events:
        found.saved.apply(event)
    if not tail.whole or (not newest and found.damage and (tail.problem or not events)):
        decisive = (*CUSTODY_AFTER, Kind.UNLISTED)
        found.known_packages = {event.package for event in events if event.kind in decisive}
        found.damage.setdefault(snapshot.FILE_NAME, 'missing, so custody is from recent records')
    return found


def _continues(kept: Snapshot, path: Path) -> bool:
    """Return whether a snapshot belongs to this journal, and not to a folder that was replaced."""
    line = b''
    with suppress(OSError):
        _, line = next(journal.read_backward(path), (0, b''))
    last = journal.parse_line(line)
    return line in kept.unwritten or kept.written_hash == (last.hash if last else '')


def _read_tail(path: Path, start: Head) -> _Tail:
    tail, deadline = _Tail(), time.monotonic() + READ_S
    if not path.exists():
        return tail
    check_from = start
    for count, (offset, line) in enumerate(journal.read_backward(path)):
        if time.monotonic() > deadline or len(tail.events) == MAX_RECORDS:
            tail.whole = False
            break
        if count > CHECKED_RECORDS and _WARNING in line:
            continue
        if not (event := journal.parse_line(line)):
            tail.problem = f'damaged at byte {offset}'
            continue
        head = Head(event.sequence, event.hash, offset + len(line))
        tail.last = tail.last if tail.last.offset else head
        if count <= CHECKED_RECORDS:
            check_from = replace(head, hash=start.hash) if head.sequence == start.sequence else head
        if event.sequence <= start.sequence:
            break
        tail.events.append(event)
    else:
        tail.whole = not tail.events or tail.events[-1].sequence == start.sequence + 1
    tail.events.reverse()
    if tail.events:
        tail.problem = journal.verify_journal(path, check_from).problem or tail.problem
    return tail
