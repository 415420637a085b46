"""The last minute of each tag's rounds, for the plots and the anchors' health."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from rssi_common.boards import ROUND_S

if TYPE_CHECKING:
    from rssi_msgs import msg

SPAN_S = 60.0
HEARD_S = 6.0  # two rounds of the slowest tag
_ROUNDS = round(SPAN_S / min(ROUND_S.values()))


class _RoundBuffer:
    """One tag's newest rounds, in no particular order."""

    def __init__(self, anchors: int) -> None:
        self.time_s = np.full(_ROUNDS, -math.inf)
        self.rssi = np.full((_ROUNDS, anchors), np.nan, np.float16)

    def add(self, scan: msg.RssiScan) -> None:
        oldest = self.time_s.argmin()
        self.time_s[oldest], self.rssi[oldest] = scan.steady_s, scan.rssi_dbm


class SignalHistory:
    """The recent readings of every tag."""

    def __init__(self) -> None:
        self._anchors: list[str] = []
        self._run = ''
        self._now_s = 0.0
        self._heard_s: NDArray[np.float64] = np.empty(0)
        self._buffers: dict[str, _RoundBuffer] = {}

    def add(self, batch: msg.RssiScanArray) -> None:
        """Add a batch of scans."""
        stream = batch.stream
        if (stream.run, list(stream.anchors)) != (self._run, self._anchors):
            self._run, self._anchors = stream.run, list(stream.anchors)
            self._heard_s = np.full(len(self._anchors), -math.inf)
            self._buffers.clear()
        self._now_s = stream.steady_s
        live = [scan for scan in batch.scans if not scan.backlog]
        for scan in live:
            if scan.tag not in self._buffers:
                self._buffers[scan.tag] = _RoundBuffer(len(self._anchors))
            self._buffers[scan.tag].add(scan)
        if live:
            self._heard_s[np.isfinite([scan.rssi_dbm for scan in live]).any(axis=0)] = self._now_s

    def heard_anchors(self) -> list[str]:
        """Return the anchors that some tag has just heard."""
        recent = self._now_s - self._heard_s < HEARD_S
        return [anchor for anchor, heard in zip(self._anchors, recent, strict=True) if heard]

    def is_heard(self, tag: str) -> bool:
        """Return whether a tag has just reported."""
        return tag in self._buffers and bool(
            self._now_s - self._buffers[tag].time_s.max() < HEARD_S
        )

    def trace(self, tag: str) -> dict[str, list[tuple[float, int]]]:
        """Return the age in seconds and the dBm of each of a tag's readings, by anchor."""
        buffer = self._buffers.get(tag) or _RoundBuffer(len(self._anchors))
        order = buffer.time_s.argsort()
        ages = (self._now_s - buffer.time_s[order]).round(1).tolist()
        return {
            anchor: [
                (age, round(dbm))
                for age, dbm in zip(ages, column, strict=True)
                if age <= SPAN_S and math.isfinite(dbm)
            ]
            for anchor, column in zip(self._anchors, buffer.rssi[order].T.tolist(), strict=True)
        }
