"""Follow the scans of a recording through shipments, restarts, gaps and steps of the clock."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from rssi_records.bags.columns import read_columns
from rssi_records.bags.messages import MessageBlock
from rssi_records.bags.recording import ALARM, Recording
from rssi_records.bags.scans import ScanColumns

# Batches come five times a second, so a pause or a step of this size is not jitter.
NOTICEABLE_S = 1.0


@dataclass(frozen=True)
class Discontinuity:
    """A place between two recorded batches where some are missing, or the wall clock stepped."""

    shipment: str
    before_s: float  # the stamps on either side, UTC
    after_s: float
    missing_s: float
    step_s: float
    restart: bool = False  # of the driver


@dataclass(frozen=True)
class Segment:
    """Consecutive batches of one shipment."""

    shipment: str
    scans: ScanColumns
    # [B] Since the recording began. It never falls, whatever the clock does. NaN for a repeat.
    elapsed_s: NDArray[np.float64]

    @property
    def round_elapsed_s(self) -> NDArray[np.float64]:
        """[N] When each round ended, on the same scale."""
        return (self.elapsed_s - self.scans.steady_s)[self.scans.batch] + self.scans.round_steady_s


@dataclass(frozen=True)
class _LastBatch:
    """The newest batch so far."""

    run: str
    sequence: int
    steady_s: float
    stamp_s: float
    elapsed_s: float


class RecordingTimeline:
    """The shipment and the elapsed time of each batch. Give it each block in turn."""

    def __init__(self, recording: Recording) -> None:
        self.breaks: list[Discontinuity] = []
        self._recording = recording
        self._shipment: str | None = None
        self._last: _LastBatch | None = None

    def by_shipment(self, block: MessageBlock) -> Iterator[tuple[str, MessageBlock]]:
        """Cut a block wherever `alarm` starts to name another shipment."""
        states = block.on(ALARM)
        try:
            shipments = read_columns(states, ['shipment'])['shipment'] if states else None
        except ValueError:
            self._recording.note_malformed(ALARM)
            shipments = None
        if shipments is None:
            yield self._shipment or '', block
            return
        changes = np.flatnonzero(np.diff(shipments.index, prepend=-1))
        cuts = np.searchsorted(block.start, states.start[changes])
        names = [shipments[0] if self._shipment is None else self._shipment]
        names += [shipments[row] for row in changes.tolist()]
        for name, (start, end) in zip(names, pairwise([0, *cuts, len(block)]), strict=True):
            self._shipment = name
            yield name, block[start:end]

    def segments(self, shipment: str, block: MessageBlock) -> Iterator[Segment]:
        """Yield the scans in one of the pieces that `by_shipment` gave."""
        for scans in self._recording.scans_in(block):
            yield Segment(shipment, scans, self._elapsed_s(shipment, scans))

    def _elapsed_s(self, shipment: str, scans: ScanColumns) -> NDArray[np.float64]:
        last = self._last
        if not last or last.run != scans.run:
            last = self._start_run(shipment, scans)
        highest = np.maximum.accumulate(np.append(last.sequence, scans.sequence))
        new = scans.sequence > highest[:-1]
        steady_s = np.maximum.accumulate(np.append(last.steady_s, scans.steady_s[new]))
        stamp_s = np.append(last.stamp_s, scans.stamp_s[new])
        passed_s = np.diff(steady_s)
        skipped = np.diff(highest)[new] > 1
        missing_s = np.where(skipped | (passed_s > NOTICEABLE_S), passed_s, 0)
        step_s = np.diff(stamp_s) - passed_s
        step_s[abs(step_s) <= NOTICEABLE_S] = 0
        for row in np.flatnonzero(missing_s + abs(step_s)):
            around = float(stamp_s[row]), float(stamp_s[row + 1])
            lengths = float(missing_s[row]), float(step_s[row])
            self.breaks.append(Discontinuity(shipment, *around, *lengths))
        elapsed_s = last.elapsed_s + steady_s - last.steady_s
        self._last = _LastBatch(scans.run, highest[-1], steady_s[-1], stamp_s[-1], elapsed_s[-1])
        of_batches = np.full(len(new), np.nan)
        of_batches[new] = elapsed_s[1:]
        return of_batches

    def _start_run(self, shipment: str, scans: ScanColumns) -> _LastBatch:
        """Only the wall clock can say how long the driver was away."""
        stamp_s, elapsed_s = float(scans.stamp_s[0]), 0.0
        if last := self._last:
            away_s = stamp_s - last.stamp_s
            around = float(last.stamp_s), stamp_s, max(away_s, 0), min(away_s, 0)
            self.breaks.append(Discontinuity(shipment, *around, restart=True))
            elapsed_s = last.elapsed_s + max(away_s, 0)
        return _LastBatch(scans.run, scans.sequence[0] - 1, scans.steady_s[0], stamp_s, elapsed_s)
