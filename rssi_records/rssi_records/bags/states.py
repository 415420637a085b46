"""The detector's state as bags recorded it, by which a bag is placed against the journal."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from movement_detector.custody.saved import SavedState
from movement_detector.from_messages import saved_from_message
from movement_detector.persistence import store
from rssi_common.causes import Custody
from rssi_common.journal import FILE_NAME, Head
from rssi_records.bags.messages import BagMessage, MessageBlock
from rssi_records.bags.recording import ALARM, Recording
from rssi_records.bags.writing import BAGS

_BAGS_SEARCHED = 20  # for a state; a bag has none only if the detector never ran


@dataclass(frozen=True)
class RecordedState:
    """One message of `alarm`: custody, the latched alarms, and the journal's newest record."""

    vehicle: str
    head: Head
    saved: SavedState
    shipment_id: str
    closed: bool  # its shipment has an id and has ended, and none of its packages is still guarded


def states_in(recording: Recording, messages: Iterable[BagMessage]) -> Iterator[RecordedState]:
    """Yield these messages of `alarm`, without those that are malformed."""
    for state in recording.decoded(messages):
        try:
            saved = saved_from_message(state)
        except ValueError:
            recording.note_malformed(ALARM)
        else:
            head = Head(state.journal_sequence, state.journal_hash)
            known = getattr(state, 'shipment_id', '')  # bags of version 0.2.0 lack the field
            guarded = any(each.custody is Custody.GUARDED for each in saved.packages.values())
            closed = bool(known) and not (state.shipment_open or guarded)
            yield RecordedState(state.vehicle, head, saved, known, closed)


def by_shipment_id(
    recording: Recording, block: MessageBlock
) -> Iterator[tuple[RecordedState | None, MessageBlock]]:
    """Cut a block where a shipment begins or is closed, and yield each piece with its first state.

    Only a few states are decoded, because an id never comes again.
    """
    states = block.on(ALARM)

    def state_at(row: int) -> RecordedState | None:
        return next(states_in(recording, states[row : row + 1]), None)

    def is_other(row: int) -> bool:
        other = state_at(row)
        return len({(each.shipment_id, each.closed) for each in (first, other) if each}) > 1

    first = state_at(0)
    if not is_other(len(states) - 1):
        yield first, block
        return
    row = bisect_left(range(len(states)), True, key=is_other)
    cut = bisect_left(block.start, states.start[row])
    yield first, block[:cut]
    yield from by_shipment_id(recording, block[cut:])


def newest_state(recording: Recording) -> RecordedState | None:
    """Return the last state of a recording. Only its newest bags are read."""
    for source in reversed(recording.sources[-_BAGS_SEARCHED:]):
        newest = None
        for block in _alarm_blocks(recording, source):
            newest = next(states_in(recording, block[-1:]), newest)
        if newest:
            return newest
    return None


def known_head(journal_path: Path, state: RecordedState | None = None) -> Head | None:
    """Return the newest head that a journal once had, by the saved state and the bags beside it.

    `state` is the newest in the bags, if that has been read already.
    """
    bags = journal_path.with_name(BAGS)
    if not state and journal_path.name == FILE_NAME and bags.is_dir():
        state = newest_state(Recording(bags, quiet=True))
    heads = store.known_head(journal_path), state.head if state else None
    return max(filter(None, heads), key=lambda head: head.sequence, default=None)


def sources_around(recording: Recording, first: int, after: int | None) -> Sequence[Path]:
    """Return the bags from the time of one journal record to that of a later one, or to the end.

    Each bag starts with a state, so a search finds them whatever the clock did.
    """
    sources = recording.sources

    def starts_with(source: Path) -> int | None:
        blocks = _alarm_blocks(recording, source)
        states = (state for block in blocks for state in states_in(recording, block[:1]))
        return next((state.head.sequence for state in states), None)

    def is_before(source: Path) -> bool:
        return (sequence := starts_with(source)) is not None and sequence < first

    def is_after(source: Path) -> bool:
        return (sequence := starts_with(source)) is not None and sequence >= (after or 0)

    # From the newest back, in growing steps: older bags may be those of an earlier journal.
    low, step = len(sources) - 1, 1
    while low > 0 and not is_before(sources[low]):
        low, step = low - step, 2 * step
    low = bisect_left(sources, True, max(0, low), key=lambda source: not is_before(source))
    low = max(0, low - 2)  # the bag that holds the record, and the one before, to see a gap
    high = bisect_left(sources, True, low, key=is_after) + 1 if after else len(sources)
    return sources[low:high]


def _alarm_blocks(recording: Recording, source: Path) -> Iterator[MessageBlock]:
    return (part.on(ALARM) for part in recording.read(source) if isinstance(part, MessageBlock))
