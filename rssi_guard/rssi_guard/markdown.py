"""Tables that read well both in a terminal and as Markdown."""

from collections.abc import Iterable, Sequence


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return the table with its columns lined up, ending in a newline."""
    lines = [[_cell(value) for value in row] for row in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ['-' * width for width in widths])
    padded = (map(str.ljust, line, widths) for line in lines)
    return ''.join(f'| {" | ".join(cells)} |\n' for cells in padded)


def _cell(value: object) -> str:
    """Escape a value, so that it cannot end its cell, start markup or control a terminal."""
    text = ''.join(character if character.isprintable() else ' ' for character in str(value))
    return text.translate({ord(mark): f'\\{mark}' for mark in '\\|<['})
