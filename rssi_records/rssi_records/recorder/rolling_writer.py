"""Turn a stream of messages into bags, each of which stands alone. Time is an argument."""

import errno
from pathlib import Path
from typing import NamedTuple

from rssi_records.bags.messages import Attachment, BagMessage, TopicInfo
from rssi_records.bags.writing import OpenBag
from rssi_records.recorder.bag_store import KEEP, BagStore
from rssi_records.recorder.settings import RecorderSettings

_CLOCK_STEP_NS = 10**9


class QueuedItem(NamedTuple):
    """A message of a channel, or the attachment of a name, with the time of its arrival."""

    key: TopicInfo | str
    data: bytes
    wall_ns: int
    steady_ns: int
    latched: bool = False  # holds until the next of its key, so every later bag starts with it


class RollingBagWriter:
    """A writer that starts a new bag each `split_s`, after a clock step and after an OSError."""

    def __init__(self, store: BagStore, settings: RecorderSettings) -> None:
        self.current: Path | None = None  # the bag that is open, or about to be
        self._store = store
        self._settings = settings
        self._bag: OpenBag | None = None
        self._latched: dict[TopicInfo | str, bytes] = {}
        self._started_ns = 0
        self._offset_ns = 0  # of the wall clock, from the steady clock

    def write(self, entries: list[QueuedItem]) -> None:
        """Append these entries, and hand them to the kernel."""
        try:
            self._check_room()
            for entry in entries:
                self._append(entry)
            if self._bag:
                self._bag.flush()
        except OSError:
            self.close()
            self.skip(entries)
            raise

    def skip(self, entries: list[QueuedItem]) -> None:
        """Take note of entries that cannot be written, for the start of the next bag."""
        self._latched |= {entry.key: entry.data for entry in entries if entry.latched}

    def mark_alarm(self) -> None:
        """Protect the recording around this moment from the disk budget."""
        for bag in [self.current] if self.current else self._store.bags()[-1:]:
            (bag / KEEP).touch(0o600)

    def close(self) -> None:
        if self._bag:
            self._bag.close()
        self._bag = self.current = None

    def _check_room(self) -> None:
        if self._store.free_bytes() < self._settings.reserve_mb * 1e6:
            problem = f'less than {self._settings.reserve_mb:g} MB is free'
            raise OSError(errno.ENOSPC, problem)

    def _append(self, entry: QueuedItem) -> None:
        stepped = abs(entry.wall_ns - entry.steady_ns - self._offset_ns) > _CLOCK_STEP_NS
        due = entry.steady_ns - self._started_ns >= self._settings.split_s * 1e9
        if not self._bag or stepped or due:
            self._split(entry)
        self._put(entry.key, entry.data, entry.steady_ns)
        if entry.latched:
            self._latched[entry.key] = entry.data

    def _split(self, first: QueuedItem) -> None:
        if self._bag:
            self._bag.flush()
        self.close()
        self.current = self._store.next_bag(first.wall_ns)
        self._bag = OpenBag(self.current)
        self._started_ns = first.steady_ns
        self._offset_ns = first.wall_ns - first.steady_ns
        for key, data in self._latched.items():
            self._put(key, data, first.steady_ns)

    def _put(self, key: TopicInfo | str, data: bytes, steady_ns: int) -> None:
        assert self._bag
        log_ns = steady_ns + self._offset_ns  # so time never falls within a bag
        self._bag.write(
            Attachment(key, log_ns, data) if isinstance(key, str) else BagMessage(key, log_ns, data)
        )
