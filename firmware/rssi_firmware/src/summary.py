"""The mean strength of each anchor over about a second, for the backlog."""

import wire


class MeanRssi:
    """A running mean for each anchor."""

    def __init__(self, anchors: int) -> None:
        self._sums = [0] * anchors
        self._counts = [0] * anchors

    def add(self, slot: int, dbm: int) -> None:
        if dbm:  # 0 stands for an impossible reading
            self._sums[slot] += dbm
            self._counts[slot] += 1

    def pop(self) -> bytes:
        """Return a signed byte for each anchor, and start again."""
        means = bytearray(len(self._sums))
        for slot, count in enumerate(self._counts):
            mean = (self._sums[slot] + count // 2) // count if count else wire.NOT_HEARD
            means[slot] = mean & 0xFF
            self._sums[slot] = self._counts[slot] = 0
        return bytes(means)
