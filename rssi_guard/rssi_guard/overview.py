"""An AlarmState in plain words, for the console, `status` and the markers alike."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from typing import Any

from rssi_common.causes import Cause, Custody, Level, in_words
from rssi_common.stamps import seconds_of
from rssi_common.words import counted

STALE_S = 3.0  # an AlarmState comes each second; one this old says nothing of the present
_NAMED_IN_SUMMARY = 3


class Standing(str, Enum):
    """How a package or the whole vehicle stands, most urgent first."""

    ALARM = 'alarm'
    WARNING = 'warning'
    UNGUARDED = 'unguarded'
    SECURE = 'secure'


@dataclass(frozen=True)
class Problem:
    """A standing fault."""

    text: str
    detail: str


@dataclass(frozen=True)
class PackageLine:
    """One package. `number` is its place in the manifest, from 1."""

    number: int
    name: str
    tag: str
    standing: Standing
    guarded: bool
    text: str
    region: str
    battery_v: float | None
    last_inside_s: float | None
    faults: list[Problem]


@dataclass(frozen=True)
class Overview:
    """The answer first, then the packages, most urgent first."""

    vehicle: str
    shipment: str
    standing: Standing
    headline: str
    summary: list[str]
    sounding: bool
    packages: list[PackageLine]
    faults: list[Problem]
    faulty_anchors: list[str]


def overview_of(state: Any) -> Overview:
    """Word an AlarmState message."""
    lines = [_line(number, package) for number, package in enumerate(state.packages, 1)]
    lines.sort(key=lambda line: (list(Standing).index(line.standing), not line.faults))
    standing = _standing(state.level.value, state.secure)
    headline = {
        Standing.ALARM: 'Alarm' if state.sounding else 'Alarm, acknowledged',
        Standing.WARNING: 'Look now',
        Standing.UNGUARDED: 'Not guarded',
        Standing.SECURE: 'All aboard',
    }[standing]
    return Overview(
        vehicle=state.vehicle,
        shipment=state.shipment,
        standing=standing,
        headline=headline,
        summary=_summary(standing, lines, state.conditions),
        sounding=state.sounding,
        packages=lines,
        faults=_problems(state.faults),
        faulty_anchors=_faulty_anchors(state),
    )


def event_in_words(event: Any) -> str:
    """Word a SecurityEvent message."""
    what = event.kind.replace('_', ' ').capitalize()
    if event.cause.name:
        level = Level(event.level.value).name.capitalize()
        what = level if event.kind == event.RAISED else f'{level} {event.kind}'
        what += f', {in_words(event.cause.name, event.cause.subject)}'
    if event.operator_name:
        what += f' (by {event.operator_name})'
    return f'{event.package}: {what}' if event.package else what


def _standing(level: int, secure: bool) -> Standing:
    urgent: dict[int, Standing] = {Level.ALARM: Standing.ALARM, Level.WARNING: Standing.WARNING}
    return urgent.get(level, Standing.SECURE if secure else Standing.UNGUARDED)


def _line(number: int, package: Any) -> PackageLine:
    guarded = package.custody.value == Custody.GUARDED
    standing = _standing(package.level.value, guarded and package.level.value == Level.NORMAL)
    return PackageLine(
        number=number,
        name=package.name,
        tag=package.tag,
        standing=standing,
        guarded=guarded,
        text=_condition(package.conditions[0]) if package.conditions else _custody(package),
        region=package.region,
        battery_v=round(package.battery_v, 2) if math.isfinite(package.battery_v) else None,
        last_inside_s=seconds_of(package.last_inside) or None,
        faults=_problems(package.faults),
    )


def _custody(package: Any) -> str:
    if package.custody.value == Custody.RELEASED:
        return f'released for {math.ceil(package.release_remaining_s / 60)} min more'
    if package.custody.value == Custody.GUARDED and package.level.value != Level.NORMAL:
        return 'waiting for its tag'
    if package.custody.value == Custody.WAITING:
        return 'waiting to be armed'
    return Custody(package.custody.value).name.lower()


def _condition(condition: Any) -> str:
    text = in_words(condition.cause.name, condition.cause.subject)
    if not condition.present:
        text += ' (no longer)'
    if condition.acknowledged_by:
        text += f', acknowledged by {condition.acknowledged_by}'
    return text


def _problems(conditions: Iterable[Any]) -> list[Problem]:
    return [Problem(in_words(c.cause.name, c.cause.subject), c.detail) for c in conditions]


def _faulty_anchors(state: Any) -> list[str]:
    causes = (fault.cause for holder in (state, *state.packages) for fault in holder.faults)
    of_anchors = Cause.ANCHOR_LOST, Cause.ANCHOR_FORGED
    return sorted({cause.subject for cause in causes if cause.name in of_anchors})


def _summary(standing: Standing, lines: list[PackageLine], conditions: Iterable[Any]) -> list[str]:
    if standing is Standing.SECURE:
        return [f'{counted(len(lines), "package")} guarded']
    reasons = [_condition(condition).capitalize() for condition in conditions]
    reasons += [f'{line.name}: {line.text}' for line in lines if line.standing is standing]
    if len(reasons) > _NAMED_IN_SUMMARY:
        more = len(reasons) - _NAMED_IN_SUMMARY + 1
        return [*reasons[: _NAMED_IN_SUMMARY - 1], f'and {more} more']
    return reasons or ['Monitoring is not ready' if lines else 'No package is listed']
