"""Read columns of names and of signal strengths."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rssi_common.readings import NOT_HEARD_DBM, WEAKEST_DBM
from rssi_common.spreadsheet import from_text
from rssi_common.tables.table import Block
from rssi_common.tables.text import SAVE_AS_UTF8, UNREADABLE

MAX_NAMES = 1_000_000
MAX_NAME_CHARACTERS = 200
NO_NAME = ['', '--', 'na', 'n/a', '#n/a', 'nan', 'null', *'-\N{EN DASH}\N{EM DASH}']
_NO_VALUE = [*NO_NAME, 'none']
_IF_UNHEARD = f'if nothing was heard, leave it empty or write {NOT_HEARD_DBM}'


def tidy(cells: pl.Series) -> pl.Series:
    """Return lower-case text without padding, and null for the usual ways to write "no value"."""
    text = cells.str.strip_chars().str.to_lowercase()
    return text.set(text.is_in(_NO_VALUE).fill_null(False), None)


def to_dbm(text: pl.Series) -> pl.Series:
    """Return tidy text as numbers, with null where it is none."""
    spelt = {',': '.', '\N{MINUS SIGN}': '-', '\N{EN DASH}': '-', 'dbm': ''}
    return text.str.replace_many(spelt).str.strip_chars().cast(pl.Float64, strict=False)


def read_dbm(block: Block, columns: Sequence[int], advice: str = '') -> NDArray[np.float32]:
    """Return signal strengths [rows, columns], with NaN where nothing was heard."""
    numbers = pl.DataFrame({str(i): _numbers(block, c, advice) for i, c in enumerate(columns)})
    dbm = numbers.select(pl.all().cast(pl.Float32).fill_null(np.nan)).to_numpy(
        order='c', writable=True
    )
    if np.fmin.reduce(dbm, axis=None) < WEAKEST_DBM:
        dbm[dbm == NOT_HEARD_DBM] = np.nan
    if (dbm >= 0).any() or (dbm < WEAKEST_DBM).any():
        for values, column in zip(dbm.T, columns, strict=True):
            block.refuse(column, values > 0, f'is positive, but RSSI in dBm is negative{advice}')
            block.refuse(column, values == 0, f'is no RSSI; {_IF_UNHEARD}{advice}')
            block.refuse(column, values < WEAKEST_DBM, f'is below {WEAKEST_DBM} dBm; {_IF_UNHEARD}')
    return dbm


def _numbers(block: Block, column: int, advice: str) -> pl.Series:
    cells = block.cells[column]
    if cells.dtype != pl.String:
        return cells
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.null_count() > cells.null_count():
        text = tidy(cells)
        numbers = to_dbm(text)
        block.refuse(column, numbers.is_null() & text.is_not_null(), f'is not a number{advice}')
    return numbers


class Names:
    """Numbers the names in a column by first appearance, across blocks."""

    def __init__(self, spelling: Callable[[str], str] = str) -> None:
        self._spelling = spelling
        self._indices: dict[str, int] = {}

    @property
    def seen(self) -> tuple[str, ...]:
        """Every name so far."""
        return tuple(self._indices)

    def index(self, name: str) -> int:
        """Return a name's number, giving it one if it is new; -1 for no name."""
        name = self._spelling(name)
        return self._indices.setdefault(name, len(self._indices)) if name else -1

    def read(self, block: Block, column: int) -> NDArray[np.int32]:
        """Return the number of each row's name."""
        cells = block.cells[column]
        lengths, values = cells.rle().struct.unnest()
        values = values.fill_null('')
        distinct = values.unique(maintain_order=True)
        for cell in distinct:
            if len(cell) > MAX_NAME_CHARACTERS:
                block.refuse(column, cells == cell, f'is over {MAX_NAME_CHARACTERS} characters')
            if UNREADABLE in cell:
                block.refuse(column, cells == cell, SAVE_AS_UTF8)
        indices = [self.index(from_text(cell.strip())) for cell in distinct]
        runs = values.replace_strict(distinct, indices, return_dtype=pl.Int32)
        result = np.repeat(runs.to_numpy(), lengths.to_numpy())
        block.refuse(column, result >= MAX_NAMES, f'is past the limit of {MAX_NAMES:,} names')
        return result
