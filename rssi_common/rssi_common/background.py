"""A thread for writing files, so that a disk that does not answer holds up nothing else."""

import threading
from collections.abc import Callable


class BackgroundWriter:
    """Runs one job at a time. A new job replaces one that has not yet begun.

    A job handles its own OSError: any exception that escapes ends the node.
    """

    def __init__(self, name: str) -> None:
        self._changed = threading.Condition()
        self._next: Callable[[], None] | None = None
        self._busy = False
        self._closed = False
        threading.Thread(target=self._run, name=name, daemon=True).start()

    def submit(self, job: Callable[[], None]) -> None:
        with self._changed:
            self._next = job
            self._changed.notify_all()

    def wait(self, timeout_s: float | None) -> bool:
        """Wait until every job is done, and return whether that is so."""
        with self._changed:
            return self._changed.wait_for(lambda: not (self._next or self._busy), timeout_s)

    def close(self, timeout_s: float) -> bool:
        """End the thread after its jobs. Return whether they were done in this time."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        return self.wait(timeout_s)

    def _run(self) -> None:
        while job := self._take():
            job()

    def _take(self) -> Callable[[], None] | None:
        with self._changed:
            self._busy = False
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._next or self._closed)
            job, self._next = self._next, None
            self._busy = job is not None
            return job
