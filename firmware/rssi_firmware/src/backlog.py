"""A ring of records that the driver has not confirmed. When full, it drops the oldest."""

import struct

# Ten minutes with nine anchors, in pages because the heap has no large gap left after the imports.
PAGES, PAGE_BYTES = 24, 500
_HEAD_BYTES = 11


class Backlog:
    """A ring buffer. Records are numbered from the start; it holds `_first` to `_end`."""

    def __init__(self) -> None:
        self.dropped = 0
        self._pages = [bytearray(PAGE_BYTES) for _ in range(PAGES)]
        self.clear(0)

    def clear(self, anchors: int) -> None:
        """Start again, for records with this many readings."""
        self._size = _HEAD_BYTES + anchors
        self._capacity = PAGE_BYTES // self._size * PAGES
        self._first = self._end = self._next = self._stop = self._sent_ms = 0

    def add(self, record: bytes) -> None:
        if self._end - self._first == self._capacity:
            self._first += 1
            self.dropped += 1
        self._slot(self._end)[:] = record
        self._end += 1

    def rewind(self) -> None:
        """Mark every record as not sent, for a new session."""
        self._next, self._stop = self._first, self._end

    def next_to_send(self, now: int) -> bytes | None:
        """Return the next record to send, or None."""
        self._next = max(self._next, self._first)
        if self._next >= self._stop:
            return None
        self._next += 1
        self._sent_ms = now
        return bytes(self._slot(self._next - 1))

    def confirm(self, confirmed_ms: int) -> None:
        """Drop what the driver has. A link keeps order, so a later live round confirms it."""
        if self._next < self._stop or confirmed_ms <= self._sent_ms:
            return
        while self._first < self._end:
            if struct.unpack_from('>Q', self._slot(self._first))[0] > confirmed_ms:
                break
            self._first += 1

    def _slot(self, number: int) -> memoryview:
        start = number % self._capacity // PAGES * self._size
        return memoryview(self._pages[number % PAGES])[start : start + self._size]
