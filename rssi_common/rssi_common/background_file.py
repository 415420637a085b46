"""A small private file that is saved on a thread, so that its owner never waits for the disk."""

import threading
from pathlib import Path

from rssi_common.errors import explain
from rssi_common.storage import write_atomic

PAUSE_S = 1.0  # between two writes, to spare the flash memory


class BackgroundFile:
    """Only the newest content is written. A write that fails is tried again."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.problem = ''  # why the last write failed
        self._wanted: bytes | None = None
        self._written: bytes | None = None
        self._wake = threading.Event()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name=path.name, daemon=True)
        self._thread.start()

    def save(self, content: bytes) -> None:
        """Have this written soon."""
        self._wanted = content
        self._wake.set()

    def close(self, timeout_s: float = 1.0) -> None:
        """Give the disk a moment to take the newest content."""
        self._closing.set()
        self._wake.set()
        self._thread.join(timeout_s)

    def _run(self) -> None:
        while not self._closing.is_set():
            self._wake.wait()
            self._wake.clear()
            self._write()
            self._closing.wait(PAUSE_S)
        self._write()

    def _write(self) -> None:
        content = self._wanted
        if content is not None and content != self._written:
            try:
                write_atomic(self.path, content, private=True)
                self._written, self.problem = content, ''
            except OSError as error:
                self.problem = explain(error)
                self._wake.set()
