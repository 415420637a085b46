"""The cells of a column, read as text, names or numbers."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rssi_common.spreadsheet import from_text
from rssi_common.tables.text import line_error

MAX_NAMES = 1_000_000
MAX_NAME_CHARACTERS = 200
SHOWN_CHARACTERS = 40
NO_NAME = ['', '--', 'na', 'n/a', '#n/a', 'nan', 'null', *'-\N{EN DASH}\N{EM DASH}']


def _composed(cell: str) -> str:
    """Return one spelling for texts that look alike: composed accents, plain spaces, no padding."""
    return unicodedata.normalize('NFC', cell).replace('\N{NO-BREAK SPACE}', ' ').strip('\0')


@dataclass(frozen=True)
class Column:
    """One column of a block of rows, with the place of each cell for error messages."""

    path: str
    name: str
    cells: pl.Series  # text as it stands in the file, or null
    lines: NDArray[np.intp]

    def refuse(self, bad: NDArray[np.bool_] | pl.Series, cause: str) -> None:
        """Raise an error about the first bad cell, if there is one."""
        if bad.any():
            row = int(np.argmax(bad.fill_null(False) if isinstance(bad, pl.Series) else bad))
            text = (self.cells[row] or '').strip()
            shown = repr(text[:SHOWN_CHARACTERS]) if text else 'an empty cell'
            raise line_error(self.path, self.lines[row], f'{shown} in column {self.name!r} {cause}')

    def texts(self, limit: int, *, required: bool = False, prose: bool = False) -> list[str]:
        """Return the cells as a person would type them: single spaces, and accents composed.

        An invisible character is refused, because nobody could type that name. `prose` loses it.
        """
        cells = self.cells.fill_null('').to_list()
        texts = [from_text(' '.join(_composed(cell).split())) for cell in cells]
        for character in dict.fromkeys(''.join(texts)):
            if prose and not character.isprintable():
                texts = [text.replace(character, '').strip() for text in texts]
            elif not character.isprintable():
                cause = f'has the invisible character U+{ord(character):04X}; type the cell again'
                self.refuse(np.array([character in text for text in texts]), cause)
        self.refuse(np.array([required and not text for text in texts]), 'must not be empty')
        too_long = np.array([len(text) > limit for text in texts])
        self.refuse(too_long, f'is longer than the limit of {limit} characters')
        return texts

    def values(self) -> pl.Series:
        """Return the cells in lower case, with null for the usual ways to write "no value"."""
        text = self.cells.str.strip_chars().str.to_lowercase()
        return text.set(text.is_in([*NO_NAME, 'none']).fill_null(False), None)

    def numbers(self, unit: str, complaint: str = '') -> NDArray[np.float64]:
        """Return numbers, or NaN. With a `complaint`, a cell that holds other text is refused."""
        numbers = self.cells.cast(pl.Float64, strict=False)
        if numbers.null_count() > self.cells.null_count():
            text, marks = self.values(), {',': '.', '\N{MINUS SIGN}': '-', '\N{EN DASH}': '-'}
            numbers = text.str.replace_many(marks).str.strip_suffix(unit).str.strip_chars()
            numbers = numbers.cast(pl.Float64, strict=False)
            if complaint:
                self.refuse(numbers.is_null() & text.is_not_null(), complaint)
        return numbers.to_numpy()


class NameIndex:
    """A numbering of names by their first appearance, across blocks."""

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

    def read(self, column: Column) -> NDArray[np.int32]:
        """Return the number of each row's name."""
        lengths, values = column.cells.rle().struct.unnest()
        values = values.fill_null('')
        distinct = values.unique(maintain_order=True)
        for cell in distinct.filter(distinct.str.len_chars() > MAX_NAME_CHARACTERS):
            column.refuse(column.cells == cell, f'is over {MAX_NAME_CHARACTERS} characters')
        indices = [self.index(from_text(_composed(cell).strip())) for cell in distinct]
        runs = values.replace_strict(distinct, indices, return_dtype=pl.Int32)
        result = np.repeat(runs.to_numpy(), lengths.to_numpy())
        column.refuse(result >= MAX_NAMES, f'is past the limit of {MAX_NAMES:,} names')
        return result
