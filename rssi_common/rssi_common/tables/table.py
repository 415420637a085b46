"""Stream a delimited text file as blocks of rows that know their line numbers."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rssi_common.tables.layout import Header, Layout, column_key, find_layout
from rssi_common.tables.regular import RegularRows
from rssi_common.tables.text import TextFile, open_text

BLOCK_CHARACTERS = 4_000_000
SAMPLE_ROWS = 2000
SHOWN_CHARACTERS = 40
_UNITS_ROW = re.compile(rb'(?:[^\w\n]*\b(?:dbm|s|ms)\b)+[^\w\n]*(?=\n)', re.IGNORECASE)


@dataclass(frozen=True)
class Block:
    """Some rows of a table. Empty cells are null."""

    table: 'Table'
    cells: dict[int, pl.Series]  # by column
    lines: NDArray[np.int64]

    def refuse(self, column: int, bad: NDArray[np.bool_] | pl.Series, cause: str) -> None:
        """Raise an error about the first bad row, if there is one."""
        if not bad.any():
            return
        row = int(np.argmax(bad.fill_null(False) if isinstance(bad, pl.Series) else bad))
        cell = self.cells[column][row]
        text = '' if cell is None else str(cell).strip()
        shown = repr(text[:SHOWN_CHARACTERS]) if text else 'an empty cell'
        name = self.table.names[column]
        raise self.table.file.error(int(self.lines[row]), f'{shown} in column {name!r} {cause}')


class Table:
    """An open table, positioned after its header."""

    def __init__(self, file: TextFile, layout: Layout) -> None:
        self.file = file
        self.separator, self.names, self.header_line = layout.separator, layout.names, layout.line
        self.keys = [column_key(name) for name in self.names]
        self._header = layout.cells
        self._data = file.block(BLOCK_CHARACTERS)
        if units := _UNITS_ROW.match(self._data):
            self._data = self._data[units.end() :]
        self.sample = self._first_rows()  # of every column, as text

    def find(self, key: str) -> int | None:
        """Return the column with this key, if there is one."""
        found = [index for index, other in enumerate(self.keys) if other == key]
        if len(found) > 1:
            first, second = found[:2]
            raise self.file.error(
                self.header_line,
                f'columns {first + 1} ({self.names[first]!r}) and {second + 1} '
                f'({self.names[second]!r}) are duplicates; rename or remove one',
            )
        return found[0] if found else None

    def need(self, name: str, purpose: str) -> int:
        """Return the column with this name."""
        column = self.find(column_key(name))
        if column is None:
            present = ', '.join(repr(name) for name in self.names if name)
            raise self.file.error(
                self.header_line, f'the column {name!r} ({purpose}) is missing; found {present}'
            )
        return column

    def blocks(self, text: Collection[int], numbers: Collection[int]) -> Iterator[Block]:
        """Yield these columns. Those in `numbers` come as text too, unless they are plain."""
        regular = RegularRows(self.separator, self._header, self.sample, numbers)
        columns, first, found = [*text, *numbers], self.header_line + 1, False
        while self._data:
            count = self.file.lines_read + 1 - first
            if quick := regular.parse(self._data, count):
                frame, lines = quick
                block = Block(self, {c: frame.to_series(c) for c in columns}, first + lines)
            else:
                block = self._irregular(columns, first, count)
            if len(block.lines):
                found = True
                yield block
            first = self.file.lines_read + 1
            self._data = self.file.block(BLOCK_CHARACTERS)
        if not found:
            raise self.file.error(self.header_line, 'there are no rows below the header')

    def _lines(self) -> Iterator[str]:
        return map(bytes.decode, io.BytesIO(self._data))

    def _first_rows(self) -> list[pl.Series]:
        reader = csv.reader(self._lines(), delimiter=self.separator, skipinitialspace=True)
        rows = []
        with suppress(csv.Error):  # `blocks` reports it, with its line
            for row in islice(reader, SAMPLE_ROWS):
                if not self._is_filler(row):
                    rows.append(row + [''] * (len(self.names) - len(row)))
        return [_text_column(rows, column) for column in range(len(self.names))]

    def _is_filler(self, row: list[str]) -> bool:
        """Whether this is an empty row, a comment, or the header again as in joined files."""
        if not ''.join(row).strip() or (row[0].startswith('#') and not any(row[1:])):
            return True
        return row[1:] == self._header[1:] and row[0].endswith(self._header[0])

    def _irregular(self, columns: Collection[int], first: int, count: int) -> Block:
        """Parse row by row. A quoted cell may run on past the end of the block."""
        source = chain(self._lines(), self.file.lines())
        reader = csv.reader(source, delimiter=self.separator, skipinitialspace=True)
        named = max(index for index, name in enumerate(self.names) if name) + 1
        rows, lines = [], []
        while reader.line_num < count:
            line = first + reader.line_num
            try:
                row = next(reader)
            except csv.Error as error:
                raise self.file.error(line, f'a quote is not closed ({error})') from error
            if self._is_filler(row):
                continue
            if any('\n' in cell and cell.count(self.separator) >= named - 1 for cell in row):
                raise self.file.error(line, 'a quote is not closed, and swallows the next rows')
            if len(row) < named or ''.join(row[len(self.names) :]).strip():
                shown = self.separator.join(row)[: 2 * SHOWN_CHARACTERS]
                raise self.file.error(
                    line, f'{shown!r} has {len(row)} cells, but the header has {named}'
                )
            rows.append(row)
            lines.append(line)
        cells = {column: _text_column(rows, column) for column in columns}
        return Block(self, cells, np.array(lines, np.int64))


def _text_column(rows: list[list[str]], column: int) -> pl.Series:
    cells = pl.Series([row[column] for row in rows], dtype=pl.String)
    return cells.str.strip_chars().replace('', None)


@contextmanager
def open_table(path: str | Path, header: Header) -> Iterator[Table]:
    """Open a table for one pass, so that a pipe will do as well as a file."""
    with open_text(path) as file:
        yield Table(file, find_layout(file, header))
