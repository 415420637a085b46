"""Reduce the scans of a shipment to what its plots show, in memory that does not grow with time."""

import math
from dataclasses import astuple, dataclass, field

import numpy as np
from numpy.typing import NDArray

from rssi_common.events import Event
from rssi_common.vehicle import MAX_TAGS
from rssi_records.bags.timeline import NOTICEABLE_S, Segment

BINS = 1024
LONGEST_PAUSE_S = 900.0  # a longer one, like a step back of the clock, is cut out of the plots
BEFORE_ALARM_S = 60.0
AFTER_ALARM_S = 30.0

Seconds = NDArray[np.float64]


@dataclass
class AxisInterval:
    """A span of wall time, and where it starts on the axis."""

    start_s: float
    end_s: float
    place_s: float


class TimeAxis:
    """The recorded intervals of time, laid end to end."""

    def __init__(self) -> None:
        self.intervals: list[AxisInterval] = []

    @property
    def length_s(self) -> float:
        last = self.intervals[-1]
        return last.place_s + last.end_s - last.start_s

    def extend(self, stamp_s: Seconds) -> Seconds:
        """Take the next stamps, and return their places."""
        if not self.intervals:
            self.intervals.append(AxisInterval(stamp_s[0], stamp_s[0], 0))
        passed_s = np.diff(stamp_s, prepend=self.intervals[-1].end_s)
        cuts = np.flatnonzero((passed_s < -NOTICEABLE_S) | (passed_s > LONGEST_PAUSE_S))
        places = []
        for number, part in enumerate(np.split(stamp_s, cuts)):
            if number:
                self.intervals.append(AxisInterval(part[0], part[0], self.length_s))
            interval = self.intervals[-1]
            interval.end_s = part.max(initial=interval.end_s)
            places.append(interval.place_s + np.maximum(part - interval.start_s, 0))
        return np.concatenate(places)

    def place(self, time_s: float) -> float:
        """Return the place of a moment, or of the recorded one that is nearest to it."""
        if math.isinf(time_s):
            return self.length_s if time_s > 0 else 0
        near = min(self.intervals, key=lambda s: max(s.start_s - time_s, time_s - s.end_s, 0))
        return near.place_s + min(max(time_s, near.start_s), near.end_s) - near.start_s


@dataclass
class TagPeriod:
    """The time for which a tag was on one package."""

    tag: str
    start_s: float = -math.inf
    end_s: float = math.inf


@dataclass
class CloseUp:
    """Every round of one tag around its alarm."""

    alarm: Event
    anchors: tuple[str, ...] = ()
    offsets_s: list[float] = field(default_factory=list)
    rssi: list[NDArray[np.float32]] = field(default_factory=list)


class SignalSummary:
    """The signals of a shipment: by tag and bin of time, the mean over the anchors heard."""

    def __init__(self) -> None:
        self.axis = TimeAxis()
        self.close_ups: list[CloseUp] = []
        self.bin_s = 0.5
        self.rows: dict[str, int] = {}
        self.rounds = np.zeros((0, BINS))
        self.total = np.zeros((0, BINS))
        self.low = np.zeros((0, BINS))
        self.high = np.zeros((0, BINS))

    def add(self, segment: Segment) -> None:
        scans = segment.scans
        new = ~np.isnan(segment.elapsed_s)
        if not new.any():
            return
        place_s = np.zeros(len(new))
        place_s[new] = self.axis.extend(scans.stamp_s[new])
        while self.axis.length_s >= BINS * self.bin_s:
            self._widen()
        age_s = (scans.steady_s[scans.batch] - scans.round_steady_s).clip(0)
        heard = np.isfinite(scans.rssi)
        count = heard.sum(axis=1)
        row = self._rows_of(scans.tag.names)[scans.tag.index]
        usable = (count > 0) & new[scans.batch] & (row >= 0)
        dbm = np.where(heard, scans.rssi, 0).sum(axis=1, dtype=float)[usable] / count[usable]
        column = ((place_s[scans.batch] - age_s).clip(0) / self.bin_s).astype(int)
        cell = (row * BINS + column)[usable]
        np.add.at(self.rounds.reshape(-1), cell, 1.0)
        np.add.at(self.total.reshape(-1), cell, dbm)
        np.minimum.at(self.low.reshape(-1), cell, dbm)
        np.maximum.at(self.high.reshape(-1), cell, dbm)
        self._add_to_close_ups(
            segment, np.where(usable, scans.stamp_s[scans.batch] - age_s, np.inf)
        )

    def cells_of(self, periods: list[TagPeriod]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Return the row and the bin of each cell that has rounds of one package."""
        rows = np.full(BINS, -1)
        for period in (each for each in periods if each.tag in self.rows):
            start, end = (round(self.axis.place(s) / self.bin_s) for s in astuple(period)[1:])
            rows[start : None if period.end_s == math.inf else end] = self.rows[period.tag]
        bins = np.flatnonzero(rows >= 0)
        bins = bins[self.rounds[rows[bins], bins] > 0]
        return rows[bins], bins

    def rounds_of(self, periods: list[TagPeriod]) -> int:
        """Return how many rounds of one package heard any anchor."""
        return int(self.rounds[self.cells_of(periods)].sum())

    def _rows_of(self, tags: list[str]) -> NDArray[np.intp]:
        for tag in tags:
            if len(self.rows) < MAX_TAGS:
                self.rows.setdefault(tag, len(self.rows))
        if more := len(self.rows) - len(self.rounds):
            self._pad((0, more), (0, 0))
        return np.array([self.rows.get(tag, -1) for tag in tags], np.intp)

    def _widen(self) -> None:
        self.bin_s *= 2
        self.rounds = self.rounds[:, ::2] + self.rounds[:, 1::2]
        self.total = self.total[:, ::2] + self.total[:, 1::2]
        self.low = np.minimum(self.low[:, ::2], self.low[:, 1::2])
        self.high = np.maximum(self.high[:, ::2], self.high[:, 1::2])
        self._pad((0, 0), (0, BINS // 2))

    def _pad(self, *widths: tuple[int, int]) -> None:
        self.rounds = np.pad(self.rounds, widths)
        self.total = np.pad(self.total, widths)
        self.low = np.pad(self.low, widths, constant_values=math.inf)
        self.high = np.pad(self.high, widths, constant_values=-math.inf)

    def _add_to_close_ups(self, segment: Segment, time_s: Seconds) -> None:
        scans = segment.scans
        for close_up in self.close_ups:
            tag = close_up.alarm.tag
            if tag not in scans.tag.names or close_up.anchors not in ((), scans.anchors):
                continue
            offset_s = time_s - close_up.alarm.stamp
            near = (offset_s >= -BEFORE_ALARM_S) & (offset_s <= AFTER_ALARM_S)
            near &= scans.tag.index == scans.tag.names.index(tag)
            if near.any():
                close_up.anchors = scans.anchors
                close_up.offsets_s += offset_s[near].tolist()
                close_up.rssi += list(scans.rssi[near])
