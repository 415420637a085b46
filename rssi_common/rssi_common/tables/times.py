"""Read a column of times: seconds as they are, and dates as seconds since the file's first."""

from itertools import product

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rssi_common.tables.cells import tidy
from rssi_common.tables.table import Block

MAX_SECONDS = 1e11  # Unix time fits; Unix time in milliseconds does not

_DAYS = (
    *('%Y-%m-%d', '%Y/%m/%d', '%Y.%m.%d', '%d.%m.%Y', '%d/%m/%Y', '%m/%d/%Y', '%d-%m-%Y'),
    *('%m-%d-%Y', '%d %B %Y', '%d-%B-%Y', '%B %d, %Y', '%B %d %Y'),
)
_CLOCKS = ('%H:%M:%S%.f', '%H:%M:%S%.f%#z', '%I:%M:%S%.f %p')
_FORMATS = [f'{day} {clock}' for day, clock in product(_DAYS, _CLOCKS)]
_ANY_DAY = '2000-01-01 '
_BOTH_MARKS = 'is ambiguous: the column has points and commas; use no thousands separators'
_DAY_NUMBER = "is a spreadsheet's day number; format the column as yyyy-mm-dd hh:mm:ss.000"
_NOT_A_TIME = 'is not a time like those above it; write seconds, or 2024-01-31 14:05:09.2'


class Times:
    """Keeps to the notation of the column's first value, across blocks."""

    def __init__(self, per_second: int = 1) -> None:
        self._per_second = per_second  # 1000 for a column of milliseconds
        self._dated: bool | None = None
        self._decimal_mark: str | None = None
        self._origins: dict[str, int] = {}  # the first time in µs, by each format that still fits

    def read(self, block: Block, column: int) -> NDArray[np.float64]:
        """Return seconds, with NaN where the cell is empty."""
        cells = block.cells[column]
        if cells.dtype == pl.String:
            seconds = self._spelt(block, column, tidy(cells))
        else:
            seconds = cells.cast(pl.Float64).to_numpy()
            self._keep_notation(block, column, seconds)
        seconds = seconds / self._per_second
        block.refuse(column, abs(seconds) > MAX_SECONDS, 'is too large; times are in seconds')
        if _like_day_numbers(seconds[:100]):
            block.refuse(column, seconds > 0, _DAY_NUMBER)
        return seconds

    def _keep_notation(self, block: Block, column: int, seconds: NDArray[np.float64]) -> None:
        """Hold a block of plain numbers to what the other blocks are held to."""
        if self._dated:
            block.refuse(column, ~np.isnan(seconds), _NOT_A_TIME)
        fractional = seconds > np.floor(seconds)
        if self._decimal_mark == ',':
            block.refuse(column, fractional, _BOTH_MARKS)
        elif self._decimal_mark is None and fractional.any():
            self._decimal_mark = '.'
        if self._dated is None and not np.isnan(seconds).all():
            self._dated = False

    def _spelt(self, block: Block, column: int, text: pl.Series) -> NDArray[np.float64]:
        given = text.drop_nulls()
        if given.is_empty():
            return np.full(len(text), np.nan)
        if self._dated is None:
            self._dated = ':' in given[0]
        if self._dated:
            return self._dates(block, column, text)
        self._check_decimal_mark(block, column, text)
        spelt = {',': '.', '\N{MINUS SIGN}': '-'}
        seconds = text.str.replace_many(spelt).str.strip_chars_end(' s')
        seconds = seconds.cast(pl.Float64, strict=False)
        block.refuse(column, seconds.is_null() & text.is_not_null(), _NOT_A_TIME)
        return seconds.to_numpy()

    def _check_decimal_mark(self, block: Block, column: int, text: pl.Series) -> None:
        """Refuse what may be a thousands separator, which would stretch or shrink time."""
        marks = {mark: text.str.contains(mark, literal=True).fill_null(False) for mark in '.,'}
        if self._decimal_mark is None:
            firsts = {mark: rows.arg_max() or 0 for mark, rows in marks.items() if rows.any()}
            if not firsts:
                return
            self._decimal_mark = min(firsts, key=firsts.__getitem__)
            grouped = text.str.contains(r'^[1-9]\d{0,2},\d{3}$').fill_null(False)
            if block.table.separator != ';' and (grouped == marks[',']).all():
                block.refuse(column, grouped, 'is ambiguous; write it with a decimal point or none')
        block.refuse(column, marks[',' if self._decimal_mark == '.' else '.'], _BOTH_MARKS)

    def _dates(self, block: Block, column: int, text: pl.Series) -> NDArray[np.float64]:
        """Only differences matter, so 01/02/2024 is ambiguous only once the day changes."""
        text = (
            text.str.replace(r'^(\d+:)', _ANY_DAY + '${1}')
            .str.replace(r'(\d)(?:t|,? +)(\d+:)', '${1} ${2}')
            .str.replace(r'(:\d\d),(\d)', '${1}.${2}')
            .str.replace(r' ?(z|utc|gmt)$', '+00:00')
        )
        given = text.is_not_null()
        if not self._origins:
            first = text.drop_nulls().head(1)
            origins = {form: _microseconds(first, form)[0] for form in _FORMATS}
            self._origins = {form: us for form, us in origins.items() if us is not None}
            if not self._origins:
                block.refuse(
                    column, given, 'is not a time; write seconds, or 2024-01-31 14:05:09.2'
                )
        readings = {form: _microseconds(text, form) - us for form, us in self._origins.items()}
        best = min(readings.values(), key=pl.Series.null_count)
        block.refuse(column, best.is_null() & given, _NOT_A_TIME)
        for form, other in readings.items():
            if other.null_count() > best.null_count():
                del self._origins[form]
            else:
                block.refuse(
                    column,
                    (other != best).fill_null(False),
                    'is ambiguous: day or month first? Write dates as 2024-01-31 14:05:09.2',
                )
        return best.to_numpy() / 1e6


def _like_day_numbers(values: NDArray[np.float64]) -> bool:
    """Days since 1900 would pass for seconds, but for rounds that are microseconds apart."""
    steps = np.diff(values)
    steps = steps[steps > 0]
    return len(steps) > 0 and 36_526 < values[0] < 73_050 and bool(np.median(steps) < 2e-4)


def _microseconds(text: pl.Series, form: str) -> pl.Series:
    return text.str.to_datetime(form, time_unit='us', strict=False, cache=False).dt.epoch('us')


class TimeOrder:
    """Checks that time does not fall within a point, across blocks."""

    def __init__(self) -> None:
        self._latest = np.empty(0)

    def check(
        self, block: Block, column: int, point: NDArray[np.int32], time_s: NDArray[np.float64]
    ) -> None:
        """Refuse a row without a time, or one that is earlier than its point's last."""
        block.refuse(column, np.isnan(time_s), 'needs a time')
        new = max(int(point.max()) + 1 - len(self._latest), 0)
        self._latest = np.append(self._latest, np.full(new, -np.inf))
        order = np.argsort(point, kind='stable')
        points, times = point[order], time_s[order]
        starts = np.diff(points, prepend=-1) != 0
        before = np.roll(times, 1)
        before[starts] = self._latest[points[starts]]
        falls = np.empty(len(order), bool)
        falls[order] = times < before
        block.refuse(
            column, falls, 'is earlier than the row before it of the same point; sort by time'
        )
        ends = np.roll(starts, -1)
        self._latest[points[ends]] = times[ends]
