"""Stream a delimited text file as blocks of rows that know their line numbers."""

import csv
import io
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rssi_common.tables.layout import Header, column_key, find_layout
from rssi_common.tables.text import TextFile, open_text

BLOCK_CHARACTERS = 4_000_000
SAMPLE_ROWS = 5000
SHOWN_CHARACTERS = 40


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
        row = int(np.argmax(np.asarray(bad)))
        cell = self.cells[column][row]
        text = f'{cell:g}' if isinstance(cell, float) else (cell or '').strip()
        shown = repr(text[:SHOWN_CHARACTERS]) if text else 'an empty cell'
        name = self.table.names[column]
        raise self.table.file.error(int(self.lines[row]), f'{shown} in column {name!r} {cause}')


class Table:
    """An open table, positioned after its header."""

    def __init__(self, file: TextFile, header: Header) -> None:
        self.file = file
        layout = find_layout(file.path, file.lines(), header)
        self.separator, self.names, self.header_line = layout.separator, layout.names, layout.line
        self.keys = [column_key(name) for name in self.names]
        self._next_line = layout.line + 1
        self._text = file.block(BLOCK_CHARACTERS)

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

    def sample(self) -> list[pl.Series]:
        """Return the first rows of every column as text, without consuming them."""
        rows = csv.reader(io.StringIO(self._text), delimiter=self.separator, skipinitialspace=True)
        whole = []
        with suppress(csv.Error):  # `blocks` reports it, with its line
            for row, _ in zip(rows, range(SAMPLE_ROWS), strict=False):
                whole.append(row + [''] * (len(self.names) - len(row)))
        return [_text_column(whole, column) for column in range(len(self.names))]

    def blocks(self, text: Collection[int], numbers: Collection[int]) -> Iterator[Block]:
        """Yield these columns. Those in `numbers` come as floats where that is quick."""
        found = False
        while self._text:
            block = self._regular(text, numbers) or self._irregular([*text, *numbers])
            if len(block.lines):
                found = True
                yield block
            self._text = self.file.block(BLOCK_CHARACTERS)
        if not found:
            raise self.file.error(self.header_line, 'there are no rows below the header')

    def _regular(self, text: Collection[int], numbers: Collection[int]) -> Block | None:
        """Parse with polars if each line is one full row: it would pad a short one unnoticed."""
        data = self._text.encode()
        row = (self.separator * (len(self.names) - 1) + '\n').encode()
        content = bytes(set(range(256)) - set(row + b'"'))
        skeleton = data.translate(None, content).replace(b'""', b'')
        count = len(skeleton) // len(row)
        if skeleton != row * count:
            return None
        for floats in (numbers, ()):
            schema = {
                str(i): pl.Float32 if i in floats else pl.String for i in range(len(self.names))
            }
            with suppress(pl.exceptions.PolarsError):
                frame = pl.read_csv(data, has_header=False, separator=self.separator, schema=schema)
                break
        else:
            return None
        cells = {column: frame[str(column)] for column in (*text, *numbers)}
        if frame.height != count or _needs_tidying(frame, [cells[column] for column in text]):
            return None
        self._next_line += count
        return Block(self, cells, np.arange(self._next_line - count, self._next_line))

    def _irregular(self, columns: Collection[int]) -> Block:
        """Parse row by row, leaving out empty rows and comments."""
        count = self._text.count('\n')
        # A quoted cell may run on past the end of the block.
        source = chain(io.StringIO(self._text), self.file.lines())
        reader = csv.reader(source, delimiter=self.separator, skipinitialspace=True)
        named = max(index for index, name in enumerate(self.names) if name) + 1
        rows, lines = [], []
        while reader.line_num < count:
            line = self._next_line + reader.line_num
            try:
                row = next(reader)
            except csv.Error as error:
                raise self.file.error(line, f'a quote is not closed ({error})') from error
            filled = ''.join(row).strip()
            if not filled or (row[0].startswith('#') and len(row) < named):
                continue
            if len(row) < named or ''.join(row[len(self.names) :]).strip():
                shown = self.separator.join(row)[: 2 * SHOWN_CHARACTERS]
                raise self.file.error(
                    line, f'{shown!r} has {len(row)} cells, but the header has {named}'
                )
            if filled.count(self.separator) >= named - 1 and any('\n' in cell for cell in row):
                raise self.file.error(line, 'a quote is not closed, and swallows the next rows')
            rows.append(row)
            lines.append(line)
        self._next_line += reader.line_num
        cells = {column: _text_column(rows, column) for column in columns}
        return Block(self, cells, np.array(lines, np.int64))


def _text_column(rows: list[list[str]], column: int) -> pl.Series:
    cells = pl.Series([row[column] for row in rows], dtype=pl.String)
    return cells.str.strip_chars().replace('', None)


def _needs_tidying(frame: pl.DataFrame, texts: list[pl.Series]) -> bool:
    """Whether a row is empty, or a space before a quote has kept polars from removing it."""
    first = frame.to_series()
    if first.has_nulls() or first.dtype == pl.String:
        blank = [
            pl.col(name).str.strip_chars().fill_null('') == ''
            if kind == pl.String
            else pl.col(name).is_null()
            for name, kind in frame.schema.items()
        ]
        if frame.lazy().filter(*blank).head(1).collect().height:
            return True
    return any(cells.str.starts_with(' "').any() for cells in texts)


@contextmanager
def open_table(path: str | Path, header: Header) -> Iterator[Table]:
    """Open a table for one pass, so that a pipe will do as well as a file."""
    with open_text(path) as file:
        yield Table(file, header)
