"""Warnings, alarms and faults, and every way in which one begins and ends.

| From | On | To |
|---|---|---|
| none | `begin` | standing |
| standing warning or fault | `end` | none |
| sounding alarm | `end`, `begin` | still sounding; `present` changes; a removal is raised anew |
| sounding alarm | `acknowledge` | silenced if its cause is present, else none |
| silenced alarm | `end` | none |
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from rssi_common.causes import Cause, Level
from rssi_common.events import Event, Kind

# Each return of these causes may be the real theft, so it is an event with its own time and place.
REMOVALS = frozenset(
    cause.value
    for cause in (Cause.OUTSIDE, Cause.SHIELDED, Cause.OVERDUE, Cause.SILENT, Cause.NOT_RETURNED)
)
MAX_LAST_ALARMS = 100


@dataclass
class PendingChanges:
    """The events and changes that have yet to be journalled and published."""

    events: list[Event] = field(default_factory=list)
    changed: set[str] = field(default_factory=set)  # names of packages; '' is the vehicle
    stop: str = ''  # the one under way, which each new event names

    def add(self, event: Event) -> Event:
        event.stop = self.stop
        self.events.append(event)
        self.changed.add(event.package)
        return event


class ConditionOwner(Protocol):
    """A package or the vehicle."""

    def emit(self, kind: Kind, at: float, **fields: Any) -> Event:
        """Put an event in the changes."""

    def mark_changed(self) -> None:
        """Note a change that is no event."""


@dataclass
class Condition:
    """A standing warning, alarm or fault."""

    raised: Event
    present: bool = True
    acknowledged_by: str = ''
    since: float = -math.inf  # rounds that come late must not end it before this

    @property
    def key(self) -> tuple[Level, str, str]:
        return self.raised.level, self.raised.cause, self.raised.subject


class Conditions:
    """The standing conditions of one package, or of the vehicle."""

    def __init__(self, owner: ConditionOwner) -> None:
        self.last_alarms: list[Event] = []  # the onsets since it last had no alarm
        self.declared_false: list[Event] = []  # the last that were
        self._owner = owner
        self._standing: dict[tuple[Level, str, str], Condition] = {}

    def of(self, *levels: Level) -> list[Condition]:
        """Return those of these levels, in that order, and oldest first within each."""
        return [c for level in levels for key, c in self._standing.items() if key[0] is level]

    def find(self, level: Level, cause: Cause, subject: str = '') -> Condition | None:
        return self._standing.get((level, cause.value, subject))

    def is_present(self, level: Level, cause: Cause) -> bool:
        """Return whether this stands, and its cause has not gone."""
        condition = self.find(level, cause)
        return bool(condition and condition.present)

    @property
    def level(self) -> Level:
        """The highest level that is no fault."""
        if not self._standing:  # the usual case, asked of every package for every message
            return Level.NORMAL
        levels = (level for level, _, _ in self._standing if level is not Level.FAULT)
        return max(levels, default=Level.NORMAL)

    @property
    def sounding(self) -> bool:
        return any(not alarm.acknowledged_by for alarm in self.of(Level.ALARM))

    def restore(self, alarm: Condition) -> None:
        """Restore an alarm that was latched before a restart."""
        self._standing[alarm.key] = alarm
        self.last_alarms.append(alarm.raised)

    def begin(
        self, level: Level, cause: Cause, at: float, subject: str = '', detail: str = ''
    ) -> None:
        key = level, cause.value, subject
        standing = self._standing.get(key)
        if not standing or (not standing.present and cause.value in REMOVALS):
            raised = self._emit(Kind.RAISED, key, at, detail=detail)
            if level is Level.ALARM:
                earlier = self.last_alarms[-MAX_LAST_ALARMS:] if self.of(Level.ALARM) else []
                self.last_alarms = [*earlier, raised]
            self._standing[key] = Condition(raised, since=at)
        elif not standing.present:
            standing.present = True
            self._owner.mark_changed()

    def end(self, level: Level, cause: Cause, at: float, subject: str = '') -> None:
        if condition := self.find(level, cause, subject):
            self._end(condition, at)

    def end_all(self, at: float, *levels: Level, but: Cause | None = None) -> None:
        """End the cause of everything at these levels."""
        for condition in self.of(*levels):
            if condition.raised.cause != but:
                self._end(condition, at)

    def update(self, level: Level, cause: Cause, at: float, detail: str, subject: str = '') -> None:
        """Begin this if there is a detail, and end it if there is none."""
        if detail:
            self.begin(level, cause, at, subject, detail)
        else:
            self.end(level, cause, at, subject)

    def set_subjects(
        self, level: Level, cause: Cause, at: float, details: Mapping[str, str]
    ) -> None:
        """Begin this cause for these subjects, and end it for all others."""
        for condition in self.of(level):
            if condition.raised.cause == cause and condition.raised.subject not in details:
                self._end(condition, at)
        for subject, detail in details.items():
            self.begin(level, cause, at, subject, detail)

    def acknowledge(self, at: float, operator: str, reason: str) -> int:
        """Silence the sounding alarms, and return their number."""
        sounding = [alarm for alarm in self.of(Level.ALARM) if not alarm.acknowledged_by]
        for alarm in sounding:
            alarm.acknowledged_by = operator
            self._emit(Kind.ACKNOWLEDGED, alarm.key, at, operator_name=operator, detail=reason)
            if not alarm.present:
                self._end(alarm, at)
        return len(sounding)

    def declare_false(self, at: float, operator: str, reason: str) -> int:
        """Declare the last alarms false, acknowledge them, and return their number."""
        self.acknowledge(at, operator, reason)
        self.declared_false, self.last_alarms = self.last_alarms, []
        return self._emit_about(Kind.FALSE_ALARM, at, operator_name=operator, detail=reason)

    def withdraw_false(self, at: float, operator: str) -> int:
        """Undo the last `declare_false`."""
        count = self._emit_about(Kind.FALSE_ALARM_WITHDRAWN, at, operator_name=operator)
        self.declared_false, self.last_alarms = [], self.last_alarms or self.declared_false
        return count

    def _emit_about(self, kind: Kind, at: float, **fields: str) -> int:
        for raised in self.declared_false:
            self._emit(kind, Condition(raised).key, at, alarm_id=raised.id, **fields)
        return len(self.declared_false)

    def _end(self, condition: Condition, at: float) -> None:
        if condition.raised.level is not Level.ALARM or condition.acknowledged_by:
            del self._standing[condition.key]
            self._emit(Kind.CLEARED, condition.key, max(at, condition.since))
        elif condition.present:
            condition.present = False
            self._owner.mark_changed()

    def _emit(self, kind: Kind, key: tuple[Level, str, str], at: float, **fields: str) -> Event:
        return self._owner.emit(kind, at, level=key[0], cause=key[1], subject=key[2], **fields)
