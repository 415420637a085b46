"""What operators have said about the vehicle itself: that it is parked, or on a detour."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from rssi_common.events import Event, Kind, Position, position_from_dict


@dataclass
class VehicleMode:
    """The detector keeps this through restarts, and the route node acts on it."""

    parked: bool = False
    parked_position: Position | None = None
    detour_from: float = 0.0  # seconds since 1970
    detour_s: float = 0.0

    def detour_remaining_s(self, stamp: float) -> float:
        """Return how long the detour still lasts. A clock that is set far back ends it."""
        passed_s = stamp - self.detour_from
        return self.detour_s - max(0.0, passed_s) if -60 < passed_s < self.detour_s else 0.0

    def on_position(self, position: Position | None) -> None:
        """Take the first fix as the place of a vehicle that was parked without one."""
        if self.parked and not self.parked_position:
            self.parked_position = position

    def apply(self, event: Event) -> None:
        """Apply an event that has its time and place."""
        if event.kind in (Kind.PARKED, Kind.UNPARKED):
            self.parked = event.kind == Kind.PARKED
            self.parked_position = event.position if self.parked else None
        elif event.kind in (Kind.DETOUR_APPROVED, Kind.DETOUR_ENDED):
            self.detour_from, self.detour_s = event.stamp, event.duration_s

    def as_dict(self) -> dict[str, Any]:
        """Return plain values for JSON."""
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any] | None) -> 'VehicleMode':
        """Undo `as_dict`. A state that version 0.2.0 saved has none."""
        if stored is None:
            return cls()
        place = position_from_dict(stored['parked_position'])
        times = float(stored['detour_from']), float(stored['detour_s'])
        return cls(bool(stored['parked']), place, *times)
