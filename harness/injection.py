"""Give real nodes a slow disk, little processor time, or a suspend."""

import os
import signal
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


class Injection:
    """Acts on the nodes that start with `environment`."""

    def __init__(self, folder: Path, can_suspend: bool = False) -> None:
        self._folder = folder
        hooks = str(Path(__file__).with_name('injected'))
        paths = os.pathsep.join(filter(None, [hooks, os.environ.get('PYTHONPATH')]))
        self.environment = {'PYTHONPATH': paths, 'RSSI_GUARD_INJECTION': str(folder)}
        self.slow_disk(0)
        if can_suspend:
            self._set('asleep_s', 0)

    def slow_disk(self, sync_s: float) -> None:
        """Have every sync take this long."""
        self._set('sync_s', sync_s)

    def suspend(self, pids: Iterable[int], seconds: float) -> None:
        """Stop processes, and leave that time out of their `time.monotonic`, as Linux does.

        The kernel's timers run on, so the nodes need a `watchdog_s` of 0.
        """
        pids = list(pids)
        for pid in pids:
            os.kill(pid, signal.SIGSTOP)
        time.sleep(seconds)
        self._set('asleep_s', seconds)
        for pid in pids:
            os.kill(pid, signal.SIGCONT)

    def _set(self, name: str, seconds: float) -> None:
        (draft := self._folder / 'draft').write_text(str(seconds))
        draft.replace(self._folder / name)


@contextmanager
def slowed(pid: int, stop_s: float, run_s: float) -> Iterator[None]:
    """Stop a process and let it run in turns."""
    done = threading.Event()

    def throttle() -> None:
        with suppress(ProcessLookupError):  # its watchdog may end it
            while not done.is_set():
                os.kill(pid, signal.SIGSTOP)
                done.wait(stop_s)
                os.kill(pid, signal.SIGCONT)
                time.sleep(run_s)

    thread = threading.Thread(target=throttle)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
