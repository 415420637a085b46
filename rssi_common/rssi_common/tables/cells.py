"""Read columns of names and of signal strengths."""

from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rssi_common.readings import NOT_HEARD_DBM, WEAKEST_DBM
from rssi_common.spreadsheet import from_text
from rssi_common.tables.table import Block

MAX_NAMES = 1_000_000
MAX_NAME_CHARACTERS = 200
_NO_VALUE = [
    '',
    '-',
    '--',
    'na',
    'n/a',
    '#n/a',
    'nan',
    'null',
    'none',
    '\N{EN DASH}',
    '\N{EM DASH}',
]


def tidy(cells: pl.Series) -> pl.Series:
    """Return lower-case text without padding, and null for the usual ways to write "no value"."""
    text = cells.str.strip_chars().str.to_lowercase()
    return text.set(text.is_in(_NO_VALUE).fill_null(False), None)


def to_dbm(text: pl.Series) -> pl.Series:
    """Return tidy text as numbers, with null where it is none."""
    spelt = {',': '.', '\N{MINUS SIGN}': '-', '\N{EN DASH}': '-', 'dbm': ''}
    return text.str.replace_many(spelt).str.strip_chars().cast(pl.Float32, strict=False)


def read_dbm(block: Block, column: int, advice: str = '') -> NDArray[np.float32]:
    """Return a column of signal strengths, with NaN where nothing was heard."""
    cells = block.cells[column]
    if cells.dtype == pl.String:
        text = tidy(cells)
        cells = to_dbm(text)
        block.refuse(column, cells.is_null() & text.is_not_null(), f'is not a number{advice}')
    dbm = cells.to_numpy(writable=True)
    dbm[dbm == NOT_HEARD_DBM] = np.nan
    block.refuse(column, dbm > 0, f'is positive, but RSSI is in dBm and negative{advice}')
    block.refuse(column, dbm == 0, f'is no RSSI: leave it empty if nothing was heard{advice}')
    block.refuse(
        column,
        dbm < WEAKEST_DBM,
        f'is below {WEAKEST_DBM} dBm: leave it empty, or write {NOT_HEARD_DBM}, if nothing was heard',
    )
    return dbm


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
        cells = block.cells[column].fill_null('')
        block.refuse(
            column,
            cells.str.len_chars() > MAX_NAME_CHARACTERS,
            f'is longer than {MAX_NAME_CHARACTERS} characters',
        )
        lengths, values = cells.rle().struct.unnest()
        distinct = values.unique(maintain_order=True)
        indices = [self.index(from_text(cell.strip())) for cell in distinct]
        runs = values.replace_strict(distinct, indices, return_dtype=pl.Int32)
        result = np.repeat(runs.to_numpy(), lengths.to_numpy())
        block.refuse(column, result >= MAX_NAMES, f'is past the limit of {MAX_NAMES:,} names')
        return result
