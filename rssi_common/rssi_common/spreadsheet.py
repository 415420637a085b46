"""Users' text in the CSV that we write: never a formula, and unchanged when we read it back."""

import re

# A spreadsheet runs a cell that starts like this. Apostrophes already in front of such a start get
# one more, so that every name has exactly one spelling. A plain number is harmless as it is.
_FORMULA = re.compile(r"(?![-+]\d+(\.\d+)?\Z)'*\s*[-=+@\t\r]")


def as_text(text: str) -> str:
    """Return the cell for this text, with an apostrophe in front if a spreadsheet would run it."""
    return f"'{text}" if _FORMULA.match(text) else text


def from_text(cell: str) -> str:
    """Undo `as_text`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell
