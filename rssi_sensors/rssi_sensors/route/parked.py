"""The watch over a parked vehicle."""

import math

from rssi_common.causes import Cause, Level
from rssi_common.events import Position
from rssi_common.sensor_report import Finding
from rssi_sensors.route.geometry import point_of
from rssi_sensors.route.motion import Motion
from rssi_sensors.route.settings import RouteSettings

WINDOW_S = 14.0
AWAY_WARNING_S = 10.0
AWAY_ALARM_S = 60.0
FAR_M = 3000.0  # no reflection moves a fix this far, so there is less need to wait


class ParkedWatch:
    """One parking. The vehicle has moved if it travels, or if it stays at another place."""

    def __init__(self, settings: RouteSettings, place: Position | None, now: float) -> None:
        self.place = place
        self._settings, self._since = settings, now
        self._away_s = self._far_s = self._distance_m = 0.0
        self._moved = False

    def on_fix(self, position: Position, motion: Motion, now: float, passed_s: float) -> None:
        self._distance_m = math.dist(point_of(position), point_of(self.place or position))
        is_away = self._distance_m > self._settings.parked_radius_m
        self._away_s = (self._away_s + passed_s) * is_away
        self._far_s = (self._far_s + passed_s) * (self._distance_m > FAR_M)
        travelled_m = motion.travelled_m(max(self._since, now - WINDOW_S))
        self._moved = (
            (self._moved and is_away)
            or self._away_s >= AWAY_ALARM_S
            or self._far_s >= AWAY_WARNING_S
            or travelled_m > self._settings.parked_move_m
        )

    def findings(self) -> list[Finding]:
        if not self._moved and self._away_s < AWAY_WARNING_S:
            return []
        detail = f'{self._distance_m:.0f} m from where it was parked'
        level = Level.ALARM if self._moved else Level.WARNING
        return [Finding(level, Cause.MOVED_WHILE_PARKED, detail)]
