"""Pair the journal's events into incidents: raised, acknowledged, cleared."""

from collections.abc import Iterable
from dataclasses import dataclass

from movement_detector.events import Event, Kind
from rssi_common.causes import Level


@dataclass
class Incident:
    """One warning, alarm or fault."""

    raised: Event
    acknowledged: Event | None = None
    ended: Event | None = None

    @property
    def duration_s(self) -> float | None:
        """None if it has not ended, or if the clock stepped back."""
        if not self.ended or self.ended.stamp < self.raised.stamp - 1:
            return None
        return max(self.ended.stamp - self.raised.stamp, 0)


def incidents_of(events: Iterable[Event]) -> list[Incident]:
    """Return the incidents in the order in which they were raised."""
    found = []
    standing: dict[tuple[str, Level, str, str], Incident] = {}
    for event in events:
        key = event.package, event.level, event.cause, event.subject
        if event.kind == Kind.STARTED:  # only alarms survive a restart
            for lapsed in [key for key in standing if key[1] is not Level.ALARM]:
                standing.pop(lapsed).ended = event
        elif event.kind == Kind.RAISED:
            standing[key] = Incident(event)
            found.append(standing[key])
        elif event.kind == Kind.ACKNOWLEDGED and key in standing:
            standing[key].acknowledged = event
        elif event.kind == Kind.CLEARED and key in standing:
            standing.pop(key).ended = event
    return found
