"""What a report says of a shipment. Times are seconds since 1970."""

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum

from rssi_common.causes import Level
from rssi_common.events import Event, Sighting
from rssi_records.bags.states import RecordedState
from rssi_records.report.signals import SignalSummary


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
class PackageSummary:
    """One line of the manifest, as the shipment ends."""

    name: str
    tag: str = ''
    description: str = ''
    custody: str = 'unknown'
    last_inside: Sighting | None = None
    sequence: int = 0  # of its newest event


@dataclass
class ShipmentSummary:
    """A shipment without its events, incidents and gaps, which the database lists."""

    name: str
    vehicle: str = ''
    start: float | None = None
    end: float | None = None
    packages: dict[str, PackageSummary] = field(default_factory=dict)
    signals: SignalSummary = field(default_factory=SignalSummary)
    levels: Counter[Level] = field(default_factory=Counter)  # of its events
    first_state: RecordedState | None = None
    last_state: RecordedState | None = None

    def package(self, name: str) -> PackageSummary:
        if name not in self.packages:
            self.packages[name] = PackageSummary(name)
        return self.packages[name]

    def closed_without_return(self, alarm: Incident) -> bool:
        """Tell whether an operator closed an alarm whose package was not seen inside again."""
        package = self.packages.get(alarm.raised.package)
        seen = package and package.last_inside
        return bool(alarm.closed) and not (seen and seen.stamp > alarm.raised.stamp)
