"""Snapshots of custody, and the three places that keep them.

| Place | Survives |
|---|---|
| `state.json` | The usual restart or power cut. |
| `state.reserve` | A full disk, since it is overwritten in place; and damage to `state.json`. |
| A file in memory | A restart of the detector while the disk is read-only or does not answer. |
"""

import hashlib
import json
import os
import struct
import tempfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from movement_detector.custody.saved import SavedState
from rssi_common.errors import UserError
from rssi_common.journal import Head
from rssi_common.storage import sync_folder, write_atomic
from rssi_common.versioned import MALFORMED

VERSION = 2
FILE_NAME = 'state.json'
RESERVE_NAME = 'state.reserve'
SLOT_BYTES = 2**20
MEMORY_FOLDER = Path('/dev/shm')

_SLOT_HEADER = struct.Struct('<QI')  # the count of writes, and the length of what follows


@dataclass(frozen=True)
class Snapshot:
    """Custody as it stood at `head`, with the records that the journal did not yet have."""

    state: dict[str, Any]  # from `SavedState.as_dict`
    head: Head
    unwritten: Sequence[bytes] = ()
    written_hash: str = ''  # of the journal's last record, which `unwritten` follow

    def encode(self) -> bytes:
        journal = {'sequence': self.head.sequence, 'hash': self.head.hash}
        stored = {'version': VERSION, 'journal': journal, **self.state}
        if self.written_hash or self.unwritten:
            lines = [line.decode() for line in self.unwritten]
            stored |= {'unwritten': lines, 'written_hash': self.written_hash}
        return json.dumps(stored).encode()

    @classmethod
    def decode(cls, content: bytes, path: Path) -> 'Snapshot':
        """Undo `encode`. Anything else raises one of `MALFORMED`."""
        stored = json.loads(content)
        if stored['version'] > VERSION:
            raise UserError(f'{path} is of version {stored["version"]}: upgrade rssi-guard')
        head = Head(abs(int(stored['journal']['sequence'])), str(stored['journal']['hash']))
        lines = [line.encode() for line in stored.get('unwritten', ())]
        return cls(
            SavedState.from_dict(stored).as_dict(), head, lines, stored.get('written_hash', '')
        )


def read_snapshot(folder: Path) -> Snapshot | None:
    """Return what `state.json` holds, if it exists. A damaged one raises one of `MALFORMED`."""
    path = folder / FILE_NAME
    return Snapshot.decode(path.read_bytes(), path) if path.exists() else None


def write_snapshot(folder: Path, snapshot: Snapshot) -> None:
    write_atomic(folder / FILE_NAME, snapshot.encode(), private=True)


class ReserveFile:
    """Two slots of fixed size, written in turn, so that a power cut leaves one of them whole."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / RESERVE_NAME
        self._writes = 0

    def read(self) -> Snapshot | None:
        """Return the newest whole snapshot. Call it before the first `write`."""
        slots = []
        for offset in (0, SLOT_BYTES):
            with suppress(OSError, struct.error), open(self._path, 'rb') as file:
                file.seek(offset)
                writes, size = _SLOT_HEADER.unpack(file.read(_SLOT_HEADER.size))
                slots.append((writes, file.read(min(size, SLOT_BYTES))))
        for writes, packed in sorted(slots, reverse=True):
            with suppress(zlib.error, *MALFORMED):
                snapshot = Snapshot.decode(zlib.decompress(packed), self._path)
                self._writes = writes % 2**63
                return snapshot
        return None

    def write(self, snapshot: Snapshot) -> None:
        packed = zlib.compress(snapshot.encode(), 1)
        if len(packed) > SLOT_BYTES - _SLOT_HEADER.size and snapshot.unwritten:
            newer = snapshot.unwritten[len(snapshot.unwritten) // 2 + 1 :]
            self.write(Snapshot(snapshot.state, snapshot.head, newer))
            return
        writes = self._writes + 1
        with open(os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600), 'r+b') as file:
            size = file.seek(0, os.SEEK_END)
            file.write(bytes(max(0, 2 * SLOT_BYTES - size)))
            file.seek(writes % 2 * SLOT_BYTES)
            file.write(_SLOT_HEADER.pack(writes, len(packed)) + packed)
            file.flush()
            os.fsync(file.fileno())
        self._writes = writes
        if not size:
            sync_folder(self._path.parent)


class MemoryFile:
    """A file that no disk can hold up, and that lasts until the computer restarts."""

    def __init__(self, folder: Path) -> None:
        name = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:32]
        self._path = MEMORY_FOLDER / f'rssi-guard-{os.geteuid()}-{name}.json'

    def read(self) -> Snapshot | None:
        """Return the snapshot, unless another user has put it there."""
        with suppress(OSError, *MALFORMED):
            if self._path.lstat().st_uid == os.geteuid():
                return Snapshot.decode(self._path.read_bytes(), self._path)
        return None

    def write(self, snapshot: Snapshot) -> None:
        """Replace the file. This is the last resort, so a failure has no remedy."""
        with suppress(OSError):
            descriptor, draft = tempfile.mkstemp(prefix=self._path.name, dir=MEMORY_FOLDER)
            try:
                with open(descriptor, 'wb') as file:
                    file.write(snapshot.encode())
                os.replace(draft, self._path)
            finally:
                Path(draft).unlink(missing_ok=True)

    def remove(self) -> None:
        with suppress(OSError):
            self._path.unlink()
