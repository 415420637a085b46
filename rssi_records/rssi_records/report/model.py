"""What a report says of a shipment. Times are seconds since 1970."""

import math
from collections import Counter
from dataclasses import dataclass, field
from enum import Enum

from rssi_common.causes import Level
from rssi_common.events import Event, Sighting
from rssi_common.shipment import Package, Shipment, Stop
from rssi_records.bags.states import RecordedState
from rssi_records.report.sections import Section
from rssi_records.report.signals import SignalSummary, TagPeriod


def shipment_key(event: Event) -> str:
    """Return what tells an event's shipment from others. Older journals have only its name."""
    return event.shipment_id or event.shipment


class Mark(str, Enum):
    """Why the journal does not vouch for an event."""

    EDITED = 'edited in the journal'
    UNJOURNALLED = 'not in the journal'
    ARCHIVED = 'archived, and read from a bag'


@dataclass
class TimelineEntry:
    """One event. If a bag has it other than the journal does, `event` is the bag's version."""

    event: Event
    mark: Mark | None = None
    journal_version: Event | None = None


@dataclass
class Incident:
    """One warning, alarm or fault."""

    raised: Event
    carried_over: bool = False  # it was raised before this shipment, and still stood
    acknowledged: Event | None = None
    closed: Event | None = None  # an operator ended the package's custody while the alarm stood
    ended: Event | None = None
    declared_false: Event | None = None

    @property
    def duration_s(self) -> float | None:
        """None if it has not ended, or if the clock stepped back."""
        if not self.ended or self.ended.stamp < self.raised.stamp - 1:
            return None
        return max(self.ended.stamp - self.raised.stamp, 0)


@dataclass(frozen=True)
class Gap:
    """A time of which less is known."""

    kind: str  # monitoring, recording or clock_step
    start: float
    end: float | None
    duration_s: float | None
    detail: str


@dataclass
class Delivery:
    """The hand-over of one package."""

    signed_off: Event | None = None
    left: Event | None = None
    corrected: Event | None = None  # the newest correction of the receiver's name
    came_back: Event | None = None

    @property
    def handed_over(self) -> Event | None:
        return self.signed_off or self.left

    @property
    def receiver(self) -> str:
        events = self.corrected, self.left, self.signed_off
        return next((event.receiver for event in events if event and event.receiver), '')


@dataclass
class PackageSummary:
    """One line of the manifest, as the shipment ends."""

    name: str
    declared: Package  # as the consignment describes it
    tag: str = ''
    custody: str = 'unknown'
    last_inside: Sighting | None = None
    sequence: int = 0  # of its newest event
    delivery: Delivery = field(default_factory=Delivery)
    picked_up: Event | None = None
    kept_aboard: Event | None = None
    # It is no longer on the list, and whether that is only because the shipment has ended.
    unlisted: bool = False
    unlisted_at_close: bool = False
    missing_before: bool = False  # it was lost in an earlier shipment
    tag_periods: list[TagPeriod] = field(default_factory=list)

    @property
    def is_consigned(self) -> bool:
        """Whether this shipment was to deliver it, and this is its newest journey."""
        withdrawn = self.custody == 'unlisted' and not self.unlisted_at_close
        returned = self.custody == 'delivered' and self.delivery.came_back
        return not (withdrawn or returned or self.missing_before)

    @property
    def periods(self) -> list[TagPeriod]:
        """When it had which tag. Without events, it had its present tag all the time."""
        return self.tag_periods or [TagPeriod(self.tag)]


@dataclass
class StopSummary:
    """One stop, with the first time that it began and the last that it ended."""

    planned: Stop
    begun: Event | None = None
    ended: Event | None = None


@dataclass
class ShipmentSummary:
    """A shipment without its events, incidents and gaps, which the database lists."""

    key: str
    name: str = ''
    id: str = ''
    vehicle: str = ''
    start: float | None = None
    end: float | None = None
    plan: Shipment = field(default_factory=Shipment)  # the newest, without its packages
    closed: Event | None = None
    stops: dict[str, StopSummary] = field(default_factory=dict)
    packages: dict[str, PackageSummary] = field(default_factory=dict)
    # Packages that were delivered before their name was listed again in this shipment.
    superseded: list[PackageSummary] = field(default_factory=list)
    signals: SignalSummary = field(default_factory=SignalSummary)
    sections: list[Section] = field(default_factory=list)
    levels: Counter[Level] = field(default_factory=Counter)  # of its events
    first_state: RecordedState | None = None
    last_state: RecordedState | None = None
    _periods: dict[str, TagPeriod] = field(default_factory=dict)  # the newest of each tag

    @property
    def title(self) -> str:
        if self.key or self.packages:
            return self.name or self.id or 'Unnamed shipment'
        return 'Outside any shipment'

    @property
    def manifest(self) -> list[PackageSummary]:
        return [*self.superseded, *self.packages.values()]

    @property
    def counts(self) -> Counter[str]:
        """The number of packages in each custody. As in `status`, a name counts once."""
        return Counter(package.custody for package in self.packages.values())

    def packages_for(self, stop: str) -> list[PackageSummary]:
        return [p for p in self.manifest if p.declared.stop == stop and p.is_consigned]

    def package(self, name: str) -> PackageSummary:
        if name not in self.packages:
            self.packages[name] = PackageSummary(name, Package(name))
        return self.packages[name]

    def set_tag(self, package: PackageSummary, tag: str, stamp: float) -> None:
        """Note that from now on a tag's rounds are those of this package, and of no other."""
        own, before = package.tag_periods[-1:], self._periods.get(tag)
        if not own or package.tag != tag:
            for period in filter(None, (*own, before)):
                period.end_s = min(period.end_s, stamp)
            package.tag_periods.append(TagPeriod(tag, stamp if own or before else -math.inf))
            self._periods[tag] = package.tag_periods[-1]
        package.tag = tag

    def closed_without_return(self, alarm: Incident) -> bool:
        """Tell whether an operator closed an alarm whose package was not seen inside again."""
        package = self.packages.get(alarm.raised.package)
        seen = package and package.last_inside
        return bool(alarm.closed) and not (seen and seen.stamp > alarm.raised.stamp)
