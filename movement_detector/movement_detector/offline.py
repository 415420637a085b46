"""Detection on a readings file, with the live nodes' filter, estimator, guard and anchor monitor.

This module only supplies what the driver and the vehicle file supply on a vehicle: the rounds,
their period, and the anchors' heartbeats.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from movement_detector.custody.anchors import AnchorMonitor, missed_anchors
from movement_detector.custody.conditions import PendingChanges
from movement_detector.custody.package import PackageGuard
from movement_detector.inference.estimator import Estimator
from movement_detector.model import Model
from movement_detector.settings import DetectorSettings
from rssi_common.boards import ROUND_S
from rssi_common.events import Event, Kind
from rssi_common.readings import Readings
from rssi_filter.gaussian import SlidingFilter

ARM_AFTER_S = 15.0

Rows = NDArray[np.intp]


class Onset(NamedTuple):
    """The start of a warning, alarm or fault. A cause with a subject reads `anchor_lost:ap3`."""

    point: str
    time_s: float
    level: str
    cause: str

    @classmethod
    def of(cls, raised: Event) -> 'Onset':
        cause = f'{raised.cause}:{raised.subject}' if raised.subject else raised.cause
        return cls(raised.package, raised.steady_s, raised.level.name.lower(), cause)


def detect(
    model: Model, blocks: Iterable[Readings], settings: DetectorSettings | None = None
) -> Iterator[Onset]:
    """Yield the onsets of timed readings whose anchors are the model's. A point is a shipment."""
    shipments = _Shipments(model, replace(settings or DetectorSettings(), arm_after_s=ARM_AFTER_S))
    for block in blocks:
        yield from shipments.on_block(block)


class _Shipments:
    """The guards of a file's shipments. A point's index is its stream."""

    def __init__(self, model: Model, settings: DetectorSettings) -> None:
        self._model, self._settings = model, settings
        self._filter = SlidingFilter(len(model.anchors), model.window, model.sigmas)
        self._estimator = Estimator(model)
        self._changes = PendingChanges()
        self._packages: dict[int, PackageGuard] = {}
        self._anchors: dict[int, AnchorMonitor] = {}
        # A file has no heartbeats, so its anchors count as running: only the tag can miss one.
        self._has_heartbeat = dict.fromkeys(model.anchors, False)
        self._heartbeat_age_s = dict.fromkeys(model.anchors, 0.0)
        self._before_arming: dict[int, list[float]] = {}  # the first row's time, then rounds'

    def on_block(self, block: Readings) -> Iterator[Onset]:
        heard = np.einsum('na->n', np.fmin(block.rssi, 0)) < 0
        order = np.argsort(block.point, kind='stable')
        ends = np.flatnonzero(np.diff(block.point[order])) + 1
        points = {int(block.point[rows[0]]): rows for rows in np.split(order, ends) if len(rows)}
        usable = {stream: rows[heard[rows]] for stream, rows in points.items()}
        flags, lost = self._estimate_all(block, usable)
        for stream, rows in points.items():
            if stream not in self._packages:
                self._list(stream, block.points[stream], float(block.time_s[rows[0]]))
            rounds = usable[stream]
            self._apply_rounds(stream, block.time_s[rounds], flags[rounds], lost[rounds])
            self._packages[stream].advance(float(block.time_s[rows[-1]]))
            yield from self._onsets()

    def _estimate_all(
        self, block: Readings, usable: dict[int, Rows]
    ) -> tuple[NDArray[np.uint8], NDArray[np.uint64]]:
        flags, lost = np.zeros(len(block.point), np.uint8), np.zeros(len(block.point), np.uint64)
        by_length = defaultdict(list)
        for stream, rows in usable.items():
            if len(rows):
                by_length[len(rows)].append(stream)
        for alike in by_length.values():
            streams, table = np.array(alike), np.stack([usable[stream] for stream in alike])
            rssi = block.rssi.take(table, axis=0)
            filtered = self._filter.step(streams, rssi)
            estimates = self._estimator.step(streams, block.time_s[table], rssi, filtered)
            flags[table], lost[table] = estimates.signs, estimates.lost_anchors
        return flags, lost

    def _list(self, stream: int, name: str, first_s: float) -> None:
        package = self._packages[stream] = PackageGuard(
            name, name, self._settings, self._changes, first_s
        )
        package.on_contact(first_s)
        package.tag_state.round_s = min(self._model.round_s, max(ROUND_S.values()))
        self._anchors[stream] = AnchorMonitor(package.conditions, self._settings.return_s)
        self._before_arming[stream] = [first_s]

    def _estimate_period(self, stream: int, time_s: NDArray[np.float64]) -> None:
        """Estimate the round period, which a file does not state, from the rounds before arming."""
        seen = self._before_arming[stream]
        early = time_s[time_s < seen[0] + ARM_AFTER_S]
        seen += early.tolist()
        if len(seen) > 3:
            usual_s = np.sort(np.diff(seen[1:]))[(len(seen) - 3) // 4]  # losses only lengthen it
            self._packages[stream].tag_state.round_s = min(float(usual_s), max(ROUND_S.values()))
        if len(early) < len(time_s):
            del self._before_arming[stream]

    def _apply_rounds(
        self,
        stream: int,
        time_s: NDArray[np.float64],
        flags: NDArray[np.uint8],
        lost: NDArray[np.uint64],
    ) -> None:
        if not len(time_s):
            return
        package, monitor = self._packages[stream], self._anchors[stream]
        breaks = np.diff(time_s) >= self._settings.silence_warning_s
        breaks |= (flags[1:] != flags[:-1]) | (lost[1:] != lost[:-1])
        if stream in self._before_arming:
            breaks |= np.diff(time_s >= self._before_arming[stream][0] + ARM_AFTER_S)
            self._estimate_period(stream, time_s)
        last = np.append(np.flatnonzero(breaks), len(time_s) - 1)
        first = np.append(0, last[:-1] + 1)
        runs = (time_s[first], time_s[last], flags[first], lost[first])
        for start, end, run_flags, run_lost in zip(*(run.tolist() for run in runs), strict=True):
            before = package.tag_state.lost_anchors
            package.on_rounds(start, end, run_flags, run_lost)
            if package.tag_state.lost_anchors != before:
                missed = missed_anchors([package], self._model.anchors, start)
                monitor.review(start, self._has_heartbeat, missed, self._heartbeat_age_s)

    def _onsets(self) -> Iterator[Onset]:
        for event in self._changes.events:
            if event.kind == Kind.RAISED:
                yield Onset.of(event)
        self._changes.events.clear()
        self._changes.changed.clear()
