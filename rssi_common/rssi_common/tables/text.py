"""A text file read once, in bounded pieces and with a progress bar."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
from tqdm import tqdm

from rssi_common.errors import UserError

MAX_LINE_CHARACTERS = 100_000
_PIECE = 65_536  # characters; it stays in the processor's cache while it is decoded
QUIET_S = 2.0  # a quicker job shows no bar
# Stands for bytes that are not text. They do no harm in a title, so only names are checked for it.
UNREADABLE = '\N{REPLACEMENT CHARACTER}'
SAVE_AS_UTF8 = 'is not UTF-8 text; save the file as "CSV UTF-8"'


class TextFile:
    """Whole lines, each ending in a plain newline."""

    def __init__(self, path: str, file: IO[str], progress: tqdm) -> None:
        self.path, self._file, self._progress = path, file, progress
        self.lines_read = 0

    def error(self, line: int, cause: str) -> UserError:
        """Return the error to raise about this line."""
        return UserError(f'{self.path}, line {line}: {cause}')

    def lines(self) -> Iterator[str]:
        """Yield the following lines."""
        while line := self._read(0):
            self.lines_read += 1
            yield line

    def bare_lines(self) -> Iterator[str]:
        """Yield all the rest without line ends. This is quicker than `lines`, but reads ahead."""
        while data := self.block(_PIECE):
            yield from data.decode().split('\n')[:-1]

    def block(self, characters: int) -> bytes:
        """Return about this much, in UTF-8; nothing at the end of the file."""
        pieces = []
        while characters > 0 and (text := self._read(min(characters, _PIECE))):
            characters -= len(text)
            pieces.append(text.encode())
            newlines = np.frombuffer(pieces[-1], np.uint8) == ord('\n')
            self.lines_read += int(np.count_nonzero(newlines))
        return b''.join(pieces)

    def _read(self, characters: int) -> str:
        text = self._file.read(characters)
        rest = self._file.readline(MAX_LINE_CHARACTERS + 1)
        if len(rest) > MAX_LINE_CHARACTERS:
            line = self.lines_read + text.count('\n') + 1
            raise self.error(line, f'it is longer than {MAX_LINE_CHARACTERS:,} characters')
        text += rest
        self._progress.update(len(text))
        return text + '\n' if text and not text.endswith('\n') else text


@contextmanager
def open_text(path: str | Path) -> Iterator[TextFile]:
    """Open a file or a pipe of Unicode text, with or without a byte-order mark."""
    try:
        raw = open(path, 'rb')  # noqa: SIM115
    except OSError as error:
        raise UserError(f'{path}: {error.strerror}') from error
    with (
        io.TextIOWrapper(raw, json.detect_encoding(raw.peek()), errors='replace') as file,
        tqdm(
            desc=Path(path).name,
            total=Path(path).stat().st_size or None,
            unit='B',
            unit_scale=True,
            delay=QUIET_S,
            mininterval=0.5,
            leave=False,
        ) as progress,
    ):
        yield TextFile(str(path), file, progress)
