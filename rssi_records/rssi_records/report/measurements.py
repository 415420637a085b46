"""The report's plots of what the dose and temperature sensors measured."""

import math
from datetime import tzinfo
from typing import Any

import numpy as np

from rssi_common.causes import Level
from rssi_common.events import Event, Kind
from rssi_records.bags.messages import MessageBlock
from rssi_records.bags.recording import Recording
from rssi_records.report import charts
from rssi_records.report.sections import Section
from rssi_records.report.signals import TimeAxis

MAX_POINTS = 2000
MAX_SPANS = 1000

# For each sensor: the plot's title, the label of each measurement, and the causes that it marks.
PLOTS = {
    'dose': (
        'Radiation, in counts a second',
        {'count_rate_cps': 'measured', 'expected_cps': 'expected'},
        ('dose_fell', 'dose_rose', 'dose_changed'),
    ),
    'temperature': ('Temperature, in °C', {'temperature_c': 'measured'}, ('too_hot', 'too_cold')),
}


class Series:
    """One sensor's measurements. The longer the shipment, the fewer of its reports are kept."""

    def __init__(self, sensor: str) -> None:
        self.title, self._labels, self._causes = PLOTS[sensor]
        self.points: list[list[float]] = []  # the time, then each measurement or NaN
        self._step_s = 0.5
        self._spans: list[tuple[str, float, float]] = []
        self._standing: dict[tuple[Level, str], float] = {}

    def is_due(self, time_s: float) -> bool:
        """Return whether a report of this time would be kept."""
        return not self.points or abs(time_s - self.points[-1][0]) >= self._step_s

    def add(self, time_s: float, values: dict[str, float]) -> None:
        if not any(math.isfinite(values.get(name, math.nan)) for name in self._labels):
            return
        self.points.append([time_s, *(values.get(name, math.nan) for name in self._labels)])
        if len(self.points) > MAX_POINTS:
            self.points, self._step_s = self.points[::2], 2 * max(self._step_s, 1)

    def add_event(self, event: Event) -> None:
        key = event.level, event.cause
        if event.cause in self._causes and event.kind == Kind.RAISED:
            self._standing.setdefault(key, event.stamp)
        elif event.kind == Kind.CLEARED and key in self._standing:
            span = event.level.name.lower(), self._standing.pop(key), event.stamp
            if len(self._spans) < MAX_SPANS:
                self._spans.append(span)

    def chart(self, zone: tzinfo | None) -> charts.Chart:
        time_s, *columns = np.array(self.points).T
        axis = TimeAxis()
        place_s = axis.extend(time_s)
        standing = [(key[0].name.lower(), s, math.inf) for key, s in self._standing.items()]
        lines = dict(zip(self._labels.values(), columns, strict=True))
        return charts.measured(axis, place_s, lines, self._step_s, self._spans + standing, zone)

    def as_json(self) -> dict[str, list[float | None]]:
        columns = zip(('stamp', *self._labels), zip(*self.points, strict=True), strict=True)
        return {
            name: [round(value, 2) if math.isfinite(value) else None for value in values]
            for name, values in columns
        }


class Measurements(Section):
    """The count rate and the temperature over a shipment."""

    key = 'measurements'

    def __init__(self) -> None:
        self.series = {sensor: Series(sensor) for sensor in PLOTS}

    def add_block(self, recording: Recording, block: MessageBlock) -> None:
        for message in block.on('sensor_reports'):
            time_s = message.log_ns / 1e9
            for sensor, series in self.series.items():
                # Decoding is slow, so first look for the sensor's name among the bytes.
                if series.is_due(time_s) and sensor.encode() in message.data:
                    for report in recording.decoded([message]):
                        if report.sensor == sensor:
                            series.add(time_s, {m.name: m.value for m in report.measurements})

    def add_event(self, event: Event) -> None:
        for series in self.series.values():
            series.add_event(event)

    def as_json(self) -> Any:
        return {name: each.as_json() for name, each in self.series.items() if each.points} or None
