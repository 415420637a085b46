"""The geometry of the report's plots. The template turns it into SVG."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo

import numpy as np
from numpy.typing import NDArray

from rssi_records.report.signals import CloseUp, SignalSummary, TagPeriod, TimeAxis

WIDTH = 1000
OVERVIEW_HEIGHT = 70
CLOSE_UP_HEIGHT = 190

_TICK_STEPS_S = (5, 10, 30, 60, 120, 300, 600, 1800, 3600, 3 * 3600, 6 * 3600, 43_200, 86_400)
_TICK_SPACING = 95
_LINE_GAP_S = 3.0  # a line is not drawn across a longer silence

Numbers = NDArray[np.float64]


@dataclass
class Chart:
    """Positions are in SVG units, from the top left of the plotting area."""

    height: int
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    lines: dict[str, str]  # path data, by label
    band: str = ''
    spans: list[tuple[str, int, int]] = field(default_factory=list)  # style, x and width
    cuts: list[float] = field(default_factory=list)


class _Scale:
    """From dBm to y, over a range of whole tens."""

    def __init__(self, dbm: NDArray[np.floating], height: int) -> None:
        known = dbm[np.isfinite(dbm)].clip(-130, 20)
        self._top = 10 * math.floor(known.max(initial=-130) / 10) + 10
        self._bottom = min(10 * math.floor(known.min(initial=20) / 10), self._top - 20)
        self._height = height

    def __call__(self, dbm: NDArray[np.floating]) -> Numbers:
        share = (self._top - dbm.astype(float)) / (self._top - self._bottom)
        return share.clip(0, 1) * self._height

    @property
    def ticks(self) -> list[tuple[float, str]]:
        step = 10 * math.ceil((self._top - self._bottom) / 10 * 20 / self._height)
        dbm = np.arange(self._top, self._bottom - 1, -step, dtype=float)
        return [(round(y, 1), f'{value:.0f}') for y, value in zip(self(dbm), dbm, strict=True)]


def overview(
    signals: SignalSummary,
    periods: list[TagPeriod],
    spans: Iterable[tuple[str, float, float]],
    zone: tzinfo | None,
) -> Chart:
    """Plot one package over a whole shipment. A span is a style, and its start and end."""
    axis, (row, bins) = signals.axis, signals.cells_of(periods)
    per_second = WIDTH / max(axis.length_s, signals.bin_s)
    scale = _Scale(np.append(signals.low, signals.high), OVERVIEW_HEIGHT)  # the same for all
    x = np.minimum((bins + 0.5) * signals.bin_s * per_second, WIDTH)
    mean = scale(signals.total[row, bins] / signals.rounds[row, bins])
    low, high = scale(signals.low[row, bins]), scale(signals.high[row, bins])
    runs = _runs(bins * signals.bin_s, max(signals.bin_s, _LINE_GAP_S))
    band = (_path(np.r_[x[run], x[run][::-1]], np.r_[high[run], low[run][::-1]]) for run in runs)
    return Chart(
        OVERVIEW_HEIGHT,
        _time_ticks(axis, per_second, zone),
        scale.ticks,
        {periods[-1].tag: ''.join(_path(x[run], mean[run]) for run in runs)},
        ''.join(band),
        _merged(spans, axis, per_second),
        [round(interval.place_s * per_second, 1) for interval in axis.intervals[1:]],
    )


def close_up(rounds: CloseUp) -> Chart:
    """Plot each anchor around an alarm."""
    order = np.argsort(rounds.offsets_s)
    offset_s, rssi = np.array(rounds.offsets_s)[order], np.array(rounds.rssi)[order]
    first_s = 10 * math.floor(min(offset_s[0], -1) / 10)
    last_s = 10 * math.ceil(max(offset_s[-1], 1) / 10)
    per_second = WIDTH / (last_s - first_s)
    x = (offset_s - first_s) * per_second
    scale = _Scale(rssi, CLOSE_UP_HEIGHT)
    lines = {}
    for anchor, dbm in zip(rounds.anchors, rssi.T, strict=True):
        heard = np.flatnonzero(np.isfinite(dbm))
        runs = (heard[run] for run in _runs(offset_s[heard], _LINE_GAP_S))
        lines[anchor] = ''.join(_path(x[run], scale(dbm[run])) for run in runs)
    ticks = [
        (round((s - first_s) * per_second, 1), f'{s:+} s' if s else 'alarm')
        for s in range(first_s, last_s + 1, 10)
    ]
    marker = ('onset', round(-first_s * per_second) - 1, 2)
    return Chart(CLOSE_UP_HEIGHT, ticks, scale.ticks, lines, spans=[marker])


def measured(
    axis: TimeAxis,
    place_s: Numbers,
    lines: dict[str, Numbers],
    step_s: float,
    spans: Iterable[tuple[str, float, float]],
    zone: tzinfo | None,
) -> Chart:
    """Plot a sensor's values, which are about `step_s` apart and NaN where they are unknown."""
    values = np.concatenate(list(lines.values()))
    low, high = min(np.nanmin(values), 0), max(np.nanmax(values), 1)
    unit = 10 ** math.floor(math.log10((high - low) / 5))
    step = next(unit * n for n in (1, 2, 5, 10) if 5 * unit * n >= high - low)
    ticks = step * np.arange(math.floor(low / step), math.floor(high / step) + 2)
    per_unit = CLOSE_UP_HEIGHT / (ticks[-1] - ticks[0])
    per_second = WIDTH / max(axis.length_s, 1)
    paths = {}
    for label, line in lines.items():
        known = np.isfinite(line)
        x, y = place_s[known] * per_second, (ticks[-1] - line[known]) * per_unit
        runs = _runs(place_s[known], 2 * step_s + _LINE_GAP_S)
        paths[label] = ''.join(_path(x[run], y[run]) for run in runs)
    return Chart(
        CLOSE_UP_HEIGHT,
        _time_ticks(axis, per_second, zone),
        [(round((ticks[-1] - tick) * per_unit, 1), f'{tick:g}') for tick in ticks],
        paths,
        spans=_merged(spans, axis, per_second),
        cuts=[round(interval.place_s * per_second, 1) for interval in axis.intervals[1:]],
    )


def _runs(time_s: NDArray[np.floating], gap_s: float) -> Sequence[NDArray[np.intp]]:
    runs = np.split(np.arange(len(time_s)), np.flatnonzero(np.diff(time_s) > gap_s) + 1)
    return [run for run in runs if len(run)]


def _path(x: Numbers, y: Numbers) -> str:
    # "h0" gives a lone point a length, so that it is drawn.
    return 'M' + ' '.join(f'{a:.0f},{b:.1f}' for a, b in zip(x, y, strict=True)) + 'h0'


def _time_ticks(axis: TimeAxis, per_second: float, zone: tzinfo | None) -> list[tuple[float, str]]:
    least_s = _TICK_SPACING / per_second
    step_s = next((s for s in _TICK_STEPS_S if s >= least_s), math.ceil(least_s / 86_400) * 86_400)
    layout = '%H:%M:%S' if step_s < 60 else '%H:%M' if step_s < 3 * 3600 else '%d %b %H:%M'
    ticks: list[tuple[float, str]] = []
    for interval in axis.intervals:
        for time_s in range(
            math.ceil(interval.start_s / step_s) * step_s, int(interval.end_s), step_s
        ):
            x = round((interval.place_s + time_s - interval.start_s) * per_second, 1)
            if not ticks or x - ticks[-1][0] >= _TICK_SPACING - 1:
                ticks.append((x, datetime.fromtimestamp(time_s, zone).strftime(layout)))
    return ticks


def _merged(
    spans: Iterable[tuple[str, float, float]], axis: TimeAxis, per_second: float
) -> list[tuple[str, int, int]]:
    """Join spans that touch, and make the briefest wide enough to see."""
    covered: dict[str, NDArray[np.int8]] = {}
    for style, start_s, end_s in spans:
        start = min(int(axis.place(start_s) * per_second), WIDTH - 2)
        end = round(axis.place(end_s) * per_second)
        covered.setdefault(style, np.zeros(WIDTH, np.int8))[start : max(end, start + 2)] = 1
    return [
        (style, int(start), int(end - start))
        for style, columns in sorted(covered.items(), reverse=True)  # alarms last, so on top
        for start, end in np.flatnonzero(np.diff(columns, prepend=0, append=0)).reshape(-1, 2)
    ]
