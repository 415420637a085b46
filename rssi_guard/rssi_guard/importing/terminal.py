"""Take away what a terminal program adds to a log: time stamps, notices and packet headers.

NetAssist puts a header before each packet, even in the middle of a line, and does not show whether
a packet ended with its line. So the pieces are joined where that makes a line that is known.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache
from itertools import accumulate

from rssi_guard.importing.grammars import Grammar, Said

DAY_S = 86_400
MAX_PIECES = 12  # of one line and the next
REMEMBERED_LINES = 2048
MAX_CHARACTERS = 2000  # a longer line holds no readings

_STAMP = r'(?:(\d{4})[-/](\d\d)[-/](\d\d)[ T])?(\d\d?):(\d\d):(\d\d(?:[.,]\d{1,9})?)'
_PREFIX = re.compile(rf'\[?{_STAMP}(?:\]| ?-?>| )')
# Without a form it is a notice, or heads what the computer sent.
_HEADER = re.compile(
    rf'\[{_STAMP}\]# *(?:RECV (?P<form>ASCII|HEX)(?:/\d+)?'
    r'(?: FROM (?P<sender>[\w.]+)(?: ?: ?\d+)?)? *(?:>|<<<))?',
    re.IGNORECASE,
)


@dataclass(slots=True)
class Piece:
    """All or part of a line that a device sent."""

    number: int  # of the line in the file
    time_s: float  # since the first stamp; NaN before it
    sender: str
    text: str
    ends: bool = False  # surely the end of its line


class _Clock:
    """Seconds since the first stamp. A clock without a date may pass midnight."""

    def __init__(self) -> None:
        self.time_s = float('nan')
        self._first: float | None = None
        self._day, self._clock_s = 0, 0.0

    def set(self, stamp: re.Match[str]) -> None:
        year, month, day, hours, minutes, seconds = stamp.groups()[:6]
        clock_s = int(hours) * 3600 + int(minutes) * 60 + float(seconds.replace(',', '.'))
        if year:
            with suppress(ValueError):
                self._day = date(int(year), int(month), int(day)).toordinal()
        else:
            self._day += clock_s < self._clock_s - DAY_S / 2
        self._clock_s, now = clock_s, self._day * DAY_S + clock_s
        self._first = now if self._first is None else self._first
        self.time_s = round(now - self._first, 4)


def is_netassist(line: str) -> bool:
    """Whether this line holds one of NetAssist's headers."""
    return bool(_HEADER.search(line))


def pieces(lines: Iterable[str]) -> Iterator[Piece]:
    """Yield what the devices sent. The lines come without their ends."""
    clock, sender, form = _Clock(), '', 'PLAIN'
    held: Piece | None = None  # until it is known whether its packet goes on
    for number, text, header in _without_headers(lines):
        if header:
            if held:
                yield held
            held, sender, form = None, header['sender'] or '', (header['form'] or '').upper()
            if form:
                clock.set(header)
        elif form and (text or not held):
            if form == 'PLAIN' and (stamp := _PREFIX.match(text)):
                clock.set(stamp)
                text = text[stamp.end() :]
            if held:
                held.ends = form != 'HEX'
                yield held
            held = Piece(number, clock.time_s, sender, text)
            if form == 'HEX':
                *whole, held = _from_hex(held)
                yield from whole
    if held:
        yield held


def _without_headers(lines: Iterable[str]) -> Iterator[tuple[int, str, re.Match[str] | None]]:
    """Yield line numbers with either text or a header."""
    for number, text in enumerate(lines, start=1):
        if ']#' in text and (header := _HEADER.search(text)):
            if header.start():
                yield number, text[: header.start()], None
            yield number, '', header
            if rest := text[header.end() :]:
                yield number, rest, None
        else:
            yield number, text, None


def _from_hex(piece: Piece) -> list[Piece]:
    try:
        *whole, rest = bytes.fromhex(piece.text).decode(errors='replace').split('\n')
    except ValueError:
        return [piece]
    return [*(replace(piece, text=text, ends=True) for text in whole), replace(piece, text=rest)]


def understood(stream: Iterable[Piece], grammar: Grammar) -> Iterator[tuple[Piece, Said | None]]:
    """Yield each line's first piece and what the line says, in each sender's order."""

    @lru_cache(REMEMBERED_LINES)  # the same few networks come again and again
    def say(text: str) -> Said | None:
        line = text.replace('\N{NO-BREAK SPACE}', ' ').strip(' \t\r\0')
        return grammar(line) if 0 < len(line) <= MAX_CHARACTERS else None

    waiting: dict[str, list[Piece]] = defaultdict(list)
    for piece in stream:
        queue = waiting[piece.sender]
        if piece.ends and not queue:
            yield piece, say(piece.text)
            continue
        if piece.text:
            queue.append(piece)
        while len(queue) > (0 if piece.ends else MAX_PIECES):
            yield _take_line(queue, say)
    for queue in waiting.values():
        while queue:
            yield _take_line(queue, say)


def _take_line(queue: list[Piece], say: Grammar) -> tuple[Piece, Said | None]:
    """Take the first known line that another one follows, or else the longest."""
    first, count, said = queue[0], 1, None
    texts = [piece.text for piece in queue]
    for size, line in enumerate(accumulate(texts), start=1):
        if found := say(line):
            count, said = size, found
            if any(map(say, accumulate(texts[size:]))):
                break
    del queue[:count]
    return first, said
