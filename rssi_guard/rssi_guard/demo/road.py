"""The demo's planned route, and the simulated truck's place on it."""

import math
import time

import polyline

from rssi_common.events import Position

START = Position(48.0, 9.0)
ROUTE = polyline.encode([(48.0, 9.0), (48.2, 9.0)])  # due north
SIDE_ROAD_M = 600.0
SPEED_MPS = 25.0
_METRES_PER_DEGREE = 111_195 * math.cos(math.radians(START.latitude_deg))


class Road:
    """The truck stands at the start of its route, until it is sent down a side road to the east."""

    def __init__(self) -> None:
        self._leg = time.monotonic(), 0.0, 0.0  # when it began, and from and to how far east

    def leave(self, _: int) -> None:
        self._leg = time.monotonic(), self._east_m(), SIDE_ROAD_M

    def come_back(self, _: int) -> None:
        self._leg = time.monotonic(), self._east_m(), 0.0

    def position(self) -> Position:
        east_deg = self._east_m() / _METRES_PER_DEGREE
        return Position(START.latitude_deg, START.longitude_deg + east_deg)

    def _east_m(self) -> float:
        began_s, from_m, to_m = self._leg
        driven_m = min(SPEED_MPS * (time.monotonic() - began_s), abs(to_m - from_m))
        return from_m + math.copysign(driven_m, to_m - from_m)
