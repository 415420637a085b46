"""Sort what was recorded into shipments: their packages, incidents and gaps."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from movement_detector.events import Event, Kind, Sighting
from movement_detector.guard.saved import CUSTODY_AFTER
from movement_detector.messages import sighting_from_message
from rssi_common.causes import Cause, Custody, Level
from rssi_guard.report.incidents import Incident, incidents_of
from rssi_guard.report.signals import SignalSummary
from rssi_guard.report.sources import Sources

_CUSTODY_AFTER = {
    **{kind: custody.name.lower() for kind, custody in CUSTODY_AFTER.items()},
    Kind.LISTED: 'waiting',
    Kind.UNLISTED: 'unlisted',
}


@dataclass
class Package:
    """One line of the manifest, as the record ends."""

    name: str
    tag: str = ''
    description: str = ''
    custody: str = 'unknown'
    last_inside: Sighting | None = None
    changes: list[tuple[float, str]] = field(default_factory=list)  # of custody, with their times
    sequence: int = 0  # of its newest event
    incidents: list[Incident] = field(default_factory=list)


@dataclass(frozen=True)
class Gap:
    """A time of which less is known."""

    kind: str  # monitoring, recording or clock_step
    start: float
    end: float | None
    duration_s: float | None
    detail: str


@dataclass
class Shipment:
    """Times are seconds since 1970."""

    name: str
    signals: SignalSummary
    vehicle: str = ''
    start: float = 0.0
    end: float = 0.0
    packages: dict[str, Package] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    incidents: list[Incident] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)

    def package(self, name: str) -> Package:
        return self.packages.setdefault(name, Package(name))


def shipments_of(sources: Sources) -> list[Shipment]:
    """Return the shipments in the order in which they began."""
    names = dict.fromkeys([*(event.shipment for event in sources.events), *sources.last_states])
    names |= {name: None for name, signals in sources.signals.items() if signals.axis.intervals}
    shipments = {name: Shipment(name, sources.signals[name]) for name in names}
    custody: dict[str, str] = {}  # by package, across shipments
    for event in sources.events:
        _add_event(shipments[event.shipment], event, custody)
    for incident in incidents_of(sources.events):
        shipment = shipments[incident.raised.shipment]
        shipment.incidents.append(incident)
        if incident.raised.package:
            shipment.package(incident.raised.package).incidents.append(incident)
    for shipment in shipments.values():
        _conclude(shipment, sources.last_states.get(shipment.name))
        gaps = [*_monitoring_gaps(shipment), *_recording_gaps(shipment, sources)]
        shipment.gaps = sorted(gaps, key=lambda gap: gap.start)
    return list(shipments.values())


def _add_event(shipment: Shipment, event: Event, custody: dict[str, str]) -> None:
    shipment.events.append(event)
    shipment.vehicle = event.vehicle
    if event.package:
        package = shipment.package(event.package)
        package.tag, package.sequence = event.tag, event.sequence
        # A guarded package that joins the next shipment is listed again, and stays guarded.
        carried_over = event.kind == Kind.LISTED and custody.get(package.name) == 'guarded'
        if event.kind in _CUSTODY_AFTER:
            package.custody = 'guarded' if carried_over else _CUSTODY_AFTER[event.kind]
            package.changes.append((event.stamp, package.custody))
            custody[package.name] = package.custody
        package.last_inside = event.last_inside or package.last_inside
        if event.kind == Kind.LISTED:
            package.description = event.detail


def _conclude(shipment: Shipment, state: Any) -> None:
    """Add what only the bags know: a package that stays inside causes no event."""
    intervals = shipment.signals.axis.intervals
    starts = [event.stamp for event in shipment.events[:1]] + [s.start_s for s in intervals[:1]]
    ends = [event.stamp for event in shipment.events[-1:]] + [s.end_s for s in intervals[-1:]]
    shipment.start, shipment.end = float(min(starts, default=0)), float(max(ends, default=0))
    if not state:
        return
    shipment.vehicle = state.vehicle
    for listed in state.packages:
        package = shipment.package(listed.name)
        if state.journal_sequence >= package.sequence:
            package.tag = listed.tag
            package.custody = Custody(listed.custody.value).name.lower()
            package.last_inside = sighting_from_message(listed) or package.last_inside


def _monitoring_gaps(shipment: Shipment) -> Iterator[Gap]:
    for event in shipment.events:
        if event.kind == Kind.GAP:
            start = event.stamp - event.duration_s
            yield Gap('monitoring', start, event.stamp, event.duration_s, event.detail)
    for incident in shipment.incidents:
        raised = incident.raised
        lost = raised.cause == Cause.MONITORING_LOST and raised.level is Level.WARNING
        if lost and not incident.ended:
            yield Gap('monitoring', raised.stamp, None, None, 'still lost as the record ends')


def _recording_gaps(shipment: Shipment, sources: Sources) -> Iterator[Gap]:
    for each in sources.breaks:
        if each.shipment != shipment.name:
            continue
        if each.missing_s:
            yield Gap('recording', each.before_s, each.after_s, each.missing_s, 'no scans in a bag')
        if each.step_s:
            way = 'forward' if each.step_s > 0 else 'back'
            detail = f"the computer's clock stepped {way}"
            yield Gap('clock_step', each.before_s, each.after_s, abs(each.step_s), detail)
