"""Tracks from a data folder: its bags have the rounds, and its journal says what they mean.

A package is inside while it is guarded, except around an alarm that nobody has marked as false. Of
one that was declared missing nothing is known, since nobody knows when it left.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timezone
from pathlib import Path

from rssi_common import journal
from rssi_common.causes import Level
from rssi_common.errors import UserError
from rssi_common.events import Event, Kind
from rssi_guard.trips.tracks import (
    BEFORE_LEAVING_S,
    SETTLING_S,
    Period,
    RoundStore,
    TagRecording,
    without,
)
from rssi_records.bags.journalled import JournalledScans, TimedEvent
from rssi_records.bags.recording import Recording

BEFORE_ALARM_S = 300.0  # a slow theft may have begun this long before it was noticed
AFTER_ALARM_S = 60.0
_PAST_S = 600.0  # of the rounds before a package is guarded, which the features remember
_AFTER_DELIVERY_S = 30.0
_BACK_ABOARD_S = 600.0  # a package that is guarded again so soon may never have left
_LET_GO = (Kind.RELEASED, Kind.SIGNED_OFF)
_ENDS = (Kind.DELIVERED, Kind.MISSING, Kind.UNLISTED, Kind.TAG_REMOVED, Kind.TAG_REPLACED)


def tracks_of_folder(folder: Path, store: RoundStore) -> list[TagRecording]:
    """Put the rounds of a folder's bags in the store, and label them by its journal."""
    path, recording = folder / journal.FILE_NAME, Recording(folder)
    if not (path.is_file() and recording.sources):
        lacking = 'bags' if path.is_file() else journal.FILE_NAME
        raise UserError(f"{folder} holds no {lacking}. Name a vehicle's whole data folder")
    if problem := journal.verify_journal(path).problem:
        raise UserError(f'{path} is damaged, so it cannot label trips: {problem}')
    scans = JournalledScans(recording, journal.read_journal(path))
    for rounds in scans:
        if lacking := ', '.join(name for name in store.anchors if name not in rounds.anchors):
            recording.note(folder, f"has bags without the survey's anchors {lacking}: left out")
            continue
        rssi = rounds.rssi[:, [rounds.anchors.index(name) for name in store.anchors]]
        for tag, rows in zip(rounds.points, rounds.by_point(), strict=True):
            store.add((folder, tag), rounds.time_s[rows], rssi[rows])
    return label(scans.events(), folder)


@dataclass
class _Alarm:
    """One raising of an alarm, and the time that is in doubt unless it was false."""

    raised: Event
    start_s: float
    cleared_s: float = math.inf
    false: bool = False


@dataclass
class _CustodyLabeller:
    """One package with one tag, from its arming to the end of its custody."""

    armed: Event
    start_s: float
    guarded: list[Period] = field(default_factory=list)
    end_s: float = math.inf
    delivered_s: float | None = None
    is_guarded: bool = False

    def guard(self, at_s: float) -> None:
        if not self.is_guarded:
            self.guarded.append(Period(at_s + SETTLING_S, math.inf))
        self.is_guarded = True

    def let_go(self, at_s: float) -> None:
        self.guarded = without(self.guarded, [Period(at_s - BEFORE_LEAVING_S, math.inf)])
        self.is_guarded = False

    def end(self, kind: str, at_s: float) -> None:
        self.let_go(at_s)
        self.end_s = at_s + _AFTER_DELIVERY_S
        if kind == Kind.MISSING:
            self.guarded = []
        elif kind == Kind.DELIVERED:
            self.delivered_s = at_s


def label(events: Iterable[TimedEvent], folder: Path) -> list[TagRecording]:
    """Return a track for each time that a package was in custody."""
    events = list(events)
    doubtful: dict[str, list[Period]] = defaultdict(list)  # by package; '' is the whole vehicle
    for alarm in _alarms(events):
        if not alarm.false:
            period = Period(alarm.start_s - BEFORE_ALARM_S, alarm.cleared_s + AFTER_ALARM_S)
            doubtful[alarm.raised.package].append(period)
    return [
        TagRecording(
            _trip(custody.armed),
            (folder, custody.armed.tag),
            Period(custody.start_s - _PAST_S, custody.end_s),
            without(custody.guarded, doubtful[''] + doubtful[custody.armed.package]),
            delivered_s=custody.delivered_s,
        )
        for custody in _custodies(events)
    ]


def _custodies(events: Iterable[TimedEvent]) -> Iterator[_CustodyLabeller]:
    newest: dict[str, _CustodyLabeller] = {}
    for event, earliest_s, latest_s in events:
        custody = newest.get(event.package)
        ongoing = custody if custody and custody.end_s == math.inf else None
        if event.kind == Kind.ARMED:
            if not ongoing:
                if custody:
                    if latest_s < custody.end_s + _BACK_ABOARD_S:
                        custody.delivered_s = None
                    yield custody
                ongoing = newest[event.package] = _CustodyLabeller(event, latest_s)
            ongoing.guard(latest_s)
        elif ongoing and event.kind in _LET_GO:
            ongoing.let_go(earliest_s)
        elif ongoing and event.kind in _ENDS:
            was_guarded = ongoing.is_guarded
            ongoing.end(event.kind, earliest_s)
            if event.kind == Kind.TAG_REPLACED and was_guarded:
                yield ongoing
                newest[event.package] = _CustodyLabeller(event, latest_s)
                newest[event.package].guard(latest_s)
    yield from newest.values()


def _alarms(events: Iterable[TimedEvent]) -> list[_Alarm]:
    """An alarm that is raised again before it has cleared is one alarm to the operator."""
    standing: dict[tuple[str, str, str], list[_Alarm]] = defaultdict(list)
    marked_with: dict[str, list[_Alarm]] = {}  # by the id of the one that an operator can mark
    for event, earliest_s, latest_s in events:
        key = event.package, event.cause, event.subject
        if event.kind in (Kind.FALSE_ALARM, Kind.FALSE_ALARM_WITHDRAWN):
            for alarm in marked_with.get(event.alarm_id, ()):
                alarm.false = event.kind == Kind.FALSE_ALARM
        elif event.level is Level.ALARM and event.kind == Kind.RAISED:
            standing[key].append(_Alarm(event, earliest_s - _unconfirmed_s(event)))
            marked_with[event.id] = [
                a for a in standing[key] if abs(event.stamp - a.raised.stamp) < BEFORE_ALARM_S
            ]
        elif event.level is Level.ALARM and event.kind == Kind.CLEARED:
            for alarm in standing.pop(key, ()):
                alarm.cleared_s = latest_s
    return [alarms[-1] for alarms in marked_with.values()]


def _unconfirmed_s(raised: Event) -> float:
    """Return for how long before an alarm its package had not been confirmed inside."""
    return max(0.0, raised.stamp - raised.last_inside.stamp) if raised.last_inside else 0.0


def _trip(armed: Event) -> str:
    """A shipment without an id may keep its name for months, so each day counts as a trip."""
    day = datetime.fromtimestamp(armed.stamp, timezone.utc).date()
    return armed.shipment_id or f'{armed.shipment} {day}'
