"""A text file that is read once, in bounded pieces and with a progress bar."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import webencodings

from rssi_common.errors import UserError

MAX_LINE_CHARACTERS = 100_000
PIECE_BYTES = 49_152  # under half of the longest line, so that no longer one is within a piece
# Marks of writing direction, zero-width spaces and a terminal's colours come with pasted text.
INVISIBLE = re.compile(
    '[\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]|\x1b\\[[0-9;]*m'
)
# Marks a log's line that does not decode. The line's bytes follow, quoted for messages only.
NOT_TEXT = '\uffff'
_QUOTED_BYTES = 2000
_NOT_UTF8 = 'this is not UTF-8 text; save the file as "CSV UTF-8", or as text in UTF-8'
_WORKBOOK = 'this is a workbook or an archive; save it as "CSV UTF-8"'

Progress = Callable[[int], object]  # is told how many more bytes were read


def line_error(path: str | Path, line: int, cause: str) -> UserError:
    """Return the error to raise about one line of a file."""
    return UserError(f'{path}, line {line}: {cause}')


class TextFile:
    """A source of whole lines, each of which ends in a plain newline."""

    def __init__(self, path: str, raw: io.BufferedReader, progress: Progress, is_log: bool) -> None:
        self.path, self.lines_read, self._lines_decoded = path, 0, 0
        self._pieces, self._ahead = self._decode(raw, progress), ''
        self._is_log, self._first_error = is_log, list[UserError]()

    def require_text(self) -> None:
        """Refuse lines that do not decode, also those that were already marked as a log's."""
        self._is_log = False
        for error in self._first_error:
            raise error

    def peek(self, count: int) -> list[str]:
        """Return up to this many lines without their ends, and leave them unread."""
        while self._ahead.count('\n') < count and (piece := next(self._pieces, '')):
            self._ahead += piece
        return self._ahead.split('\n', count)[:-1]

    def skip(self, count: int) -> None:
        """Pass over this many lines."""
        self.lines_read += len(self.peek(count))
        self._ahead = self._ahead.split('\n', count)[-1]

    def read(self, characters: int) -> str:
        """Return lines with at least this many characters, or all that is left."""
        pieces, size, self._ahead = [self._ahead], len(self._ahead), ''
        while size < characters and (piece := next(self._pieces, '')):
            pieces.append(piece)
            size += len(piece)
        self.lines_read = self._lines_decoded
        return ''.join(pieces)

    def lines(self) -> Iterator[str]:
        """Yield the remaining lines without their ends."""
        while text := self.read(1):
            yield from text.split('\n')[:-1]

    def _decode(self, raw: io.BufferedReader, progress: Progress) -> Iterator[str]:
        decoder = webencodings.IncrementalDecoder('utf-8', errors='strict')
        newlines = io.IncrementalNewlineDecoder(decoder, translate=True)
        rest, ended = '', False
        while not ended:
            line, data = self._lines_decoded + 1, raw.read(PIECE_BYTES) + raw.readline(PIECE_BYTES)
            progress(len(data))
            try:
                text = rest + newlines.decode(data, ended := not raw.peek(1))
            except UnicodeDecodeError as error:
                if data.startswith((b'PK\x03\x04', b'\xd0\xcf\x11\xe0')):
                    raise line_error(self.path, line, _WORKBOOK) from None
                above = len(re.findall(rb'\r\0*\n|\r|\n', error.object[: error.start]))
                refusal = line_error(self.path, line + above, _NOT_UTF8)
                if not self._is_log or error.encoding != 'utf-8':
                    raise refusal from None
                self._first_error = self._first_error or [refusal]
                text = rest + newlines.decode(b''.join(map(_marked, data.splitlines(True))), ended)
            if line == 1 and text.count('\0') > len(text) / 3:
                raise line_error(self.path, line, _NOT_UTF8)
            if len(text.partition('\n')[0]) > MAX_LINE_CHARACTERS:
                cause = f'it is longer than {MAX_LINE_CHARACTERS:,} characters'
                raise line_error(self.path, line, cause)
            if ended and text and not text.endswith('\n'):
                text += '\n'
            whole, end, rest = text.rpartition('\n')
            if end:
                self._lines_decoded += whole.count('\n') + 1
                plain = whole.isascii() and '\x1b' not in whole
                yield (whole if plain else INVISIBLE.sub('', whole)) + end


def _marked(line: bytes) -> bytes:
    """Return a line as it is if it is UTF-8, and else marked with `NOT_TEXT`."""
    try:
        line.decode()
    except UnicodeDecodeError:
        return f'{NOT_TEXT}{repr(line.strip()[:_QUOTED_BYTES])[2:-1]}\n'.encode()
    return line


@contextmanager
def open_text(path: str | Path, *, is_log: bool = False) -> Iterator[TextFile]:
    """Open a file or a pipe of UTF-8, or of UTF-16 with a byte-order mark.

    A line that does not decode is an error, except in a log: boards print such bytes at boot.
    """
    from tqdm import tqdm  # a small file in memory is read sooner than this is loaded

    try:
        raw = open(path, 'rb')  # noqa: SIM115
    except OSError as error:
        raise UserError(f'{path}: {error.strerror}') from error
    name, size = Path(path).name, Path(path).stat().st_size or None
    with raw, tqdm(desc=name, total=size, unit='B', unit_scale=True, delay=2, leave=False) as bar:
        yield TextFile(str(path), raw, bar.update, is_log)


def text_of(name: str, data: bytes) -> TextFile:
    """Return a file that is already in memory. Errors call it by this name."""
    return TextFile(name, io.BufferedReader(io.BytesIO(data)), lambda _: None, is_log=False)
