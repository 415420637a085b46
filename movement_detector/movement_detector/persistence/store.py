"""The detector's part of the data folder: the journal, and snapshots that spare reading it all.

The journal is written first. A snapshot adds what is no event, such as when each package was last
inside, and either one restores custody if the other is lost. A thread does all the writing.
"""

import math
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from movement_detector.custody.saved import SavedState
from movement_detector.persistence import snapshot
from movement_detector.persistence.recovery import recover
from movement_detector.persistence.snapshot import MemoryFile, ReserveFile, Snapshot
from rssi_common import journal
from rssi_common.background import BackgroundWriter
from rssi_common.causes import Custody
from rssi_common.events import Event
from rssi_common.journal import Head, Journal
from rssi_common.storage import drafts_in, lock_folder
from rssi_common.vehicle import Vehicle
from rssi_common.versioned import MALFORMED

WAIT_S = 0.25  # the most that `record` waits for the disk in any one second
SLOW_S = 0.8  # a write that takes longer is a failure
SLOW_HOLD_S = 10.0  # and stays one until no write has been slow for this long
RESERVE_S = 60.0  # how often the reserve is renewed while nothing happens
CLOSE_S = 2.0
MAX_KEPT_LINES = 2_000  # unwritten records that go with a snapshot


def known_head(journal_path: Path) -> Head | None:
    """Return the newest head that the snapshots beside a journal say it once had."""
    if journal_path.name != journal.FILE_NAME:
        return None
    reserve = ReserveFile(journal_path.parent).read()
    kept = [reserve] if reserve and not reserve.unwritten else []
    with suppress(*MALFORMED):
        kept += filter(None, [snapshot.read_snapshot(journal_path.parent)])
    return max((each.head for each in kept), key=lambda head: head.sequence, default=None)


def has_guarded_packages(folder: Path) -> bool:
    """Return whether a trip may be under way."""
    found = recover(folder, ReserveFile(folder))
    return found.known_packages is not None or any(
        each.custody not in (Custody.WAITING, Custody.DELIVERED)
        for each in found.saved.packages.values()
    )


def check_unused(folder: Path) -> None:
    """Refuse a data folder that a running detector has."""
    with suppress(OSError):  # the detector makes the folder, or reports why it cannot
        os.close(_lock(folder))


def _lock(folder: Path) -> int:
    return lock_folder(folder, busy=f'{folder}: another detector is using this data folder')


class Store:
    """The writer of the journal and the snapshots.

    It raises no error of the disk, since alarms must go out. `failures` and `damage` list them.
    """

    def __init__(self, folder: Path, vehicle: Vehicle | None = None) -> None:
        self._folder = folder
        self._lock: int | None = None
        with suppress(OSError):  # the first write reports it
            self._claim()
        self._reserve, self._memory = ReserveFile(folder), MemoryFile(folder)
        found = recover(folder, self._reserve)
        if vehicle:
            found.guard_unknown(vehicle)
        self.saved, self.damage = found.saved, found.damage
        self._journal = Journal(folder / journal.FILE_NAME, found.written)
        for event, line in found.unwritten:
            self._journal.add_line(event, line)
        self._journal.head = found.head
        self._snapshot: Snapshot | None = None
        self._in_memory = True
        self._waited_s, self._waiting_since = 0.0, -math.inf
        # Only the writer's thread changes these.
        self._errors: dict[str, str] = {}
        self._write_began, self._slow_until = math.inf, -math.inf
        self._saved: Snapshot | None = None
        self._reserved: Head | None = None
        self._reserved_at = -math.inf
        self._writer = BackgroundWriter('store')

    @property
    def head(self) -> Head:
        return self._journal.head

    @property
    def failures(self) -> dict[str, str]:
        """What is wrong with the disk now, by file."""
        now = time.monotonic()
        slow = now - self._write_began > SLOW_S or now < self._slow_until
        return self._errors | ({self._folder.name: 'the disk answers too slowly'} if slow else {})

    def record(self, events: Sequence[Event]) -> None:
        """Number these events, and give the disk a moment to take them. The rest follows later."""
        if not events:
            return
        self._journal.add(events)
        self._writer.submit(self._write)
        began = time.monotonic()
        if began - self._waiting_since > 1:
            self._waited_s, self._waiting_since = 0.0, began
        if not self.failures:
            self._writer.wait(WAIT_S - self._waited_s)
            self._waited_s += time.monotonic() - began
        self._keep_in_memory()

    def save(self, saved: SavedState) -> None:
        """Have the snapshots replaced, without waiting. `saved` must cover every recorded event."""
        self._snapshot = Snapshot(saved.as_dict(), self.head)
        self._writer.submit(self._write)
        self._keep_in_memory()

    def flush(self, timeout_s: float | None) -> bool:
        """Wait until the disk has answered every write, and return whether it has."""
        return self._writer.wait(timeout_s)

    def close(self) -> None:
        done = self._writer.close(CLOSE_S)
        self._keep_in_memory()
        if done and self._lock is not None:  # or it is held until this process ends
            os.close(self._lock)

    def _claim(self) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._lock = _lock(self._folder)
        for draft in drafts_in(self._folder, snapshot.FILE_NAME):
            with suppress(OSError):
                draft.unlink()

    def _with_unwritten(self, newest: Snapshot) -> Snapshot:
        lines = self._journal.unwritten(MAX_KEPT_LINES)
        return replace(newest, unwritten=lines, written_hash=self._journal.written.hash)

    def _keep_in_memory(self) -> None:
        if self._journal.unwritten(1) or self._errors:
            if self._snapshot:
                self._memory.write(self._with_unwritten(self._snapshot))
                self._in_memory = True
        elif self._in_memory:
            self._memory.remove()
            self._in_memory = False

    def _write(self) -> None:
        newest = self._snapshot  # before the journal, which must not be behind `state.json`
        if self._lock is None:
            self._attempt(self._folder.name, self._claim)
        written = self._attempt(journal.FILE_NAME, self._journal.sync)
        if not newest or (written and newest is self._saved):
            return
        if written:
            self._attempt(
                snapshot.FILE_NAME, partial(snapshot.write_snapshot, self._folder, newest)
            )
            self._saved = newest
        due = time.monotonic() - self._reserved_at > RESERVE_S
        if self._errors or due or newest.head != self._reserved:
            kept = newest if written else self._with_unwritten(newest)
            self._attempt(snapshot.RESERVE_NAME, partial(self._reserve.write, kept))
            self._reserved, self._reserved_at = newest.head, time.monotonic()

    def _attempt(self, name: str, write: Callable[[], None]) -> bool:
        errors = {other: error for other, error in self._errors.items() if other != name}
        self._write_began = time.monotonic()
        try:
            write()
        except OSError as error:
            errors[name] = str(error.strerror)
        if time.monotonic() - self._write_began > SLOW_S:
            self._slow_until = time.monotonic() + SLOW_HOLD_S
        self._errors, self._write_began = errors, math.inf
        return name not in errors
