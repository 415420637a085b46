"""The comparison of the vehicle's position and doors with the shipment's plan."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rssi_common.causes import Cause, Level
from rssi_common.events import Position
from rssi_common.sensor_report import Finding, Report
from rssi_common.shipment import Stop
from rssi_sensors.route.geometry import Point, RouteIndex, point_of
from rssi_sensors.route.motion import MAX_STEP_S, Motion
from rssi_sensors.route.parked import ParkedWatch
from rssi_sensors.route.settings import RouteSettings

OFF_ROUTE_WARNING_S = 7.0
BACK_ON_ROUTE_S = 5.0
HALT_RADIUS_M = 100.0
JUMP_S = 60.0  # a fix may be wrong for this long
PARKED_FIX_LOST_S = 30.0


@dataclass(frozen=True)
class TripState:
    """What the detector knows of the trip."""

    loaded: bool = False  # a package is in custody
    unloading: bool = False  # an operator has released a package, or begun a stop
    delivering: frozenset[str] = frozenset()  # the stops whose packages are being handed over
    detour: bool = False
    parked: bool = False
    parked_position: Position | None = None


class RouteMonitor:
    """The route node's core. Time without a fix counts towards no alarm about a place."""

    def __init__(self, settings: RouteSettings, now: float) -> None:
        self._settings = settings
        self._trip = TripState()
        self._route: RouteIndex | None = None
        self._encoded = ''
        self._stops: dict[str, Point] = {}
        self._places: list[Point] = []  # the stops, and both ends of the route
        self._motion = Motion()
        self._parked: ParkedWatch | None = None
        self._position: Position | None = None
        self._point: Point | None = None
        self._fix_at = self._reported_at = now
        self._door_open = self._door_was_open = False
        self._door_s = self._halt_s = self._moving_s = self._off_s = self._on_s = 0.0
        self._delivery_s: dict[str, float] = {}
        self._halt_point: Point | None = None
        self._measured: tuple[Point, float] | None = None  # a point, and its distance to the route

    def set_plan(self, route: str, stops: Sequence[Stop]) -> None:
        """Follow these stops and this encoded polyline, if any. Raise ValueError for a bad one."""
        self._stops = {stop.name: point_of(stop.position) for stop in stops if stop.position}
        if route != self._encoded:
            self._route, self._measured, self._encoded = None, None, ''
            self._route, self._encoded = RouteIndex(route) if route else None, route
        self._places = [*self._stops.values(), *(self._route.ends if self._route else ())]

    def on_trip(self, trip: TripState, now: float) -> None:
        self._trip = trip
        if not trip.parked:
            self._parked = None
        elif not self._parked or self._parked.place != trip.parked_position:
            self._parked = ParkedWatch(self._settings, trip.parked_position, now)
            self._door_was_open = False
        self._delivery_s = {stop: self._delivery_s.get(stop, 0.0) for stop in trip.delivering}

    def on_door(self, is_open: bool) -> None:
        self._door_open = is_open
        self._door_was_open |= is_open  # it may shut again before the next report

    def on_fix(self, position: Position, now: float) -> None:
        passed_s = now - self._fix_at if now - self._fix_at <= MAX_STEP_S else 0.0
        self._position, self._point, self._fix_at = position, point_of(position), now
        self._motion.on_fix(position, now)
        if self._parked:
            self._parked.on_fix(position, self._motion, now, passed_s)
        if self._follows_route:
            self._track_corridor(self._point, passed_s)
            self._track_halt(self._point, passed_s)
        else:
            self._off_s = self._halt_s = 0.0

    def findings(self, now: float) -> list[Finding]:
        """Return what stands now. Call this or `report` about once a second."""
        passed_s, self._reported_at = now - self._reported_at, now
        findings = [
            *self._of_corridor(),
            *self._of_halt(),
            *self._of_door(passed_s),
            *self._of_deliveries(passed_s),
            *self._of_fix(now),
            *(self._parked.findings() if self._parked else ()),
        ]
        self._door_was_open = False
        return findings

    def report(self, now: float) -> Report:
        """Return the findings, with the measurements and a summary."""
        findings = self.findings(now)
        has_fix = bool(self._point) and now - self._fix_at <= MAX_STEP_S
        measurements = self._motion.measurements() if has_fix else {}
        if has_fix and self._is_off_route:
            measurements['off_route_m'] = round(self._off_route_m)
        return Report(findings, measurements, self._summary(has_fix))

    @property
    def _follows_route(self) -> bool:
        return bool(self._route) and self._trip.loaded and not self._trip.detour

    @property
    def _is_off_route(self) -> bool:
        recent = self._off_s >= OFF_ROUTE_WARNING_S and self._on_s < BACK_ON_ROUTE_S
        return recent and self._follows_route

    @property
    def _off_route_m(self) -> float:
        return self._measured[1] if self._measured else 0.0

    def _is_near(self, places: Sequence[Point]) -> bool:
        point, radius_m = self._point, self._settings.stop_radius_m
        return bool(point and any(math.dist(point, place) <= radius_m for place in places))

    def _is_in_corridor(self, point: Point) -> bool:
        width_m, known = self._settings.corridor_m, self._measured
        if self._route and not (known and math.dist(point, known[0]) + known[1] <= width_m):
            self._measured = point, self._route.distance_m(point)
        return self._off_route_m <= width_m or self._is_near(self._places)

    def _track_corridor(self, point: Point, passed_s: float) -> None:
        if self._is_in_corridor(point):  # a short jump into it must not erase the time outside
            self._off_s, self._on_s = max(0.0, self._off_s - 2 * passed_s), self._on_s + passed_s
        else:
            most_s = self._settings.off_route_alarm_s + 2 * BACK_ON_ROUTE_S
            self._off_s, self._on_s = min(self._off_s + passed_s, most_s), 0.0

    def _track_halt(self, point: Point, passed_s: float) -> None:
        if self._halt_point and math.dist(point, self._halt_point) <= HALT_RADIUS_M:
            planned = self._trip.parked or self._trip.unloading or self._is_near(self._places)
            self._halt_s, self._moving_s = 0.0 if planned else self._halt_s + passed_s, 0.0
        elif self._halt_point and self._moving_s < JUMP_S:
            self._moving_s += passed_s
        else:
            self._halt_point, self._halt_s, self._moving_s = point, 0.0, 0.0

    def _of_corridor(self) -> Iterator[Finding]:
        if self._is_off_route:
            level = _level(self._off_s, self._settings.off_route_alarm_s)
            yield Finding(level, Cause.OFF_ROUTE, f'{self._off_route_m:.0f} m from the route')

    def _of_halt(self) -> Iterator[Finding]:
        if self._follows_route and self._halt_s >= self._settings.halt_warning_s:
            level = _level(self._halt_s, self._settings.halt_alarm_s)
            yield Finding(level, Cause.UNPLANNED_HALT, f'for {self._halt_s / 60:.0f} min')

    def _of_door(self, passed_s: float) -> Iterator[Finding]:
        is_open = self._door_open or self._door_was_open
        if is_open and self._trip.parked:
            yield Finding(Level.ALARM, Cause.DOOR_WHILE_PARKED)
        elif not (is_open and self._follows_route) or self._trip.unloading:
            self._door_s = 0.0
        elif self._is_near(self._places):
            self._door_s = -JUMP_S
        elif not self._point:  # the vehicle may have started in its depot, under a roof
            yield Finding(Level.WARNING, Cause.DOOR_AWAY_FROM_STOP, 'there is no fix yet')
        else:
            self._door_s += passed_s
            if self._door_s >= 0:
                level = _level(self._door_s, self._settings.door_alarm_s)
                yield Finding(level, Cause.DOOR_AWAY_FROM_STOP)

    def _of_deliveries(self, passed_s: float) -> Iterator[Finding]:
        for stop in sorted(self._delivery_s.keys() & self._stops.keys()):
            if self._trip.detour or not self._point or self._is_near([self._stops[stop]]):
                self._delivery_s[stop] = -math.inf if self._point else 0.0  # it may drive on
                continue
            self._delivery_s[stop] += passed_s
            if self._delivery_s[stop] >= 0:
                level = _level(self._delivery_s[stop], self._settings.delivery_alarm_s)
                detail = f'{math.dist(self._point, self._stops[stop]) / 1000:.1f} km from the stop'
                yield Finding(level, Cause.WRONG_DELIVERY_PLACE, detail, stop)

    def _of_fix(self, now: float) -> Iterator[Finding]:
        lost_s, last = now - self._fix_at, self._position
        if lost_s < min(self._settings.fix_lost_s, PARKED_FIX_LOST_S):
            return
        detail = 'there has been no fix since the start'
        if last:
            place = f'{last.latitude_deg:.5f}, {last.longitude_deg:.5f}'
            detail = f'the last position was {place}, {lost_s:.0f} s before'
        if lost_s >= self._settings.fix_lost_s:
            yield Finding(Level.FAULT, Cause.FIX_LOST, detail)
        if self._trip.parked and self._trip.parked_position:  # it was not parked under a roof
            yield Finding(Level.WARNING, Cause.FIX_LOST, detail)

    def _summary(self, has_fix: bool) -> str:
        if self._trip.parked:
            text = 'parked'
        elif self._trip.detour:
            text = 'on an approved detour'
        elif not self._route:
            text = 'no route is given'
        elif not self._trip.loaded:
            text = 'not watched while no package is in custody'
        elif not has_fix:
            return 'no fix'
        else:
            text = f'{self._off_route_m:.0f} m off the route' if self._is_off_route else 'on route'
        return text + ', no fix' * (not has_fix)


def _level(lasted_s: float, alarm_s: float) -> Level:
    return Level.ALARM if lasted_s >= alarm_s else Level.WARNING
