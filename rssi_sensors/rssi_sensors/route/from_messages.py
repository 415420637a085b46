"""The trip's state, read from the detector's messages. It imports no ROS."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from rssi_common.causes import Custody
from rssi_common.from_messages import position_from_message
from rssi_sensors.route.monitor import TripState

if TYPE_CHECKING:
    from rssi_msgs import msg

HAND_OVER_S = 90.0  # a hand-over can be over at once, so its place is checked for this long

_UNLOADING = {Custody.RELEASED, Custody.SIGNED_OFF}
_IN_CUSTODY = {Custody.GUARDED, Custody.UNTAGGED, *_UNLOADING}
_HANDED_OVER = {Custody.SIGNED_OFF, Custody.DELIVERED}


class TripReader:
    """The reader of successive AlarmStates. It notices each hand-over."""

    def __init__(self) -> None:
        self.stop_of: Mapping[str, str] = {}  # by package
        self._aboard: set[str] = set()
        self._handed_over_at: dict[str, float] = {}  # by stop

    def read(self, state: msg.AlarmState, now: float) -> TripState:
        custody = {package.name: package.custody.value for package in state.packages}
        left = {name for name, value in custody.items() if value in _HANDED_OVER}
        stops = self._handed_over_at | {self.stop_of.get(n, ''): now for n in left & self._aboard}
        self._handed_over_at = {stop: at for stop, at in stops.items() if now - at < HAND_OVER_S}
        self._aboard = custody.keys() - left
        return TripState(
            loaded=not _IN_CUSTODY.isdisjoint(custody.values()),
            unloading=bool(state.stop) or not _UNLOADING.isdisjoint(custody.values()),
            delivering=frozenset({state.stop, *self._handed_over_at} - {''}),
            detour=state.detour_remaining_s > 0,
            parked=state.parked,
            parked_position=position_from_message(state.parked_position),
        )
