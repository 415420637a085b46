"""An AlarmState in plain words, for the console, `status` and the markers alike."""

from __future__ import annotations

import hashlib
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING

from rssi_common.causes import Cause, Custody, Level, in_words
from rssi_common.shipment import Package, Shipment
from rssi_common.stamps import seconds_of
from rssi_common.words import counted

if TYPE_CHECKING:
    from rssi_msgs import msg

STALE_S = 3.0  # an AlarmState comes each second; one this old says nothing of the present
_NAMED_IN_SUMMARY = 3
_AT_REST = ('untagged', 'delivered')  # custodies that need no attention
_NO_ENTRY = Package('')


class Standing(str, Enum):
    """How a package or the whole vehicle stands, most urgent first."""

    ALARM = 'alarm'
    MISSING = 'missing'  # of a package only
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
    causes: list[str]  # of its alarms, warnings and faults
    stop: str
    consignee: str
    receiver: str
    due: bool


@dataclass(frozen=True)
class StopLine:
    """One stop of the shipment."""

    name: str
    due: str
    state: str  # planned, next, current or visited
    packages: list[str]
    delivered: int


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
    shipment_id: str
    shipment_open: bool
    stop: str
    next_stop: str
    on_duty: str
    counts: dict[str, int]  # of the packages, by their custody
    stops: list[StopLine]
    sensors: dict[str, str]  # the summary of each sensor that is running, by its name
    parked: bool
    detour_min: int  # that are left of an approved detour


def overview_of(state: msg.AlarmState, shipment: Shipment | None = None) -> Overview:
    """Return an AlarmState in words. Only its `shipment` adds the stops and consignees."""
    shipment = shipment if shipment and shipment.id == state.shipment_id else Shipment()
    entries = {entry.name: entry for entry in shipment.packages}
    monitored = not any(_is_outage(condition) for condition in state.conditions)
    lines = [
        _line(number, package, entries.get(package.name, _NO_ENTRY), monitored)
        for number, package in enumerate(state.packages, 1)
    ]
    stops = _stop_lines(state, shipment, lines)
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
        shipment_id=state.shipment_id,
        shipment_open=state.shipment_open,
        stop=state.stop,
        next_stop=state.next_stop,
        on_duty=state.on_duty,
        counts=dict(Counter(line.custody for line in lines)),
        stops=stops,
        sensors=dict(sorted((report.sensor, report.summary) for report in state.sensors)),
        parked=state.parked,
        detour_min=math.ceil(state.detour_remaining_s / 60),
    )


def sounding_alarms(state: msg.AlarmState, packages: Sequence[str]) -> set[str]:
    """Return the ids of these packages' sounding alarms. No names means the whole vehicle."""
    holders = [(p.name, p.conditions) for p in state.packages if not packages or p.name in packages]
    holders += [] if packages else [('', state.conditions)]
    return {alarm for holder in holders for alarm in _sounding_alarms(*holder)}


def event_in_words(event: msg.SecurityEvent) -> str:
    """Return a SecurityEvent as one line of text."""
    what = event.kind.replace('_', ' ').capitalize()
    if event.cause.name:
        level = Level(event.level.value).name.capitalize()
        what = level if event.kind == event.RAISED else f'{level} {event.kind}'
        what = {
            event.FALSE_ALARM: 'Alarm declared false',
            event.FALSE_ALARM_WITHDRAWN: 'Alarm no longer declared false',
        }.get(event.kind, what)
        what += f', {in_words(event.cause.name, event.cause.subject)}'
    elif event.kind.startswith('stop_'):
        what += f': {event.stop}'
    elif event.kind.startswith('shipment_') and event.shipment:
        what += f': {event.shipment}'
    if event.receiver:
        what += f', to {event.receiver}'
    if event.operator_name:
        what += f' (by {event.operator_name})'
    return f'{event.package}: {what}' if event.package else what


def _is_outage(condition: msg.Condition) -> bool:
    return bool(condition.cause.name == Cause.MONITORING_LOST and condition.present)


def _stop_lines(
    state: msg.AlarmState, shipment: Shipment, lines: list[PackageLine]
) -> list[StopLine]:
    states = dict.fromkeys(state.visited_stops, 'visited')
    states |= {state.next_stop: 'next', state.stop: 'current'}
    by_stop: dict[str, list[PackageLine]] = {stop.name: [] for stop in shipment.stops}
    for line in lines:
        by_stop.get(line.stop, []).append(line)
    return [
        StopLine(
            stop.name,
            stop.due,
            states.get(stop.name, 'planned'),
            [line.name for line in by_stop[stop.name]],
            _count(by_stop[stop.name], 'delivered'),
        )
        for stop in shipment.stops
    ]


def _standing(level: int, secure: bool) -> Standing:
    urgent: dict[int, Standing] = {Level.ALARM: Standing.ALARM, Level.WARNING: Standing.WARNING}
    return urgent.get(level, Standing.SECURE if secure else Standing.UNGUARDED)


def _count(lines: list[PackageLine], custody: str) -> int:
    return sum(line.custody == custody for line in lines)


def _rank(line: PackageLine) -> int:
    """Sort key: alarms, then missing packages, then the other standings, and deliveries last."""
    if line.custody in _AT_REST and line.standing is Standing.UNGUARDED:
        return len(Standing) + _AT_REST.index(line.custody)
    return list(Standing).index(line.standing)


def _line(number: int, package: msg.PackageState, entry: Package, monitored: bool) -> PackageLine:
    guarded = package.custody.value == Custody.GUARDED
    normal = guarded and package.level.value == Level.NORMAL
    standing = _standing(package.level.value, normal and monitored)
    usual = 'not monitored now' if normal and not monitored else _custody(package)
    if package.custody.value == Custody.MISSING and standing is not Standing.ALARM:
        standing = Standing.MISSING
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
        text=_package_condition(package, first) if first else usual,
        region=package.region,
        battery_v=round(package.battery_v, 2) if math.isfinite(package.battery_v) else None,
        last_inside_s=seconds_of(package.last_inside) or None,
        faults=_fault_lines(f for f in package.faults if f.cause.name != Cause.MISSING),
        sounding_alarms=_sounding_alarms(package.name, package.conditions),
        causes=[each.cause.name for each in (*package.conditions, *package.faults)],
        stop=entry.stop,
        consignee=entry.consignee,
        receiver=package.receiver,
        due=package.due,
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
    if package.custody.value == Custody.DELIVERED:
        receiver = f' to {package.receiver}' if package.receiver else ''
        return f'delivered{receiver}' + (' without its tag' if package.tag_removed else '')
    if package.custody.value == Custody.UNTAGGED:
        return 'untagged, so not guarded'
    if package.custody.value == Custody.GUARDED and package.level.value != Level.NORMAL:
        return 'waiting for its tag'
    if package.custody.value == Custody.WAITING:
        return 'waiting to be armed' if package.tag else 'waiting to be paired with a tag'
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
        others = [f'{count} {custody}' for custody in _AT_REST if (count := _count(lines, custody))]
        return [', '.join([f'{counted(_count(lines, "guarded"), "package")} guarded', *others])]
    if standing is Standing.UNGUARDED and lines and _count(lines, 'delivered') == len(lines):
        return ['Every package is delivered']
    if standing is Standing.UNGUARDED:
        lines = [line for line in lines if line.custody != 'delivered']
        lines = [line for line in lines if line.custody != 'untagged'] or lines
    ranked = [(_urgency(condition), _condition(condition).capitalize()) for condition in conditions]
    ranked += [
        (urgency[x.name], f'{x.name}: {x.text}')
        for x in lines
        if x.standing is standing
        or (x.standing is Standing.MISSING and standing is not Standing.ALARM)
    ]
    reasons = [text for _, text in sorted(ranked, key=lambda pair: pair[0])]
    if len(reasons) > _NAMED_IN_SUMMARY:
        more = len(reasons) - _NAMED_IN_SUMMARY + 1
        return [*reasons[: _NAMED_IN_SUMMARY - 1], f'and {more} more']
    return reasons or [
        'Not every package aboard is guarded yet' if lines else 'No package is listed'
    ]
