"""All that a recording holds besides its scans and sensors, placed in the driver's time."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from movement_detector.custody.vehicle import OUTAGE_S
from rssi_common import journal
from rssi_common.events import Event, Kind
from rssi_common.from_messages import event_from_message
from rssi_common.ros import topics
from rssi_msgs import msg
from rssi_records.bags.messages import Attachment, BagMessage, MessageBlock
from rssi_records.bags.recording import Recording
from rssi_records.bags.scans import ScanColumns
from rssi_records.ros.replay.migration import as_installed

SAME_S = 1e-6
_FIRST_BATCHES = 10  # a recorder without the driver's history may miss these


class Moment(NamedTuple):
    """A place in a recording. The steady clock alone would not do, for a reboot resets it."""

    series: int
    steady_s: float

    @property
    def before(self) -> 'Moment':
        return Moment(self.series, self.steady_s - SAME_S)

    @property
    def after(self) -> 'Moment':
        return Moment(self.series, self.steady_s + SAME_S)


class RecordedBatch(NamedTuple):
    """One message of `scans`."""

    moment: Moment
    stamp_s: float
    message: BagMessage


@dataclass
class ScanSeries:
    """Batches of one run of the driver, with no hole that the detector would notice."""

    run: str
    continues: bool  # nothing is missing between the series before and this one
    first_s: float
    last_s: float
    sequence: int = -1


class BatchReader:
    """A recording's content, with each batch of scans once and at its moment."""

    def __init__(self, recording: Recording) -> None:
        self.series: list[ScanSeries] = []
        self.anchors: dict[str, None] = {}
        self.tags: dict[str, None] = {}
        self._recording = recording

    def __iter__(self) -> Iterator[RecordedBatch | BagMessage | Attachment]:
        for part in self._recording:
            if isinstance(part, Attachment):
                yield part
            else:
                yield from self._read(part)

    def _read(self, block: MessageBlock) -> Iterator[RecordedBatch | BagMessage]:
        rows: dict[int, tuple[ScanColumns, int]] = {}
        for scans in self._recording.scans_in(block):
            self.anchors |= dict.fromkeys(scans.anchors)
            self.tags |= dict.fromkeys(scans.tag.names)
            rows |= {start: (scans, row) for row, start in enumerate(scans.start.tolist())}
        for start, message in zip(block.start.tolist(), block, strict=True):
            if message.channel.topic != topics.SCANS.name:
                yield message
            elif start in rows and (moment := self._place(*rows[start])):
                scans, row = rows[start]
                yield RecordedBatch(moment, float(scans.stamp_s[row]), message)

    def _place(self, scans: ScanColumns, row: int) -> Moment | None:
        sequence, steady_s = int(scans.sequence[row]), float(scans.steady_s[row])
        last = self.series[-1] if self.series else None
        if not last or last.run != scans.run:
            continues = bool(last) and sequence <= _FIRST_BATCHES
            self.series.append(ScanSeries(scans.run, continues, steady_s, steady_s))
        elif sequence <= last.sequence:
            return None
        elif sequence > last.sequence + 1 and steady_s - last.last_s >= OUTAGE_S:
            self.series.append(ScanSeries(scans.run, False, steady_s, steady_s))
        self.series[-1].sequence, self.series[-1].last_s = sequence, steady_s
        return Moment(len(self.series) - 1, steady_s)


class RecordingIndex:
    """The events, actions, states and files of a recording, which it reads once."""

    def __init__(self, recording: Recording) -> None:
        reader = BatchReader(recording)
        self.series, self.anchors, self.tags = reader.series, reader.anchors, reader.tags
        self.batches = 0
        self._recording = recording
        self.files: list[tuple[Moment, Attachment]] = []
        self.first_states: dict[int, msg.AlarmState | None] = {}  # at the start of each series
        self.first_shipments: dict[int, msg.Shipment | None] = {}  # beside each first state
        self._shipment: BagMessage | None = None
        self._files: dict[str, bytes] = {}
        self._now = Moment(0, -math.inf)
        self._state: BagMessage | None = None  # the newest, if no batch has come since
        # These wait with the series that they arrived in, until every series is known.
        self._events: dict[str, tuple[int, Event]] = {}
        self._actions: dict[bytes, tuple[int, msg.OperatorAction]] = {}
        self._states: list[tuple[int, float]] = []
        for item in reader:
            self._take(item)

        self._add_journal(recording.path / journal.FILE_NAME)
        events = self._events.values()
        self.started_s = dict(_start_times(event for _, event in events))
        self.begins_with_the_journal = any(e.sequence == 1 for _, e in events)
        # A time of 0 is from before a detector's first batch.
        self.events = [(self.locate(e.steady_s, at), e) for at, e in events if e.steady_s > 0]
        self.events.sort(key=lambda item: item[0])
        actions = ((self.locate(a.steady_s, at), a) for at, a in self._actions.values())
        self.actions = sorted(actions, key=lambda item: item[0])
        self.states = sorted(self.locate(s, at) for at, s in self._states if s > 0)
        del self._states

    def locate(self, steady_s: float, near: int) -> Moment:
        """Return the moment of a time that a message gave, which arrived in this series."""
        return self._find(steady_s, near) or Moment(near, steady_s)

    def _add_journal(self, path: Path) -> None:
        """Add the events that a killed recorder missed, if their batches were recorded."""
        if not (path.exists() and self._events):
            return
        merged, series = {}, None
        first = min(event.sequence for _, event in self._events.values())
        for event in journal.read_journal(path, journal.offset_after(path, first - 1)):
            if event.id in self._events:
                series, _ = merged[event.id] = self._events[event.id]
            elif series is not None and (not event.steady_s or self._find(event.steady_s, series)):
                merged[event.id] = series, event
        self._events = merged | self._events

    def _find(self, steady_s: float, near: int) -> Moment | None:
        for number in near, near - 1, near + 1:
            if 0 <= number < len(self.series):
                series = self.series[number]
                if series.first_s - SAME_S <= steady_s <= series.last_s + SAME_S:
                    return Moment(number, steady_s)
        return None

    def _take(self, item: RecordedBatch | BagMessage | Attachment) -> None:
        if isinstance(item, RecordedBatch):
            self._now, self.batches = item.moment, self.batches + 1
            self._note_state()
        elif isinstance(item, Attachment):
            if item.data != self._files.get(item.name):
                self._files[item.name] = item.data
                self.files.append((self._now, item))
        elif item.channel.topic == topics.ALARM.name:
            self._state = item
            for state in self._recording.decoded([item]):
                self._states.append((self._now.series, state.steady_s))
        elif item.channel.topic == topics.SHIPMENT.name:
            self._shipment = item
        elif item.channel.topic == topics.EVENTS.name and (event := as_installed(item)):
            self._events.setdefault(event.id, (self._now.series, event_from_message(event)))
        elif item.channel.topic == topics.OPERATOR_ACTIONS.name and (action := as_installed(item)):
            self._actions.setdefault(item.data, (self._now.series, action))

    def _note_state(self) -> None:
        if self._state and self._now.series not in self.first_states:
            self.first_states[self._now.series] = as_installed(self._state)
            self.first_shipments[self._now.series] = self._shipment and as_installed(self._shipment)
        self._state = None


def _start_times(events: Iterable[Event]) -> Iterator[tuple[str, float]]:
    """Yield the id of each MONITORING event, with the stamp of the start that led to it."""
    lives = (event for event in events if event.kind in (Kind.STARTED, Kind.MONITORING))
    for before, event in pairwise(lives):
        if (before.kind, event.kind) == (Kind.STARTED, Kind.MONITORING):
            yield event.id, before.stamp
