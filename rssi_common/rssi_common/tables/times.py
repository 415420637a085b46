"""Columns of times: seconds as they are, and dates as seconds since the file's first."""

from itertools import product

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rssi_common.tables.cells import Column

MAX_SECONDS = 1e11  # Unix time fits; Unix time in milliseconds does not
SLOWEST_ROUND_S = 60
DAY_US = 86_400 * 10**6
_MIDNIGHT_US = 0.75 * DAY_US  # a clock without a date that jumps by more has passed midnight

_DAYS = (
    *('%Y-%m-%d', '%Y/%m/%d', '%Y.%m.%d', '%d.%m.%Y', '%d/%m/%Y', '%m/%d/%Y', '%d-%m-%Y'),
    *('%m-%d-%Y', '%d %B %Y', '%d-%B-%Y', '%B %d, %Y', '%B %d %Y'),
)
_CLOCKS = ('%H:%M:%S%.f', '%H:%M:%S%.f%#z', '%I:%M:%S%.f %p')
_FORMATS = [*map(' '.join, product(_DAYS, _CLOCKS)), '%a %b %d %H:%M:%S%.f %Y']
_EXAMPLE = 'write seconds, or 2024-01-31 14:05:09.2'
_NOT_A_TIME = f'is not a time like those above it; {_EXAMPLE}'
_BOTH_MARKS = 'is ambiguous: the column has points and commas; use no thousands separators'
_DAY_NUMBER = "is a spreadsheet's day number; format the column as yyyy-mm-dd hh:mm:ss.000"
_ROUNDED = 'has lost its last digits, as when a spreadsheet saves it; use the original file'


class TimeParser:
    """A reader of one column of times. Every block must keep to the first value's notation."""

    def __init__(self, per_second: int = 1, *, decimal_comma: bool = False) -> None:
        self._per_second = per_second  # 1000 for a column of milliseconds
        self._decimal_comma = decimal_comma  # whether 1,061 is surely no whole number
        self._first = self._decimal_mark = ''
        self._origins: dict[str, int] = {}  # the first time in µs, by each format that still fits
        self._latest_us = self._days = 0  # of a clock without a date

    def read(self, column: Column) -> NDArray[np.float64]:
        """Return seconds, with NaN where the cell is empty."""
        self._first = self._first or next(iter(column.values().drop_nulls()[:1]), '')
        if ':' in self._first:
            return self._dates(column)
        self._check_decimal_mark(column)
        seconds = column.numbers('s', _NOT_A_TIME) / self._per_second
        if (large := seconds > 1e8).any():
            short = column.cells.str.contains(r'^\s*\d([.,]\d{1,7})?[eE]').fill_null(False)
            rounded = large & short.to_numpy()
            column.refuse(rounded & (rounded.sum() > 1), _ROUNDED)  # one may be a round number
        column.refuse(abs(seconds) > MAX_SECONDS, 'is too large; times are in seconds')
        # Days since 1900 would pass for seconds, but for rounds that are microseconds apart.
        steps = np.diff(seconds[:100])
        if (steps > 0).any() and 36_526 < seconds[0] < 73_050:
            column.refuse((seconds > 0) & (np.median(steps[steps > 0]) < 2e-4), _DAY_NUMBER)
        return seconds

    def _check_decimal_mark(self, column: Column) -> None:
        """Refuse what may be a thousands separator, which would stretch or shrink time."""
        text = column.cells.str
        if not self._decimal_mark:
            marks = {mark: text.contains(mark, literal=True).fill_null(False) for mark in '.,'}
            firsts = {mark: rows.arg_max() or 0 for mark, rows in marks.items() if rows.any()}
            self._decimal_mark = min(firsts, key=firsts.__getitem__, default='')
            grouped = text.contains(r'^\s*[1-9]\d{0,2},\d{3}\s*$').fill_null(False)
            if not self._decimal_comma and (grouped == marks[',']).all():
                column.refuse(grouped, 'is ambiguous; write it with a decimal point or none')
        other_mark = ',' if self._decimal_mark == '.' else '.'
        column.refuse(text.contains(other_mark, literal=True), _BOTH_MARKS)

    def _dates(self, column: Column) -> NDArray[np.float64]:
        """Parse dates. Only differences matter, so 01/02/2024 is ambiguous once the day changes."""
        undated = self._first.partition(':')[0].isdigit()
        text = column.values()
        text = (
            ('2000-01-01 ' + text if undated else text)
            .str.replace(r'(\d)(?:t|,? +)(\d+:)', '${1} ${2}')
            .str.replace(r'(:\d+:\d+)(?:,(\d)|:(\d{3}))', '${1}.${2}${3}')
            .str.replace(r' ?(z|utc|gmt)$', '+00:00')
        )
        given = text.is_not_null()
        if not self._origins:
            origins = {form: _microseconds(text.drop_nulls()[:1], form)[0] for form in _FORMATS}
            self._origins = {form: us for form, us in origins.items() if us is not None}
            column.refuse(given & (not self._origins), f'is not a time; {_EXAMPLE}')
        parsed = {form: _microseconds(text, form) - us for form, us in self._origins.items()}
        best = min(parsed.values(), key=pl.Series.null_count)
        column.refuse(best.is_null() & given, _NOT_A_TIME)
        for form, other in parsed.items():
            if other.null_count() > best.null_count():
                del self._origins[form]
            else:
                column.refuse(other != best, f'is ambiguous: day or month first? Please {_EXAMPLE}')
        microseconds = best.to_numpy().astype(float)
        if undated and given.any():
            clock = microseconds[given.to_numpy()]
            steps = np.diff(clock, prepend=self._latest_us)
            days = self._days - np.cumsum(np.sign(steps) * (abs(steps) > _MIDNIGHT_US))
            self._latest_us, self._days = clock[-1], days[-1]
            microseconds[given.to_numpy()] += days * DAY_US
        return microseconds / 1e6


def _microseconds(text: pl.Series, form: str) -> pl.Series:
    return text.str.to_datetime(form, time_unit='us', strict=False, cache=False).dt.epoch('us')


def implausible_steps(steps_s: NDArray[np.float64]) -> str:
    """Return what is wrong with these times between rounds; '' if they could be a tag's."""
    if np.mean(steps_s == 0) > 0.95:
        return 'the times do not advance from round to round; they may have been rounded'
    if np.mean(steps_s > SLOWEST_ROUND_S) > 0.5:
        return (
            f'the rounds are {np.median(steps_s):,.0f} s apart; if the times are milliseconds, '
            'name their column time_ms and import the file'
        )
    return ''


class TimeOrder:
    """A check that each point's times rise at a plausible pace, across blocks."""

    ENOUGH_STEPS = 20  # to judge the pace by

    def __init__(self) -> None:
        self._latest = np.empty(0)

    def check(self, column: Column, point: NDArray[np.int32], time_s: NDArray[np.float64]) -> None:
        """Refuse a row without a time, or one that is earlier than its point's last."""
        column.refuse(np.isnan(time_s), 'needs a time')
        known = len(self._latest)
        self._latest = np.append(self._latest, np.full(max(point.max() + 1 - known, 0), np.nan))
        order = np.argsort(point, kind='stable')
        points, times = point[order], time_s[order]
        starts = np.diff(points, prepend=-1) != 0
        steps = np.empty(len(order))
        steps[order] = times - np.where(starts, self._latest[points], np.roll(times, 1))
        cause = 'is earlier than the row before it of the same point'
        column.refuse(steps < 0, f'{cause}; sort by time, or add the date if the day changes')
        ends = np.roll(starts, -1)
        self._latest[points[ends]] = times[ends]
        given = ~np.isnan(steps)
        if not known and given.sum() >= self.ENOUGH_STEPS:
            problem = implausible_steps(steps[given])
            column.refuse(given & bool(problem), f'is not plausible: {problem}')
