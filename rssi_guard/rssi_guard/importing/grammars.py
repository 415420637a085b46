"""Parsers for one line of a log. Each returns None unless it understands the whole line."""

import re
from collections.abc import Callable
from string import digits
from typing import NamedTuple

from rssi_common.readings import NOT_HEARD_DBM
from rssi_guard.importing.anchors import QUANTITY


class ParsedLine(NamedTuple):
    """Readings as (name, address, dBm), and what the line says about its round."""

    heard: tuple[tuple[str, str, float], ...] = ()
    opens: bool = False  # a round begins, even if nothing is heard in it
    closes: bool = False
    place: int = 0  # in a numbered list of networks
    tag: str = ''


Grammar = Callable[[str], ParsedLine | None]

_DBM = r'(?P<dbm>-?\d{1,3})'
_ADDRESS = r'[0-9a-f]{2}(?::[0-9a-f]{2}){5}'
_NETWORKS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        # ESP-AT; AT+CWLAPOPT can remove any field, and older manuals omit the parentheses.
        rf'\+CWLAP: ?(?P<open>\()?(?:\d+,)?(?:"(?P<name>.{{0,64}}?)",|(?=-)){_DBM}'
        rf'(?:,"(?P<address>{_ADDRESS})")?(?:,-?\d+)*(?(open)\))',
        # Arduino's WiFiScan example, newer and older.
        rf'(?P<place>\d{{1,3}}) *\|(?P<name>.{{0,40}})\| *{_DBM} *\| *\d+ *\|[^|]*',
        rf'(?P<place>\d{{1,3}}): (?P<name>.{{0,32}}?) ?\({_DBM}(?: ?dBm)?\) ?\*?',
        rf'SSID ?[:=](?P<name>[^:=]{{0,34}}?)[,;\s]+RSSI ?[:=] ?{_DBM}(?: ?dBm)?',
    )
]
# A "name" with one of these in it is a damaged line, or two lines run together.
_RUN_ON = re.compile(r'\+CWLAP:|",-?\d|\(-\d+\)|\| *-\d+ *\||RSSI ?[:=]|^\d+: ')
_ESCAPE = re.compile(r'\\([\\",])')
_OPENS = re.compile(r'AT\+CWLAP(=.*)?|(no|\d+) networks? found', re.IGNORECASE)
_CLOSES = re.compile(r'OK|ERROR|ready|scan (start|done)\W*', re.IGNORECASE)

_NUMBER = r'-?\d{1,3}(?:\.\d+)?'
# A name is one word, or up to three that are no counter or message: "Door L", "Anchor 2".
_WORD = rf'(?!(?:{QUANTITY}|scan|sample)\b)[^\W\d][\w.-]{{0,31}}'
_NAME = rf'\w[\w.-]{{0,31}}|{_WORD}(?: {_WORD})? (?:{_WORD}|\d{{1,2}})'
_PAIR = re.compile(rf'({_NAME}) ?[:=] ?({_NUMBER})(?: ?dBm?)?(?:[,;\s]+|$)', re.IGNORECASE)
_CELL = re.compile(f'(?:{_NUMBER})?')
_SEPARATOR = re.compile(r' *[,;\t] *| +')


def scans(line: str) -> ParsedLine | None:
    """Parse the list of networks that ESP-AT or an Arduino sketch prints."""
    for form in _NETWORKS:
        if found := form.fullmatch(line):
            parts = found.groupdict('')
            name = _ESCAPE.sub(r'\1', parts['name']) if line[0] == '+' else parts['name']
            if _RUN_ON.search(name):
                return None
            heard = name.strip(), parts.get('address', ''), float(parts['dbm'])
            return ParsedLine((heard,), place=int(parts.get('place', 0)))
    if _OPENS.fullmatch(line):
        return ParsedLine(opens=True, closes=line.lower().startswith(('no', '0')))
    return ParsedLine(closes=True) if _CLOSES.fullmatch(line) else None


def pairs(line: str) -> ParsedLine | None:
    """Parse `A1:-47, A2:-52`, which is a round, and `A1:-47` alone, which is part of one."""
    heard, position = [], 0
    while found := _PAIR.match(line, position):
        heard.append((found[1], '', float(found[2])))
        position = found.end()
    if position < len(line) or not any(dbm < 0 for _, _, dbm in heard):
        return None
    first, *others = (name.rstrip(digits) for name, _, _ in heard)
    if others and first.endswith(f' {others[0]}'):  # as in "tag1 A1:-47, A2:-52"
        return None
    return ParsedLine(tuple(heard), opens=len(heard) > 1, closes=len(heard) > 1)


def any_row(line: str) -> ParsedLine | None:
    """Parse `-47,-52,-200`, perhaps after a tag's name: a round of the anchors in their order."""
    cells = _SEPARATOR.split(line)
    tag = cells.pop(0) if line[:1].isalpha() else ''
    if '-' not in line or len(cells) < 2 or not all(map(_CELL.fullmatch, cells)):
        return None
    heard = [(f'ap{n}', '', float(cell or NOT_HEARD_DBM)) for n, cell in enumerate(cells, start=1)]
    return ParsedLine(tuple(heard), opens=True, closes=True, tag=tag)


def rows(width: int) -> Grammar:
    """Return `any_row` for this many anchors, so that a piece of a row is never taken for one."""

    def row(line: str) -> ParsedLine | None:
        parsed = any_row(line)
        return parsed if parsed and len(parsed.heard) == width else None

    return row
