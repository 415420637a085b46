"""A text file read once, in bounded pieces and with a progress bar."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from tqdm import tqdm

from rssi_common.errors import UserError

MAX_LINE_CHARACTERS = 100_000
QUIET_S = 2.0  # a quicker job shows no bar


class TextFile:
    """Whole lines, each ending in a plain newline."""

    def __init__(self, path: str, file: IO[str], progress: tqdm) -> None:
        self.path, self._file, self._progress = path, file, progress
        self._lines_read = 0

    def error(self, line: int, cause: str) -> UserError:
        """Return the error to raise about this line."""
        return UserError(f'{self.path}, line {line}: {cause}')

    def lines(self) -> Iterator[str]:
        """Yield the following lines."""
        while line := self.block(0):
            yield line

    def block(self, characters: int) -> str:
        """Return this much and the rest of the line; '' at the end of the file."""
        text = self._file.read(characters)
        rest = self._file.readline(MAX_LINE_CHARACTERS + 1)
        if len(rest) > MAX_LINE_CHARACTERS:
            line = self._lines_read + text.count('\n') + 1
            raise self.error(line, f'it is longer than {MAX_LINE_CHARACTERS:,} characters')
        text += rest
        self._progress.update(len(text))
        self._lines_read += text.count('\n')
        return text + '\n' if text and not text.endswith('\n') else text


@contextmanager
def open_text(path: str | Path, errors: str = 'strict') -> Iterator[TextFile]:
    """Open a UTF-8 file; `errors` is as for `open`."""
    try:
        file = open(path, encoding='utf-8-sig', errors=errors)  # noqa: SIM115
    except OSError as error:
        raise UserError(f'{path}: {error.strerror}') from error
    size = Path(path).stat().st_size or None
    progress = tqdm(
        desc=Path(path).name,
        total=size,
        unit='B',
        unit_scale=True,
        delay=QUIET_S,
        mininterval=0.5,
        leave=False,
    )
    with file, progress:
        try:
            yield TextFile(str(path), file, progress)
        except UnicodeDecodeError as error:
            near = error.object[max(error.start - 20, 0) : error.end + 20]
            raise UserError(
                f'{path}: this is not UTF-8 text, near {near!r}; save it as "CSV UTF-8"'
            ) from error
