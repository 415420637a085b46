"""An AlarmState in plain words, for the console, `status` and the markers alike."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING

from rssi_common.causes import Cause, Custody, Level, in_words
from rssi_common.stamps import seconds_of
from rssi_common.words import counted

if TYPE_CHECKING:
    from rssi_msgs import msg

STALE_S = 3.0  # an AlarmState comes each second; one this old says nothing of the present
_NAMED_IN_SUMMARY = 3


class Standing(str, Enum):
    """How a package or the whole vehicle stands, most urgent first."""

    ALARM = 'alarm'
    WARNING = 'warning'
    UNGUARDED = 'unguarded'
    SECURE = 'secure'


@dataclass(frozen=True)
class FaultLine:
    """One active fault."""

    text: str
    detail: str


@dataclass(frozen=True)
class PackageLine:
    """One package. `number` is its place in the manifest, from 1."""

    number: int
    name: str
    tag: str
    standing: Standing
    custody: str  # the name of its Custody, in lower case
    guarded: bool
    in_custody: bool  # it is guarded, or will be when its time runs out
    text: str
    advice: str  # how the manifest differs, and what to do
    region: str
    battery_v: float | None
    last_inside_s: float | None
    faults: list[FaultLine]
    sounding_alarms: list[str]  # an id for each


@dataclass(frozen=True)
class Overview:
    """The vehicle's state in words: a headline, then the packages, most urgent first."""

    vehicle: str
    shipment: str
    standing: Standing
    headline: str
    summary: list[str]
    sounding: bool
    packages: list[PackageLine]
    faults: list[FaultLine]
    faulty_anchors: list[str]
    sounding_alarms: list[str]  # an id for each alarm of the vehicle as a whole
    pending_edits: list[str]  # those that wait for an operator


def overview_of(state: msg.AlarmState) -> Overview:
    """Return an AlarmState in words."""
    lines = [_line(number, package) for number, package in enumerate(state.packages, 1)]
    newest = {p.name: min(map(_urgency, p.conditions), default=math.inf) for p in state.packages}
    lines.sort(key=lambda line: (_rank(line), newest[line.name], not line.faults))
    standing = _standing(state.level.value, state.secure)
    headline = {
        Standing.ALARM: 'Alarm' if state.sounding else 'Alarm, acknowledged',
        Standing.WARNING: 'Look now',
        Standing.UNGUARDED: 'Not guarded',
        Standing.SECURE: 'All aboard',
    }[standing]
    if standing in (Standing.UNGUARDED, Standing.SECURE) and (missing := _count(lines, 'missing')):
        headline = f'{counted(missing, "package")} missing'
        if standing is Standing.SECURE:  # it is no longer in the manifest
            headline = f'Guarded; {missing} missing'
    return Overview(
        vehicle=state.vehicle,
        shipment=state.shipment,
        standing=standing,
        headline=headline,
        summary=_summary(standing, lines, state.conditions, newest),
        sounding=state.sounding,
        packages=lines,
        faults=_fault_lines(state.faults),
        faulty_anchors=_faulty_anchors(state),
        sounding_alarms=_sounding_alarms('', state.conditions),
        pending_edits=[c.detail for c in state.conditions if c.cause.name == Cause.EDIT_PENDING],
    )


def event_in_words(event: msg.SecurityEvent) -> str:
    """Return a SecurityEvent as one line of text."""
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


def _count(lines: list[PackageLine], custody: str) -> int:
    return sum(line.custody == custody for line in lines)


def _rank(line: PackageLine) -> int:
    """Sort key: alarms, then missing packages, then the other standings, and deliveries last."""
    if line.standing is Standing.ALARM:
        return 0
    if line.custody == 'missing':
        return 1
    if line.custody == 'delivered' and line.standing is Standing.UNGUARDED:
        return len(Standing) + 1
    return list(Standing).index(line.standing) + 1


def _line(number: int, package: msg.PackageState) -> PackageLine:
    guarded = package.custody.value == Custody.GUARDED
    standing = _standing(package.level.value, guarded and package.level.value == Level.NORMAL)
    if package.custody.value == Custody.MISSING and standing is Standing.UNGUARDED:
        standing = Standing.WARNING
    differences = (c.detail for c in package.conditions if c.cause.name == Cause.MANIFEST_MISMATCH)
    first = min(package.conditions, key=_urgency, default=None)
    return PackageLine(
        number=number,
        name=package.name,
        tag=package.tag,
        standing=standing,
        custody=Custody(package.custody.value).name.lower(),
        guarded=guarded,
        in_custody=guarded or package.custody.value in (Custody.RELEASED, Custody.SIGNED_OFF),
        advice=next(differences, ''),
        text=_package_condition(package, first) if first else _custody(package),
        region=package.region,
        battery_v=round(package.battery_v, 2) if math.isfinite(package.battery_v) else None,
        last_inside_s=seconds_of(package.last_inside) or None,
        faults=_fault_lines(f for f in package.faults if f.cause.name != Cause.MISSING),
        sounding_alarms=_sounding_alarms(package.name, package.conditions),
    )


def _sounds(condition: msg.Condition) -> bool:
    return condition.level.value == Level.ALARM and not condition.acknowledged_by


def _urgency(condition: msg.Condition) -> float:
    """Sort key: sounding alarms, newest first, and then the rest in their given order."""
    return -seconds_of(condition.since) if _sounds(condition) else math.inf


def _sounding_alarms(package: str, conditions: Iterable[msg.Condition]) -> list[str]:
    facts = ((package, c.cause.name, c.cause.subject, c.since) for c in conditions if _sounds(c))
    return [hashlib.sha256(repr(each).encode()).hexdigest()[:12] for each in facts]


def _custody(package: msg.PackageState) -> str:
    minutes = math.ceil(package.release_remaining_s / 60)
    if package.custody.value == Custody.RELEASED:
        return f'released for {minutes} min more'
    if package.custody.value == Custody.SIGNED_OFF:
        return f'signed off, with {minutes} min to leave'
    if package.custody.value == Custody.DELIVERED and package.tag_removed:
        return 'delivered without its tag'
    if package.custody.value == Custody.GUARDED and package.level.value != Level.NORMAL:
        return 'waiting for its tag'
    if package.custody.value == Custody.WAITING:
        return 'waiting to be armed'
    return Custody(package.custody.value).name.lower()


def _package_condition(package: msg.PackageState, condition: msg.Condition) -> str:
    """An alarm's cause ends when its package is released, though the package may be gone."""
    if condition.present or package.custody.value == Custody.GUARDED:
        return _condition(condition)
    return f'{in_words(condition.cause.name, condition.cause.subject)}; now {_custody(package)}'


def _condition(condition: msg.Condition) -> str:
    text = in_words(condition.cause.name, condition.cause.subject)
    if not condition.present:
        text += ' (no longer)'
    if condition.acknowledged_by:
        text += f', acknowledged by {condition.acknowledged_by}'
    return text


def _fault_lines(conditions: Iterable[msg.Condition]) -> list[FaultLine]:
    return [FaultLine(in_words(c.cause.name, c.cause.subject), c.detail) for c in conditions]


def _faulty_anchors(state: msg.AlarmState) -> list[str]:
    faults = [*state.faults, *(fault for package in state.packages for fault in package.faults)]
    of_anchors = Cause.ANCHOR_LOST, Cause.ANCHOR_FORGED
    return sorted({fault.cause.subject for fault in faults if fault.cause.name in of_anchors})


def _summary(
    standing: Standing,
    lines: list[PackageLine],
    conditions: Iterable[msg.Condition],
    urgency: dict[str, float],
) -> list[str]:
    if standing is Standing.SECURE:
        guarded, delivered = _count(lines, 'guarded'), _count(lines, 'delivered')
        return [
            f'{counted(guarded, "package")} guarded' + f', {delivered} delivered' * bool(delivered)
        ]
    if standing is Standing.UNGUARDED and lines and _count(lines, 'delivered') == len(lines):
        return ['Every package is delivered']
    if standing is Standing.UNGUARDED:
        lines = [line for line in lines if line.custody != 'delivered']
    ranked = [(_urgency(condition), _condition(condition).capitalize()) for condition in conditions]
    ranked += [
        (urgency[x.name], f'{x.name}: {x.text}')
        for x in lines
        if x.standing is standing or (x.custody == 'missing' and standing is Standing.UNGUARDED)
    ]
    reasons = [text for _, text in sorted(ranked, key=lambda pair: pair[0])]
    if len(reasons) > _NAMED_IN_SUMMARY:
        more = len(reasons) - _NAMED_IN_SUMMARY + 1
        return [*reasons[: _NAMED_IN_SUMMARY - 1], f'and {more} more']
    return reasons or [
        'Not every package aboard is guarded yet' if lines else 'No package is listed'
    ]
