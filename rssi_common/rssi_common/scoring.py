"""Score a detector's onsets against what really happened.

An alarm latches, so a shipment has at most one. Its delay is counted from the start of the theft.
If it comes before the package is anywhere suspicious, it is a false alarm and the theft is missed.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

LEAD_S = 10  # a warning this long before a theft counts as noticing it
ROUNDING_S = 0.1


@dataclass(frozen=True)
class Truth:
    """What happened in one shipment; a row of episodes.csv."""

    point: str
    kind: str
    seconds: float
    theft_s: float | None = None  # when the package crossed the sill or was wrapped
    earliest_s: float | None = None  # from when an alarm is right
    door_open_s: float | None = None
    door_shut_s: float | None = None
    anchor_dead_s: float | None = None


class ReportedOnset(NamedTuple):
    """A row that `rssi-guard detect` prints."""

    point: str
    time_s: float
    level: str  # 'warning', 'alarm' or 'fault'


@dataclass
class BenignScore:
    """Totals for one kind of shipment that should stay quiet."""

    shipments: int = 0
    hours: float = 0.0
    alarmed: int = 0
    warnings: int = 0
    faults: int = 0


@dataclass
class TheftScore:
    """The outcomes of one kind of theft."""

    delays: list[float] = field(default_factory=list)  # infinite for a miss
    early: int = 0  # false alarms before the theft
    unnoticed: int = 0  # misses without even a warning

    @property
    def missed(self) -> int:
        """How many raised no alarm, or a false one first."""
        return sum(map(math.isinf, self.delays))

    def delay(self, share: float) -> float:
        """Return the delay that this share of thefts stay within; infinite among the misses."""
        return round(sorted(self.delays)[math.ceil(share * len(self.delays)) - 1], 1)


@dataclass(frozen=True)
class Score:
    """Results by kind."""

    benign: dict[str, BenignScore]
    theft: dict[str, TheftScore]

    @property
    def hours(self) -> float:
        """The length of the benign shipments."""
        return round(sum(kind.hours for kind in self.benign.values()), 6)

    @property
    def false_alarms(self) -> int:
        """Alarms in benign shipments, and those that came before a theft."""
        early = sum(kind.early for kind in self.theft.values())
        return early + sum(kind.alarmed for kind in self.benign.values())


def score(truths: Iterable[Truth], onsets: Iterable[ReportedOnset]) -> Score:
    """Match onsets to shipments by their point."""
    times: dict[tuple[str, str], list[float]] = defaultdict(list)
    for onset in onsets:
        times[onset.point, onset.level].append(onset.time_s)
    benign: dict[str, BenignScore] = defaultdict(BenignScore)
    theft: dict[str, TheftScore] = defaultdict(TheftScore)
    for truth in truths:
        alarm_s = min(times[truth.point, 'alarm'], default=math.inf)
        warnings = times[truth.point, 'warning']
        if truth.theft_s is None:
            quiet = benign[truth.kind]
            quiet.shipments += 1
            quiet.hours += truth.seconds / 3600
            quiet.alarmed += math.isfinite(alarm_s)
            quiet.warnings += len(warnings)
            quiet.faults += len(times[truth.point, 'fault'])
        else:
            earliest_s = truth.theft_s if truth.earliest_s is None else truth.earliest_s
            early = alarm_s < earliest_s - ROUNDING_S
            delay = math.inf if early else max(0.0, alarm_s - truth.theft_s)
            warned = max(warnings, default=-math.inf) >= truth.theft_s - LEAD_S
            stolen = theft[truth.kind]
            stolen.delays.append(delay)
            stolen.early += early
            stolen.unnoticed += math.isinf(delay) and not warned
    return Score(dict(sorted(benign.items())), dict(sorted(theft.items())))
