"""A delimited text file, streamed as blocks of rows that know their line numbers."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from rssi_common.errors import UserError
from rssi_common.tables.cells import Column
from rssi_common.tables.layout import MAX_TITLE_LINES, Header, TableLayout, column_key, find_layout
from rssi_common.tables.text import MAX_LINE_CHARACTERS, TextFile, line_error, open_text

BLOCK_CHARACTERS = 4_000_000
MAX_COLUMNS = 1000
_MAX_SURPLUS_CELLS = 32  # empty ones, beyond the header's
_UNITS_ROW = re.compile(r'(?:\W*\b(?:dbm|s|ms)\b)*\W*', re.IGNORECASE)
_NEGATIVE = re.compile(r'\W*-\d+([.,]\d+)?\W*')
_QUOTED = '[^"]*(?:""[^"]*)*"'  # what follows a cell's opening quote


class Table:
    """An open table. Empty rows, comments and repeats of the header are left out of its rows."""

    def __init__(self, file: TextFile, layout: TableLayout) -> None:
        self._file, self._layout = file, layout
        self.path, self.separator, self.names = file.path, layout.separator, layout.names
        self.keys = [column_key(name) for name in self.names]
        self.title = file.peek(layout.line)  # the lines down to the header
        if len(self.names) > MAX_COLUMNS:
            raise self.error(f'there are more than {MAX_COLUMNS} columns')
        for number, line in enumerate(self.title, start=1):
            cells = list(filter(None, line.split(self.separator)))
            if len(cells) > len(self.names) / 2 + 0.5 and any(map(_NEGATIVE.fullmatch, cells)):
                cause = f'{line[:80]!r} looks like a row, but the table begins below it'
                raise line_error(self.path, number, f'{cause}; correct, move or remove this line')
        file.skip(layout.line)
        for line in file.peek(1):
            if _UNITS_ROW.fullmatch(line) and line.count('"') % 2 == 0:
                file.skip(1)
        self._blocks = self._read()

    def error(self, cause: str) -> UserError:
        """Return the error to raise about the header."""
        return line_error(self.path, max(self._layout.line, 1), cause)

    def find(self, *keys: str) -> int | None:
        """Return the column with the first of these keys that the table has, if it has any."""
        key = next((key for key in keys if key in self.keys), None)
        found = [index for index, other in enumerate(self.keys) if other == key]
        if len(found) > 1:
            both = ' and '.join(f'{index + 1} ({self.names[index]!r})' for index in found[:2])
            raise self.error(f'columns {both} are duplicates; rename or remove one')
        return found[0] if found else None

    def need(self, name: str, purpose: str) -> int:
        """Return the column with this name."""
        if (column := self.find(column_key(name))) is None:
            present = ', '.join(repr(name) for name in self.names if name)
            raise self.error(f'the column {name!r} ({purpose}) is missing; found {present}')
        return column

    @cached_property
    def _first_block(self) -> list[Column]:
        return next(self._blocks, [])

    def blocks(self, *, may_be_empty: bool = False) -> Iterator[list[Column]]:
        """Yield the columns of each block of rows. Only the first block can be read twice."""
        if self._first_block:
            yield self._first_block
            yield from self._blocks
        elif not may_be_empty:
            raise self.error('there are no rows below the header')

    def _read(self) -> Iterator[list[Column]]:
        while True:
            first_line, text = self._file.lines_read + 1, self._file.read(BLOCK_CHARACTERS)
            if not text:
                return
            limit = len(text) + MAX_LINE_CHARACTERS  # a quoted cell may go on in the next lines
            while '"' in text and text.count('"') % 2 and len(text) < limit:
                if not (more := self._file.read(1)):
                    break
                text += more
            block = self._parse(self._standardise(text, first_line).encode(), first_line)
            if len(block[0].lines):
                yield block

    def _standardise(self, text: str, first_line: int) -> str:
        """Return RFC 4180, which polars needs: no padding around quotes, and no bare quote."""
        if self.separator == ' ':
            text = re.sub(r'(?m)^ +| +$| (?= )', '', text)
        ends = re.escape(self.separator) + '\n'
        if '"' not in text or '"' not in re.sub(f'"(?<![^{ends}]"){_QUOTED}(?=[{ends}])', '', text):
            return text

        def quote(cell: re.Match[str]) -> str:
            if not cell[1] and cell[0].lstrip().startswith('"') and cell[0].count('"') % 2:
                line = first_line + text.count('\n', 0, cell.start())
                raise line_error(self.path, line, 'a quote is not closed')
            return cell[1] or '"{}"'.format(cell[0].replace('"', '""'))

        padded, bare = f' *("{_QUOTED}) *(?=[{ends}])', f'[^"{ends}]*"[^{ends}]*'
        return re.sub(f'(?<![^{ends}])(?:{padded}|{bare})', quote, text)

    def _parse(self, data: bytes, first_line: int) -> list[Column]:
        """Split rows into cells. polars pads short rows and gives no lines, so we count both."""
        others = bytes(set(range(256)) - set(f'{self.separator}"\n'.encode()))
        marks = np.frombuffer(data.translate(None, others), np.uint8)
        newlines = ends = np.flatnonzero(marks == ord('\n'))
        last = np.arange(len(newlines))  # the last line of each row
        if b'"' in data:
            quotes = marks == ord('"')
            quoted = np.logical_xor.accumulate(quotes) | quotes
            last, ends = last[~quoted[newlines]], np.flatnonzero(marks[~quoted] == ord('\n'))
        first, counts = np.append(0, last[:-1] + 1), np.diff(ends, prepend=-1)
        lines = first_line + first
        width, named = len(self.names), max(i for i, name in enumerate(self.names) if name) + 1

        def refuse(bad: np.ndarray) -> None:
            for row in np.flatnonzero(bad):
                shown = data.split(b'\n')[first[row]].decode()[:80]
                cause = f'{shown!r} has {counts[row]} cells, but the header has {named}'
                raise line_error(self.path, lines[row], cause)

        for row in np.flatnonzero(last > first):  # two stray quotes would join whole rows
            joined = marks[newlines[first[row] - 1] if row else 0 : newlines[last[row]]]
            if np.sum(joined == ord(self.separator)) == (last[row] - first[row] + 1) * (width - 1):
                raise line_error(self.path, lines[row], 'a quote is not closed on this line')
        refuse(counts > width + _MAX_SURPLUS_CELLS)
        header = self.separator.join(map(str, range(max(width, counts.max())))) + '\n'
        frame = pl.read_csv(header.encode() + data, separator=self.separator, infer_schema=False)
        kept = ~self._is_filler(frame)
        bad = (counts < named) & (not self._layout.free_form)
        for surplus in frame.get_columns()[width:]:
            bad |= (surplus.str.strip_chars() != '').fill_null(False).to_numpy()
        refuse(bad & kept)
        columns = zip(self.names, frame if kept.all() else frame.filter(kept), strict=False)
        lines = lines[kept]
        return [Column(self.path, name, cells, lines) for name, cells in columns]

    def _is_filler(self, frame: pl.DataFrame) -> np.ndarray:
        """Return which rows are empty, a comment, or the header again as in joined files."""
        filler = np.ones(len(frame), bool)
        for cells, heading in zip(frame, self._layout.cells, strict=False):
            text = (cells if filler.all() else cells.filter(filler)).str.strip_chars()
            empty = (text == '') | (text == heading.strip())
            comment = text.str.starts_with('#') & (cells.name == '0' and not self._layout.free_form)
            filler[filler] = (empty | comment).fill_null(True).to_numpy()
            if not filler.any():
                break
        return filler


@contextmanager
def open_table(path: str | Path, header: Header) -> Iterator[Table]:
    """Open a table for one pass, so that a pipe will do as well as a file."""
    with open_text(path) as file:
        yield table_in(file, header)


def table_in(file: TextFile, header: Header) -> Table:
    """Return the table that begins with such a header."""
    if (layout := find_layout(file.peek(MAX_TITLE_LINES + 1), header)) is None:
        raise line_error(file.path, 1, f'found no header row with {header.description}')
    return Table(file, layout)
