"""All of the recorder's disk work, on threads, so that a slow or full disk holds up no callback."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from rssi_records.bags.messages import TopicInfo
from rssi_records.bags.writing import sync
from rssi_records.recorder.bag_store import BagStore
from rssi_records.recorder.duplicates import DuplicateFilter
from rssi_records.recorder.rolling_writer import QueuedItem, RollingBagWriter
from rssi_records.recorder.settings import RecorderSettings

WRITE_S = 0.1  # the most that a kill loses
SYNC_S = 0.5  # and a power cut, beyond that
RETRY_S = 2.0
TIDY_SHARE = 0.01  # of a core, at most, for trying again while the bags do not fit
MAX_RETRY_S = 60.0
STALLED_S = 5.0
CLOSE_S = 6.0
MAX_WAITING = 10_000


class DiskThreads:
    """The recorder's threads: one writes, one syncs, and one finalizes and deletes closed bags."""

    def __init__(
        self, folder: Path, settings: RecorderSettings, resent: Collection[TopicInfo]
    ) -> None:
        self._settings = settings
        self._resent = resent
        self._store = BagStore(folder)
        self._writer = RollingBagWriter(self._store, settings)
        self._waiting: deque[QueuedItem] = deque(maxlen=MAX_WAITING)
        self._alarm_began = threading.Event()
        self._closing = threading.Event()
        self._problems = {'write': '', 'sync': '', 'cleanup': ''}
        self._written_at = self._synced_at = time.monotonic()
        self._sync_took_s = 0.0
        self._retry_at = 0.0
        self._tidied_for: Path | None = None
        self._threads = [
            threading.Thread(target=work, daemon=True)
            for work in (self._write_loop, self._sync_loop, self._cleanup_loop)
        ]
        for thread in self._threads:
            thread.start()

    @property
    def problem(self) -> str:
        """What is wrong, for people. Empty if nothing is."""
        waited_s = time.monotonic() - min(self._written_at, self._synced_at)
        if max(waited_s, self._sync_took_s) > STALLED_S:
            return f'{self._store.folder}: the disk does not answer'
        return next(filter(None, self._problems.values()), '')

    @property
    def current(self) -> Path | None:
        """The bag that is being written."""
        return self._writer.current

    def put(self, key: TopicInfo | str, data: bytes, latched: bool = False) -> None:
        """Record a channel's message, or an attachment."""
        self._waiting.append(QueuedItem(key, data, time.time_ns(), time.monotonic_ns(), latched))

    def mark_alarm(self) -> None:
        self._alarm_began.set()

    def close(self) -> None:
        """Write what is waiting and finalize the bag. On a slow disk, the next start does."""
        self._closing.set()
        self._threads[-1].join(CLOSE_S)

    def _write_loop(self) -> None:
        duplicates = DuplicateFilter(self._store.bags(), self._resent)
        closing = False
        while not closing:
            closing = self._closing.wait(WRITE_S)
            taken = [self._waiting.popleft() for _ in range(len(self._waiting))]
            self._write([entry for entry in taken if duplicates.is_new(entry)])
            self._written_at = time.monotonic()
        self._writer.close()

    def _write(self, entries: list[QueuedItem]) -> None:
        if time.monotonic() < self._retry_at:
            self._writer.skip(entries)
        elif entries and not self._attempt('write', lambda: self._writer.write(entries)):
            self._retry_at = time.monotonic() + RETRY_S
        if self._alarm_began.is_set():
            with suppress(OSError):  # it stays set, so it is tried again
                self._writer.mark_alarm()
                self._alarm_began.clear()

    def _sync_loop(self) -> None:
        while not self._closing.wait(SYNC_S):
            self._attempt('sync', self._sync)
            before, self._synced_at = self._synced_at, time.monotonic()
            self._sync_took_s = self._synced_at - before  # so the fault stands until one is quick

    def _sync(self) -> None:
        if bag := self._writer.current:
            with suppress(FileNotFoundError):  # it is only just being created
                sync(bag)

    def _cleanup_loop(self) -> None:
        retry_at = math.inf
        while not self._closing.wait(WRITE_S):
            split = self._tidied_for != (self.current or self._store.folder)
            if split or time.monotonic() >= retry_at:
                began_s = time.thread_time()
                done = self._attempt('cleanup', self._clean_up)
                rest_s = min((time.thread_time() - began_s) / TIDY_SHARE, MAX_RETRY_S)
                retry_at = math.inf if done else time.monotonic() + max(RETRY_S, rest_s)
        self._threads[0].join()
        self._attempt('cleanup', self._clean_up)

    def _clean_up(self) -> None:
        self._tidied_for = self.current or self._store.folder
        try:
            self._store.finalize(self._closed())
        finally:  # on a full disk, this may make the room that finalizing lacked
            budget_mb = self._settings.budget_mb
            fits = self._store.trim(self._closed(), budget_mb * 1e6, self._settings.keep_s)
        if not fits:
            raise OSError(
                f'the bags that are kept for alarms exceed the budget of {budget_mb:g} MB; '
                'move old ones elsewhere'
            )

    def _closed(self) -> list[Path]:
        bags, current = self._store.bags(), self.current  # in this order, in case of a split
        return [bag for bag in bags if bag != current]

    def _attempt(self, job: str, work: Callable[[], None]) -> bool:
        try:
            work()
        except OSError as error:
            self._problems[job] = f'{self._store.folder}: {error.strerror or error}'
            return False
        self._problems[job] = ''
        return True
