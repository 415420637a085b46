"""Work out, in a first pass over a recording, what the detector saw and when.

A bag is in order of arrival. An operator's action arrives after batches that came later, and the
recorder also has the batches that a stopped detector missed. The driver's steady clock sorts both
out.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from rssi_common.events import Event, Kind
from rssi_msgs import msg
from rssi_records.bags.messages import Attachment
from rssi_records.ros.replay.index import SAME_S, Moment, RecordingIndex

_FILE_EVENTS = (Kind.LISTED, Kind.UNLISTED, Kind.MODEL_LOADED)
_FILE_DELAY_S = 3.0  # the recorder and the detector each look at the files once a second
_ROUND_TO_BATCH_S = 0.1  # an event has the time of its round, whose batch comes a little later


class MomentRange(NamedTuple):
    """Batches from `start`, up to but not including `end`."""

    start: Moment
    end: Moment

    def holds(self, moment: Moment) -> bool:
        return self.start <= moment < self.end


@dataclass
class DetectorRun:
    """One run of the detector, from a start to a stop."""

    span: MomentRange
    restart: bool = False  # it takes up what the run before it saved
    started_s: float | None = None  # UTC, which is a little before its first batch
    state: msg.AlarmState | None = (
        None  # else the AlarmState to start from; None to start with nothing
    )
    filter_outages: list[MomentRange] = field(default_factory=list)  # the filter was not running

    def covers(self, event: Moment) -> bool:
        """Tell whether an event of this moment came from one of its batches."""
        batch = Moment(event.series, event.steady_s + _ROUND_TO_BATCH_S)
        return self.span.holds(event) or self.span.holds(batch)


def runs_of(index: RecordingIndex) -> list[DetectorRun]:
    """Return the runs in order."""
    return [run for part in _unbroken_parts(index) for run in _runs(index, part)]


def files_of(index: RecordingIndex) -> list[tuple[Moment, Attachment]]:
    """Return each change of the vehicle file or the model, at the moment the detector took it."""
    taken = [moment for moment, event in index.events if event.kind in _FILE_EVENTS]

    def place(seen: Moment) -> Moment:
        near = (m for m in taken if m.series == seen.series)
        best = min(near, key=lambda m: abs(m.steady_s - seen.steady_s), default=seen)
        return best if abs(best.steady_s - seen.steady_s) < _FILE_DELAY_S else seen

    return sorted(((place(seen), file) for seen, file in index.files), key=lambda item: item[0])


def _unbroken_parts(index: RecordingIndex) -> Iterator[MomentRange]:
    """Yield the parts of the recording that have no hole in them."""
    firsts = [number for number, series in enumerate(index.series) if not series.continues]
    for first, after in zip(firsts, [*firsts[1:], len(index.series)], strict=True):
        start = Moment(first, index.series[first].first_s - SAME_S)
        yield MomentRange(start, Moment(after - 1, math.inf))


def _runs(index: RecordingIndex, part: MomentRange) -> list[DetectorRun]:
    events = [(moment, event) for moment, event in index.events if part.holds(moment)]
    starts = {moment.before: event for moment, event in events if event.kind == Kind.MONITORING}
    runs = [_first_run(index, part, list(starts))]
    for start, event in starts.items():
        last = runs[-1]
        if start > last.span.start:
            last.span = MomentRange(last.span.start, _end_of_run(index, start, event))
            runs.append(
                DetectorRun(
                    MomentRange(start, part.end),
                    restart=True,
                    started_s=index.started_s.get(event.id),
                )
            )
    gaps = [(moment, event) for moment, event in events if event.kind == Kind.GAP]
    for run in runs:
        run.filter_outages = [
            _outage(moment, gap) for moment, gap in gaps if run.span.holds(moment)
        ]
    return runs


def _first_run(index: RecordingIndex, part: MomentRange, starts: list[Moment]) -> DetectorRun:
    state = index.first_states.get(part.start.series)
    heard = index.locate(state.steady_s, part.start.series).after if state else part.start
    if starts and starts[0] == _first_ever(index):
        return DetectorRun(MomentRange(starts[0], part.end))
    if starts and state and not state.steady_s:  # from before the detector's first batch
        return DetectorRun(MomentRange(starts[0], part.end), state=state)
    return DetectorRun(MomentRange(max(heard, part.start), part.end), state=state)


def _first_ever(index: RecordingIndex) -> Moment | None:
    """Return when monitoring began on an empty data folder, if the recording goes back that far."""
    starts = (moment for moment, event in index.events if event.kind == Kind.MONITORING)
    first = next(starts, None) if index.begins_with_the_journal else None
    return first.before if first else None


def _end_of_run(index: RecordingIndex, restart: Moment, monitoring: Event) -> Moment:
    """Return when a run ended. A detector that is killed does not say so: its last state does."""
    if not (row := bisect_left(index.states, restart)):
        return restart
    state = index.states[row - 1]
    earlier = (m for m, e in index.events if m < restart and e.sequence < monitoring.sequence)
    event = max(earlier, default=state)
    if event < state.after:
        return state.after
    # The recorder missed the state that went with this event.
    return min(Moment(event.series, event.steady_s + _ROUND_TO_BATCH_S), restart)


def _outage(moment: Moment, gap: Event) -> MomentRange:
    """Return the range of a gap. No batch that was recorded in it got through the filter."""
    slack_s = 1e-3  # the duration has the precision of a float32
    return MomentRange(
        Moment(moment.series, moment.steady_s - gap.duration_s + slack_s), moment.before
    )
