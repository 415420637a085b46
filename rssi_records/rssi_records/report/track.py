"""The report's drawing of where the vehicle went, beside its planned route."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rssi_common.causes import Level, in_words
from rssi_common.events import Event, Kind, Position
from rssi_common.from_messages import position_from_fix
from rssi_common.shipment import Shipment
from rssi_common.versioned import MALFORMED
from rssi_records.bags.messages import MessageBlock
from rssi_records.bags.recording import Recording
from rssi_records.report.sections import Section

MAX_POINTS = 2000
MAX_ALARMS = 100
WIDTH, HEIGHT = 1000, 420
_MIN_SPAN_KM = 1.0
_KM_PER_DEGREE = 111.195


@dataclass(frozen=True)
class TrackDrawing:
    """SVG path data and marks, in SVG units. North is up."""

    route: str
    track: str
    marks: list[tuple[str, str, float, float]]  # style, label, x and y
    scale_km: float
    scale_width: float


class TrackSection(Section):
    """The recorded fixes, thinned as they grow. Without a bag, the events' positions serve."""

    key = 'track'

    def __init__(self) -> None:
        self._points: list[tuple[float, Position]] = []
        self._step_s = 1.0
        self._from_bags = False
        self._plan = Shipment()
        self._alarms: list[tuple[str, Position]] = []

    def add_block(self, recording: Recording, block: MessageBlock) -> None:
        for message in block.on('fix'):
            stamp = message.log_ns * 1e-9
            if self._is_due(stamp) and message.channel.type == 'sensor_msgs/msg/NavSatFix':
                for position in filter(None, map(position_from_fix, recording.decoded([message]))):
                    self._from_bags = True
                    self._add(stamp, position)

    def add_event(self, event: Event) -> None:
        if event.kind in (Kind.SHIPMENT_STARTED, Kind.SHIPMENT_UPDATED):
            with suppress(*MALFORMED):
                self._plan = Shipment.from_dict(event.data)
        if not event.position:
            return
        if not self._from_bags and self._is_due(event.stamp):
            self._add(event.stamp, event.position)
        is_alarm = event.kind == Kind.RAISED and event.level is Level.ALARM
        if is_alarm and len(self._alarms) < MAX_ALARMS:
            self._alarms.append((in_words(event.cause, event.subject), event.position))

    def as_json(self) -> Any:
        points = [{'stamp': stamp, **vars(position)} for stamp, position in self._points]
        return (
            {'source': 'bags' if self._from_bags else 'events', 'points': points}
            if points
            else None
        )

    def drawing(self) -> TrackDrawing:
        """Return the geometry of the drawing. There must be a point."""
        track = [position for _, position in self._points]
        marks = [('stop', s.name, s.position) for s in self._plan.stops if s.position]
        marks += [('end', 'First position', track[0]), ('end', 'Last position', track[-1])]
        marks += [('onset', text, position) for text, position in self._alarms]
        groups = self._route(), track, [position for _, _, position in marks]
        lines = [_kilometres(group, track[0]) for group in groups]
        every = np.concatenate(lines)
        low, high = every.min(axis=0), every.max(axis=0)
        size = np.array([WIDTH, HEIGHT])
        per_km = float((size / np.maximum(high - low, _MIN_SPAN_KM)).min())
        route, driven, marked = (
            ((line - (low + high) / 2) * per_km + size / 2).round(1).tolist() for line in lines
        )
        scale_km = 10.0 ** math.floor(math.log10(WIDTH / 3 / per_km))
        placed = [
            (style, label, x, y) for (style, label, _), (x, y) in zip(marks, marked, strict=True)
        ]
        return TrackDrawing(_path(route), _path(driven), placed, scale_km, round(scale_km * per_km))

    def _route(self) -> list[Position]:
        with suppress(ImportError, IndexError, OverflowError):  # the track is drawn without it
            import polyline

            line = polyline.decode(self._plan.route)
            return [Position(*row) for row in line[:: len(line) // MAX_POINTS + 1] + line[-1:]]
        return []

    def _is_due(self, stamp: float) -> bool:
        return not self._points or abs(stamp - self._points[-1][0]) >= self._step_s

    def _add(self, stamp: float, position: Position) -> None:
        self._points.append((stamp, position))
        if len(self._points) > MAX_POINTS:
            self._points, self._step_s = self._points[::2], 2 * self._step_s


def _kilometres(positions: list[Position], origin: Position) -> NDArray[np.float64]:
    """Return the distances east and south of the origin, also across the date line."""
    rows = np.array([(p.longitude_deg, p.latitude_deg) for p in positions]).reshape(-1, 2)
    degrees = (rows - (origin.longitude_deg, origin.latitude_deg) + 180) % 360 - 180
    return degrees * (math.cos(math.radians(origin.latitude_deg)), -1) * _KM_PER_DEGREE


def _path(points: list[list[float]]) -> str:
    return 'M' + ' '.join(f'{x:g},{y:g}' for x, y in points) if points else ''
