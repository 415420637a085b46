"""The detector's part of the data folder: the journal, and a snapshot that spares reading it all.

The journal is written first. The snapshot adds what is no event, such as when each package was
last inside, and either one restores custody if the other is lost.
"""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from movement_detector import journal
from movement_detector.events import Event
from movement_detector.guard.saved import Saved
from movement_detector.journal import Head, Journal, read_journal, verify_journal
from rssi_common.causes import Custody
from rssi_common.errors import UserError
from rssi_common.storage import drafts_in, lock_folder, write_atomic
from rssi_common.versioned import MALFORMED

VERSION = 1
FILE_NAME = 'state.json'


def read_snapshot(folder: Path) -> tuple[Saved, Head]:
    """Return the snapshot with the head that it covers. A damaged one raises one of `MALFORMED`."""
    path = folder / FILE_NAME
    if not path.exists():
        return Saved(), Head()
    stored = json.loads(path.read_bytes())
    if stored['version'] > VERSION:
        raise UserError(f'{path} is of version {stored["version"]}: upgrade rssi-guard')
    head = stored['journal']
    offset = min(abs(int(head['offset'])), 2**62)
    return Saved.from_dict(stored), Head(abs(int(head['sequence'])), str(head['hash']), offset)


def known_head(journal_path: Path) -> Head | None:
    """Return the head that the snapshot beside a journal says it once had."""
    with suppress(*MALFORMED):
        if journal_path.name == journal.FILE_NAME:
            return read_snapshot(journal_path.parent)[1]
    return None


def has_guarded_packages(folder: Path) -> bool:
    """Return whether a trip may be under way."""
    with suppress(*MALFORMED, OSError):
        saved, _ = read_snapshot(folder)
        if saved.stamp is not None or not (folder / journal.FILE_NAME).exists():
            return any(each.custody is Custody.GUARDED for each in saved.packages.values())
    return True


def check_unused(folder: Path) -> None:
    """Refuse a data folder that a running detector has."""
    with suppress(OSError):  # the detector makes the folder, or reports why it cannot
        os.close(_lock(folder))


def _lock(folder: Path) -> int:
    return lock_folder(folder, busy=f'{folder}: another detector is using this data folder')


class Store:
    """Never raises for the disk, since alarms must go out: `failures` and `damage` tell instead."""

    def __init__(self, folder: Path) -> None:
        self.saved = Saved()
        self.damage: dict[str, str] = {}  # by file
        self.failures: dict[str, str] = {}
        self._folder, self._path = folder, folder / journal.FILE_NAME
        self._lock: int | None = None
        head = Head()
        try:
            self._claim()
            head = self._load_snapshot()
            head = self._catch_up(head)
        except OSError as error:
            self.damage[folder.name] = f'cannot be read: {error.strerror}'
        self._journal = Journal(self._path, head)

    @property
    def head(self) -> Head:
        return self._journal.head

    def record(self, events: Sequence[Event]) -> None:
        """Number these events, and sync them and any that are still waiting to the disk."""
        self._journal.add(events)
        try:
            self._journal.sync()
            self.failures.pop(journal.FILE_NAME, None)
        except OSError as error:
            self.failures[journal.FILE_NAME] = str(error.strerror)

    def save(self, saved: Saved) -> None:
        """Replace the snapshot."""
        stored = {'version': VERSION, 'journal': asdict(self._journal.written), **saved.as_dict()}
        try:
            write_atomic(self._folder / FILE_NAME, json.dumps(stored).encode(), private=True)
            self.failures.pop(FILE_NAME, None)
        except OSError as error:
            self.failures[FILE_NAME] = str(error.strerror)

    def close(self) -> None:
        if self._lock is not None:
            os.close(self._lock)

    def _claim(self) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._lock = _lock(self._folder)
        for draft in drafts_in(self._folder, FILE_NAME):
            with suppress(OSError):
                draft.unlink()

    def _load_snapshot(self) -> Head:
        head = Head()
        try:
            self.saved, head = read_snapshot(self._folder)
        except (*MALFORMED, OSError):
            self.damage[FILE_NAME] = 'damaged, so custody was restored from the journal'
        return head

    def _catch_up(self, head: Head) -> Head:
        """Apply what the journal has after `head`, and return its end."""
        size = self._path.stat().st_size if self._path.exists() else 0
        if size < head.offset:
            self.damage[journal.FILE_NAME] = f'cut short: it once ran to record {head.sequence}'
            return Head(head.sequence, head.hash, size)
        if size == head.offset:
            return head
        tail = verify_journal(self._path, start=head)
        if tail.problem:
            self.damage[journal.FILE_NAME] = tail.problem
        for event in read_journal(self._path, head.offset):
            if event.sequence > head.sequence:
                self.saved.apply(event)
        return tail.head
