"""A thread for writing files, so that a disk that does not answer holds up nothing else."""

import math
import threading
from collections.abc import Callable

from rssi_common.clock import steady_time


class BackgroundWriter:
    """Runs one job at a time. A new job replaces one that has not yet begun.

    A job handles its own OSError: any exception that escapes ends the node.
    """

    def __init__(self, name: str) -> None:
        self._changed = threading.Condition()
        self._next: Callable[[], None] | None = None
        self._began_s = math.inf
        self._closed = False
        threading.Thread(target=self._run, name=name, daemon=True).start()

    @property
    def busy_s(self) -> float:
        """How long the present job has taken so far."""
        return max(0.0, steady_time() - self._began_s)

    def submit(self, job: Callable[[], None]) -> None:
        with self._changed:
            self._next = job
            self._changed.notify_all()

    def wait(self, timeout_s: float) -> bool:
        """Wait until every job is done, and return whether that is so."""
        with self._changed:
            return self._changed.wait_for(
                lambda: not self._next and self._began_s == math.inf, timeout_s
            )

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
            self._began_s = math.inf
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._next or self._closed)
            job, self._next = self._next, None
            if job:
                self._began_s = steady_time()
            return job
