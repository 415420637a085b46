"""Read a data folder once: its journal, and what its bags add to that."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from movement_detector import journal
from movement_detector.events import Event, Kind
from movement_detector.messages import event_from_message
from movement_detector.store import known_head
from rssi_common import topics
from rssi_common.causes import Level
from rssi_common.errors import UserError
from rssi_guard.bags.messages import MessageBlock
from rssi_guard.bags.recording import Recording
from rssi_guard.bags.timeline import Discontinuity, RecordingTimeline
from rssi_guard.report.signals import CloseUp, SignalSummary

MAX_CLOSE_UPS = 24  # for each shipment


@dataclass
class Sources:
    """All that a report is made from. The dictionaries are by shipment."""

    events: list[Event] = field(default_factory=list)
    unjournalled: set[str] = field(default_factory=set)  # ids of events that only a bag has
    verification: journal.Verification | None = None  # None without a journal
    signals: dict[str, SignalSummary] = field(default_factory=lambda: defaultdict(SignalSummary))
    last_states: dict[str, Any] = field(default_factory=dict)
    breaks: list[Discontinuity] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_sources(recording: Recording) -> Sources:
    """The folder may still be written to meanwhile."""
    path = recording.path / journal.FILE_NAME
    if not (path.exists() or recording.sources):
        raise UserError(
            f"{recording.path} holds neither a journal nor a bag. Name a vehicle's data folder"
        )
    sources = Sources(notes=recording.problems)
    for event in _journalled(path):
        if event.kind == Kind.RAISED and event.level is Level.ALARM and event.tag:
            close_ups = sources.signals[event.shipment].close_ups
            if len(close_ups) < MAX_CLOSE_UPS:
                close_ups.append(CloseUp(event))
    bags = _Bags(recording, sources)
    bags.read()

    # After the bags, so that a journal which is still growing is not behind them.
    saved_head = known_head(path)
    journalled = list(_journalled(path))
    if path.exists():
        heads = filter(None, [bags.head, saved_head])
        known = max(heads, key=lambda head: head.sequence, default=None)
        sources.verification = journal.verify_journal(path, known=known)
    sources.unjournalled = bags.events.keys() - {event.id for event in journalled}
    others = (event for event in bags.events.values() if event.id in sources.unjournalled)
    sources.events = list(heapq.merge(others, journalled, key=lambda event: event.sequence))
    if journalled and journalled[-1].kind != Kind.STOPPED:
        sources.notes.append('The record does not end with a stop: it goes on, or was cut off')
    return sources


def _journalled(path: Path) -> Iterator[Event]:
    return journal.read_journal(path) if path.exists() else iter(())


class _Bags:
    def __init__(self, recording: Recording, sources: Sources) -> None:
        self.events: dict[str, Event] = {}
        self.head: journal.Head | None = None  # the newest that the detector published
        self._recording = recording
        self._sources = sources
        self._timeline = RecordingTimeline(recording)

    def read(self) -> None:
        for part in self._recording:
            if isinstance(part, MessageBlock):
                for shipment, block in self._timeline.by_shipment(part):
                    self._take(shipment, block)
        self._sources.breaks = self._timeline.breaks

    def _take(self, shipment: str, block: MessageBlock) -> None:
        for segment in self._timeline.segments(shipment, block):
            self._sources.signals[shipment].add(segment)
        for event in self._recording.decoded(block.on(topics.EVENTS.name)):
            self.events[event.id] = event_from_message(event)
        for state in self._recording.decoded(block.on(topics.ALARM.name)[-1:]):
            self._sources.last_states[shipment] = state
            self.head = journal.Head(state.journal_sequence, state.journal_hash)
