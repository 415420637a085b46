"""The quick way through a table: blocks in which every line is a full row or empty go to polars."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress

import numpy as np
import polars as pl
from numpy.typing import NDArray


class RegularRows:
    """Gives up on anything that polars would read differently from Python's `csv`."""

    def __init__(
        self,
        separator: str,
        header: Sequence[str],
        sample: Sequence[pl.Series],
        numbers: Collection[int],
    ) -> None:
        self._separator, self._header = separator, header
        self._bare_row = (separator * (len(header) - 1) + '\n').encode()
        self._content = bytes(set(range(256)) - set(self._bare_row))
        self._texts: dict[str, type[pl.DataType]] = {str(i): pl.String for i in range(len(header))}
        self._typed = self._texts | {str(column): _narrowest(sample[column]) for column in numbers}
        ends = re.escape(separator.encode()) + b'\n'
        self._quoted_cell = re.compile(b'"(?<![^%b]")[^"\n]*"(?=[%b])' % (ends, ends))

    def parse(self, data: bytes, lines: int) -> tuple[pl.DataFrame, NDArray[np.intp]] | None:
        """Return the rows of this many lines, and the line of each, counted from 0."""
        if (frame := self._row_per_line(data, lines)) is not None:
            return frame, np.arange(lines)
        codes = np.frombuffer(data, np.uint8)
        ends = np.flatnonzero(codes == ord('\n'))
        empty = np.diff(ends, prepend=-1) == 1
        if empty.any() and not empty.all():
            filled = np.flatnonzero(~empty)
            frame = self._row_per_line(np.delete(codes, ends[empty]).tobytes(), len(filled))
            return None if frame is None else (frame, filled)
        return None

    def _row_per_line(self, data: bytes, lines: int) -> pl.DataFrame | None:
        quote = '"' if b'"' in data else None
        bare = self._quoted_cell.sub(b'', data) if quote else data
        # polars would pad a short row unnoticed.
        if b'"' in bare or bare.translate(None, self._content) != self._bare_row * lines:
            return None
        for schema in (self._typed, self._texts):
            with suppress(pl.exceptions.PolarsError):
                frame = pl.read_csv(
                    data,
                    has_header=False,
                    separator=self._separator,
                    schema=schema,
                    quote_char=quote,
                )
                return None if frame.height != lines or self._has_filler(frame) else frame
        return None

    def _has_filler(self, frame: pl.DataFrame) -> bool:
        """Whether a row may be empty, a comment or the header again."""
        if any(cells.dtype != pl.String and not cells.has_nulls() for cells in frame):
            return False
        if all(kind == pl.String for kind in frame.dtypes) and self._header[1] in frame['1']:
            return True
        # Columns of numbers are the quickest to check, and leave few rows for the rest.
        for name in sorted(frame.columns[1:], key=lambda name: frame[name].dtype == pl.String):
            cells = frame[name]
            empty = cells.str.strip_chars() == '' if cells.dtype == pl.String else cells.is_null()
            frame = frame.filter(empty.fill_null(True))
            if frame.is_empty():
                return False
        return True


def _narrowest(cells: pl.Series) -> type[pl.DataType]:
    """Whole numbers are the quickest to parse."""
    for kind in (pl.Int32, pl.Float64):
        if cells.cast(kind, strict=False).null_count() == cells.null_count():
            return kind
    return pl.String
