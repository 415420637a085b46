"""Put the rounds of a recording and the events of its journal on one clock.

The wall clock can step, and the steady clock restarts. So events are placed by the messages of
`alarm`, each of which names the journal's newest record.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rssi_common.events import Event
from rssi_common.readings import Readings
from rssi_records.bags.columns import read_columns
from rssi_records.bags.export import rows_of
from rssi_records.bags.messages import MessageBlock
from rssi_records.bags.recording import ALARM, Recording
from rssi_records.bags.timeline import RecordingTimeline, Segment

_FRESH_S = 5.0  # a round or a state that is older than this was not guarded as it happened


class TimedEvent(NamedTuple):
    """An event, and between which times of the recording it happened. Infinite is after its end."""

    event: Event
    earliest_s: float
    latest_s: float


class _BagPosition(NamedTuple):
    """The first batch after a record of the journal."""

    sequence: int
    elapsed_s: float
    stamp_s: float


class JournalledScans:
    """The rounds that a detector with this journal was watching. Each point is a tag."""

    def __init__(self, recording: Recording, events: Iterable[Event]) -> None:
        self._recording, self._events = recording, list(events)
        self._sequences = {event.hash: event.sequence for event in self._events}
        self._sightings: list[_BagPosition] = []
        self._sequence, self._state_s = 0, -np.inf  # of the newest state; 0 if not of this journal

    def __iter__(self) -> Iterator[Readings]:
        timeline = RecordingTimeline(self._recording)
        for block in self._recording:
            if isinstance(block, MessageBlock):
                starts, sequences = self._states(block)
                for segment in timeline.segments('', block):
                    if not len(segment.scans.start):
                        continue
                    due = np.searchsorted(starts, segment.scans.start[-1])
                    watched = self._watch(segment, starts[:due], sequences[:due])
                    starts, sequences = starts[due:], sequences[due:]
                    batch = segment.scans.batch
                    live = segment.elapsed_s[batch] - segment.round_elapsed_s < _FRESH_S
                    yield rows_of(segment, {}).rows(watched[batch] & live)
                if len(sequences):
                    self._sequence = int(sequences[-1])

    def events(self) -> Iterator[TimedEvent]:
        """Yield the journal's events, once the rounds have been read."""
        seen = self._sightings
        for event in self._events:
            index = bisect_left(seen, event.sequence, key=lambda sighting: sighting.sequence)
            if seen:
                _, elapsed_s, stamp_s = seen[min(index, len(seen) - 1)]
                before_s = stamp_s - event.stamp
                if index < len(seen):
                    yield TimedEvent(event, elapsed_s - max(0.0, before_s), elapsed_s)
                else:
                    yield TimedEvent(event, elapsed_s + max(0.0, -before_s), np.inf)

    def _states(self, block: MessageBlock) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Return where a block's states start, and the number of the record that each names."""
        states = block.on(ALARM)
        try:
            hashes = read_columns(states, ['journal_hash'])['journal_hash'] if states else None
        except ValueError:
            self._recording.note_malformed(ALARM)
            hashes = None
        if hashes is None:
            return np.zeros(0, np.intp), np.zeros(0, np.intp)
        numbers = np.array([self._sequences.get(name, 0) for name in hashes.names])
        return states.start, numbers[hashes.index]

    def _watch(
        self, segment: Segment, starts: NDArray[np.intp], sequences: NDArray[np.intp]
    ) -> NDArray[np.bool_]:
        """Note the records that are new, and return which batches had a fresh state."""
        scans, elapsed_s = segment.scans, segment.elapsed_s
        state = np.searchsorted(starts, scans.start)
        sequence = np.append(self._sequence, sequences)[state]
        renewed_s = np.where(np.diff(state, prepend=0) > 0, elapsed_s, np.nan)
        state_s = np.fmax.accumulate(np.append(self._state_s, renewed_s))[1:]
        self._sequence, self._state_s = int(sequence[-1]), state_s[-1]
        watched = (sequence > 0) & (elapsed_s - state_s < _FRESH_S)
        known = self._sightings[-1].sequence if self._sightings else 0
        highest = np.maximum.accumulate(np.append(known, sequence * watched))
        self._sightings += [
            _BagPosition(int(sequence[row]), float(elapsed_s[row]), float(scans.stamp_s[row]))
            for row in np.flatnonzero(np.diff(highest))
        ]
        return watched
