"""A small private file that is saved on a thread, so that its owner never waits for the disk."""

import threading
from pathlib import Path

from rssi_common.background import BackgroundWriter
from rssi_common.errors import explain
from rssi_common.storage import write_atomic

PAUSE_S = 1.0  # between two writes, to spare the flash memory


class BackgroundFile:
    """A small private file, saved by a BackgroundWriter. A write that fails is tried again."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.problem = ''  # why the last write failed
        self._wanted = b''
        self._written: bytes | None = None
        self._closing = threading.Event()
        self._writer = BackgroundWriter(path.name)

    def save(self, content: bytes) -> None:
        """Write this soon, unless newer content comes first."""
        self._wanted = content
        self._writer.submit(self._write)

    def close(self, timeout_s: float = 1.0) -> None:
        """Wait at most this long for the newest content to be written."""
        self._closing.set()
        self._writer.close(timeout_s)

    def _write(self) -> None:
        content, last_try = self._wanted, self._closing.is_set()
        if content == self._written:
            return
        try:
            write_atomic(self.path, content, private=True)
            self._written, self.problem = content, ''
        except OSError as error:
            self.problem = explain(error)
            if not last_try:
                self._writer.submit(self._write)
        self._closing.wait(PAUSE_S)
