"""The last minute of each tag's rounds, for the plots and the anchors' health."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

SPAN_S = 60.0
HEARD_S = 6.0  # two rounds of the slowest tag
_MOST_ROUNDS = 600  # of one tag


class Signals:
    """Takes RssiScanArray messages."""

    def __init__(self) -> None:
        self.anchors: list[str] = []
        self._run = ''
        self._now_s = 0.0
        self._heard_s: NDArray[np.float64] = np.empty(0)
        self._rounds: dict[str, deque[tuple[float, Sequence[float]]]] = {}

    def add(self, batch: Any) -> None:
        """Take a batch of scans."""
        stream = batch.stream
        if (stream.run, stream.anchors) != (self._run, self.anchors):
            self._run, self.anchors = stream.run, stream.anchors
            self._heard_s = np.full(len(self.anchors), -math.inf)
            self._rounds.clear()
        self._now_s = stream.steady_s
        live = [scan for scan in batch.scans if not scan.backlog]
        for scan in live:
            if scan.tag not in self._rounds:
                self._rounds[scan.tag] = deque(maxlen=_MOST_ROUNDS)
            rounds = self._rounds[scan.tag]
            rounds.append((scan.steady_s, scan.rssi_dbm))
            while rounds and rounds[0][0] < self._now_s - SPAN_S:
                rounds.popleft()
        if live:
            self._heard_s[np.isfinite([scan.rssi_dbm for scan in live]).any(axis=0)] = self._now_s

    def heard(self) -> list[str]:
        """Return the anchors that some tag has just heard."""
        recent = self._now_s - self._heard_s < HEARD_S
        return [anchor for anchor, heard in zip(self.anchors, recent, strict=True) if heard]

    def trace(self, tag: str) -> dict[str, list[tuple[float, int]]]:
        """Return the age in seconds and the dBm of each of a tag's readings, by anchor."""
        rounds = [
            (round(self._now_s - time_s, 1), rssi)
            for time_s, rssi in self._rounds.get(tag, ())
            if time_s >= self._now_s - SPAN_S
        ]
        return {
            anchor: [
                (age, round(rssi[index])) for age, rssi in rounds if math.isfinite(rssi[index])
            ]
            for index, anchor in enumerate(self.anchors)
        }
