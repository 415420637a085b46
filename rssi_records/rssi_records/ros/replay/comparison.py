"""Set the events of a replay beside those that were recorded."""

from collections import defaultdict
from collections.abc import Iterable

from movement_detector.custody import freshness
from rssi_common.causes import Cause
from rssi_common.events import Event, Kind
from rssi_records.ros.replay.index import Moment

Placed = tuple[Moment, Event]

# These tell of the live computer and its files, which a replay does not have.
_OTHER_KINDS = (
    *(Kind.STARTED, Kind.STOPPED, Kind.MONITORING, Kind.MODEL_LOADED, Kind.REFUSED),
    *(Kind.EDIT_APPLIED, Kind.SIREN_TESTED),
)
_OTHER_CAUSES = (
    *(Cause.JOURNAL_DAMAGED, Cause.BAD_VEHICLE_FILE, Cause.EDIT_PENDING, Cause.FILE_DAMAGED),
    Cause.CLOCK_WRONG,
)
_OWN_FILES = ('journal', 'last good copies')


def is_replayable(event: Event) -> bool:
    """Tell whether an event follows from what a bag holds."""
    own_disk = event.cause == Cause.STORAGE_FAILED and event.subject in _OWN_FILES
    delay = event.cause == Cause.MONITORING_LOST and event.subject == freshness.SUBJECT
    return not (event.kind in _OTHER_KINDS or event.cause in _OTHER_CAUSES or own_disk or delay)


def differences(
    recorded: Iterable[Placed], replayed: Iterable[Placed], within_s: float
) -> tuple[list[Event], list[Event]]:
    """Return the events that were only recorded, and those that were only replayed."""
    waiting = defaultdict(list)
    for moment, event in recorded:
        waiting[_key(event)].append((moment, event))
    extra = []
    for moment, event in replayed:
        alike = waiting[_key(event)]
        match = next((item for item in alike if _near(item[0], moment, within_s)), None)
        if match:
            alike.remove(match)
        else:
            extra.append(event)
    missing = sorted((item for alike in waiting.values() for item in alike), key=lambda i: i[0])
    return [event for _, event in missing], extra


def _key(event: Event) -> tuple[object, ...]:
    return event.kind, event.package, event.level, event.cause, event.subject, event.operator_name


def _near(one: Moment, other: Moment, within_s: float) -> bool:
    return one.series == other.series and abs(one.steady_s - other.steady_s) <= within_s
