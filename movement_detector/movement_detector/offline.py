"""Run the filter, the evidence and the package guard of the live nodes over a readings file."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from movement_detector.custody.anchors import named_bits
from movement_detector.custody.conditions import PendingChanges
from movement_detector.custody.package import PackageGuard
from movement_detector.inference.estimator import Estimator
from movement_detector.model import Model
from movement_detector.settings import DetectorSettings
from rssi_common.boards import ROUND_S
from rssi_common.causes import Cause, Level
from rssi_common.events import Event, Kind
from rssi_common.readings import Readings
from rssi_filter.gaussian import SlidingFilter

ARM_AFTER_S = 15.0

Rows = NDArray[np.intp]


class Onset(NamedTuple):
    """A warning, alarm or fault began. A cause with a subject reads `anchor_lost:ap3`."""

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
        yield from shipments.take(block)


class _Shipments:
    """A point's index is its stream."""

    def __init__(self, model: Model, settings: DetectorSettings) -> None:
        self._model, self._settings = model, settings
        self._filter = SlidingFilter(len(model.anchors), model.window, model.sigmas)
        self._estimator = Estimator(model)
        self._outbox = PendingChanges()
        self._packages: dict[int, PackageGuard] = {}
        self._before_arming: dict[int, list[float]] = {}  # the first row's time, then rounds'

    def take(self, block: Readings) -> Iterator[Onset]:
        heard = np.einsum('na->n', np.fmin(block.rssi, 0)) < 0
        order = np.argsort(block.point, kind='stable')
        ends = np.flatnonzero(np.diff(block.point[order])) + 1
        points = {int(block.point[rows[0]]): rows for rows in np.split(order, ends) if len(rows)}
        usable = {stream: rows[heard[rows]] for stream, rows in points.items()}
        signs, lost = self._estimate_all(block, usable)
        for stream, rows in points.items():
            if stream not in self._packages:
                self._list(stream, block.points[stream], float(block.time_s[rows[0]]))
            rounds = usable[stream]
            self._follow(stream, block.time_s[rounds], signs[rounds], lost[rounds])
            self._packages[stream].advance(float(block.time_s[rows[-1]]))
            yield from self._onsets()

    def _estimate_all(
        self, block: Readings, usable: dict[int, Rows]
    ) -> tuple[NDArray[np.uint8], NDArray[np.uint64]]:
        signs, lost = np.zeros(len(block.point), np.uint8), np.zeros(len(block.point), np.uint64)
        by_length = defaultdict(list)
        for stream, rows in usable.items():
            if len(rows):
                by_length[len(rows)].append(stream)
        for alike in by_length.values():
            streams, table = np.array(alike), np.stack([usable[stream] for stream in alike])
            rssi = block.rssi.take(table, axis=0)
            filtered = self._filter.step(streams, rssi)
            estimates = self._estimator.step(streams, block.time_s[table], rssi, filtered)
            signs[table], lost[table] = estimates.signs, estimates.lost_anchors
        return signs, lost

    def _list(self, stream: int, name: str, first_s: float) -> None:
        package = self._packages[stream] = PackageGuard(
            name, '', self._settings, self._outbox, first_s
        )
        package.see(first_s)
        package.round_s = min(self._model.round_s, max(ROUND_S.values()))
        self._before_arming[stream] = [first_s]

    def _learn_pace(self, stream: int, time_s: NDArray[np.float64]) -> None:
        """A file does not say how often its tag reports, so the time before arming does."""
        seen = self._before_arming[stream]
        early = time_s[time_s < seen[0] + ARM_AFTER_S]
        seen += early.tolist()
        if len(seen) > 3:
            usual_s = np.sort(np.diff(seen[1:]))[(len(seen) - 3) // 4]  # losses only lengthen it
            self._packages[stream].round_s = min(float(usual_s), max(ROUND_S.values()))
        if len(early) < len(time_s):
            del self._before_arming[stream]

    def _follow(
        self,
        stream: int,
        time_s: NDArray[np.float64],
        signs: NDArray[np.uint8],
        lost: NDArray[np.uint64],
    ) -> None:
        if not len(time_s):
            return
        package = self._packages[stream]
        breaks = np.diff(time_s) >= self._settings.silence_warning_s
        breaks |= (signs[1:] != signs[:-1]) | (lost[1:] != lost[:-1])
        if stream in self._before_arming:
            breaks |= np.diff(time_s >= self._before_arming[stream][0] + ARM_AFTER_S)
            self._learn_pace(stream, time_s)
        last = np.append(np.flatnonzero(breaks), len(time_s) - 1)
        first = np.append(0, last[:-1] + 1)
        runs = (time_s[first], time_s[last], signs[first], lost[first])
        for start, end, run_signs, run_lost in zip(*(run.tolist() for run in runs), strict=True):
            before = package.lost_anchors
            package.observe(start, end, run_signs, run_lost)
            if package.lost_anchors != before:
                names = dict.fromkeys(named_bits(package.lost_anchors, self._model.anchors), '')
                package.conditions.keep(Level.FAULT, Cause.ANCHOR_LOST, start, names)

    def _onsets(self) -> Iterator[Onset]:
        for event in self._outbox.events:
            if event.kind == Kind.RAISED:
                yield Onset.of(event)
        self._outbox.events.clear()
        self._outbox.changed.clear()
