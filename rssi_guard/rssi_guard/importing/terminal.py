"""The removal of what a terminal program adds to a log: time stamps, notices and packet headers.

NetAssist puts a header before each packet, even in the middle of a line, and does not show whether
a packet ended with its line. So fragments are joined where that makes a line that is known.
"""

import codecs
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rssi_common.tables.cells import Column
from rssi_common.tables.text import NOT_TEXT
from rssi_common.tables.times import TimeParser
from rssi_guard.importing.grammars import Grammar, ParsedLine

MAX_FRAGMENTS = 12  # of one line and the next
CACHED_LINES = 2048
MAX_CHARACTERS = 2000  # a longer line holds no readings

_DAY = r'\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|[A-Z][a-z]{2} [A-Z][a-z]{2} +\d\d?'
_CLOCK = r'\d\d?:\d\d?:\d\d?(?:[.,]\d{1,9}|:\d{3})?(?: [AP]M|Z| \d{4}(?=\]))?'
_STAMP = rf'(?P<stamp>(?:(?:{_DAY})[ T])?{_CLOCK})'
_PREFIX = re.compile(rf'\[?{_STAMP}(?:\]:?| ?-?>|:?\s)')
# Without a form it is a notice, or heads what the computer sent.
_HEADER = re.compile(
    rf'\[{_STAMP}\]# *(?:RECV (?P<form>ASCII|HEX)(?:/\d+)?'
    r'(?: FROM (?P<sender>[\w.]+)(?: ?: ?\d+)?)? *(?:>|<<<))?',
    re.IGNORECASE,
)


@dataclass(slots=True)
class Fragment:
    """All or part of a line that a device sent."""

    line: int  # in the file
    stamp: int  # the number of the latest time stamp; 0 before the first
    sender: str
    text: str
    ends: bool = False  # surely the end of its line
    damaged: bool = False

    @property
    def is_text(self) -> bool:
        """Whether its line could be decoded."""
        return not self.text.startswith(NOT_TEXT)


class TimeStamps:
    """The time stamps of a log, numbered from 1 and parsed many at a time."""

    def __init__(self, path: str) -> None:
        self._path, self._parser, self.count = path, TimeParser(), 0
        self._seconds, self._unparsed = array('d', [np.nan]), dict[int, str]()

    def add(self, line: int, text: str) -> None:
        """Add the stamp of this line."""
        self._unparsed[line] = text
        self.count = len(self._seconds) + len(self._unparsed) - 1

    def seconds(self, numbers: NDArray[np.intp]) -> NDArray[np.float64]:
        """Return the times of these stamps, counted from the first."""
        if self._unparsed:
            cells, lines = pl.Series([*self._unparsed.values()]), np.array([*self._unparsed])
            seconds = self._parser.read(Column(self._path, 'time stamp', cells, lines))
            self._seconds.frombytes(seconds.round(4).tobytes())
            self._unparsed.clear()
        return np.frombuffer(self._seconds)[numbers]


def is_netassist(line: str) -> bool:
    """Whether this line holds one of NetAssist's headers."""
    return bool(_HEADER.search(line))


def fragments(lines: Iterable[str], stamps: TimeStamps) -> Iterator[Fragment]:
    """Yield what the devices sent, and add the time stamps to `stamps`."""
    sender, form = '', 'PLAIN'
    held: Fragment | None = None  # until it is known whether its packet goes on
    decoders = defaultdict[str, codecs.IncrementalDecoder](codecs.getincrementaldecoder('utf-8'))
    for number, text, header in _without_headers(lines):
        if header:
            if held:
                yield held
            held, sender, form = None, header['sender'] or '', (header['form'] or '').upper()
            if form:
                stamps.add(number, header['stamp'])
        elif form and (text or not held):
            if form == 'PLAIN' and (prefix := _PREFIX.match(text)):
                stamps.add(number, prefix['stamp'])
                text = text[prefix.end() :]
            if held:
                held.ends = form != 'HEX'
                yield held
            held = Fragment(number, stamps.count, sender, text)
            if form == 'HEX':
                *whole, held = _from_hex(held, decoders[sender])
                yield from whole
    if held:
        yield held


def _without_headers(lines: Iterable[str]) -> Iterator[tuple[int, str, re.Match[str] | None]]:
    """Yield line numbers with either text or a header."""
    for number, line in enumerate(lines, start=1):
        text = line.replace('\N{NO-BREAK SPACE}', ' ')
        if ']#' in text and (header := _HEADER.search(text)):
            if header.start():
                yield number, text[: header.start()], None
            yield number, '', header
            if rest := text[header.end() :]:
                yield number, NOT_TEXT * text.startswith(NOT_TEXT) + rest, None
        else:
            yield number, text, None


def _from_hex(packet: Fragment, decoder: codecs.IncrementalDecoder) -> list[Fragment]:
    try:
        *whole, rest = decoder.decode(bytes.fromhex(packet.text)).split('\n')
    except ValueError:  # not hex, or not UTF-8
        decoder.reset()
        return [replace(packet, damaged=True)]
    return [*(replace(packet, text=text, ends=True) for text in whole), replace(packet, text=rest)]


def parse_lines(
    stream: Iterable[Fragment], grammar: Grammar
) -> Iterator[tuple[Fragment, ParsedLine | None]]:
    """Yield each line's first fragment and what the line says, in each sender's order."""

    @lru_cache(CACHED_LINES)  # the same few networks come again and again
    def parse(text: str) -> ParsedLine | None:
        line = text.strip(' \t\r\0')
        return grammar(line) if 0 < len(line) <= MAX_CHARACTERS and NOT_TEXT not in line else None

    waiting: dict[str, list[Fragment]] = defaultdict(list)
    for fragment in stream:
        queue = waiting[fragment.sender]
        if fragment.ends and not queue:
            yield fragment, parse(fragment.text)
            continue
        if fragment.text:
            queue.append(fragment)
        while len(queue) > (0 if fragment.ends else MAX_FRAGMENTS):
            yield _pop_line(queue, parse)
    for queue in waiting.values():
        while queue:
            yield _pop_line(queue, parse)


def _pop_line(queue: list[Fragment], parse: Grammar) -> tuple[Fragment, ParsedLine | None]:
    """Take the first known line that another one follows, or else the longest."""
    first, count, parsed = queue[0], 1, None
    texts = [fragment.text for fragment in queue]
    for size, line in enumerate(accumulate(texts), start=1):
        if found := parse(line):
            count, parsed = size, found
            if any(map(parse, accumulate(texts[size:]))):
                break
    else:
        if ''.join(texts[count : count + 1]).strip().isdigit():  # the rest of its last number
            count, parsed = count + 1, None
    del queue[:count]
    return first, parsed
