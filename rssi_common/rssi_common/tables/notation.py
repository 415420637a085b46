"""Numbers, dates and times of day as people type them. What has two meanings is never guessed."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone

from rssi_common.errors import UserError

NUMBER = r"\+?(?:\d{1,3}(?:[ '\u2019]\d{3})+(?:[.,]\d+)?|[\d.,]*\d\.?)(?:[eE][-+]?\d{1,2})?"
_POWER = re.compile(r' ?[x*\xd7\xb7] ?10(?:\^|\*\*|(?=[⁰¹²³⁴-⁹]))(-?\d+|[⁰¹²³⁴-⁹]+)')

_GROUPED = {
    '.': re.compile(r'(?:[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}|\d*)(?:\.\d*)?'),
    ',': re.compile(r'(?:[1-9]\d{0,2}(?:\.\d{3})+|\d*)(?:,\d*)?'),
}
_CLOCK = re.compile(
    r'(?:^|(?<=\d)t|,? (?:at )?)(?P<hour>\d\d?)'
    r'(?:[:h](?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?|(?= ?[ap]\.?m))'
    r' ?(?:(?P<half>[ap])\.?m\.?|h|hrs|uhr)? ?(?P<zone>z|utc|gmt|[+-]\d\d(?::?\d\d)?)?$'
)
_BARE_CLOCK = re.compile(r'^([01]?\d|2[0-3])\.(?=[0-5]\d$)|^([01]\d|2[0-3])(?=[0-5]\d$)')
_WEEKDAY = re.compile(r'^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ')
_YEAR_LAST = re.compile(r'(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)\.?')
_OTHER_DAYS = ('%Y %m %d', '%d %b %Y', '%d %B %Y', '%b %d %Y', '%B %d %Y', '%d %b %y', '%Y %b %d')


class AmbiguousError(UserError):
    """A table has two meanings. Reading it again with `option` set to one of `choices` decides."""

    def __init__(self, message: str, option: str, choices: dict[str, str]) -> None:
        super().__init__(message)
        self.option, self.choices = option, choices  # each value, with words for a button


def with_exponent(text: str) -> str:
    """Return a text in which "3.7 x 10^9" is spelt "3.7e9"."""
    return _POWER.sub(lambda power: 'e' + unicodedata.normalize('NFKC', power[1]), text)


def number_meanings(text: str) -> dict[str, float]:
    """Return what a `NUMBER` means with each decimal mark that it can have."""
    digits, _, exponent = re.sub(r"[+ '\u2019]", '', text.lower()).partition('e')
    return {
        mark: float(f'{digits.replace(other, "").replace(mark, ".")}e{exponent or 0}')
        for mark, other in ('.,', ',.')
        if _GROUPED[mark].fullmatch(digits) and not (exponent and other in digits)
    }


def day_meanings(text: str) -> dict[str, date]:
    """Return what a date means with the day first (dmy), and with the month first (mdy)."""
    text, meanings = _WEEKDAY.sub('', text), {}
    if found := _YEAR_LAST.fullmatch(text):
        first, second = int(found[1]), int(found[3])
        year = datetime.strptime(found[4], '%Y' if found[4][2:] else '%y').year
        with suppress(ValueError):
            meanings['dmy'] = date(year, second, first)
        with suppress(ValueError):
            if found[2] != '.':  # nobody writes the month first with points
                meanings['mdy'] = date(year, first, second)
        return meanings
    text = re.sub(r'^(\d{4})(\d\d)(\d\d)$', r'\1 \2 \3', text).replace('sept ', 'sep ')
    words = ' '.join(re.sub(r'(?<=\d)(st|nd|rd|th)\b|[-/.,]', ' ', text).split())
    for form in _OTHER_DAYS:
        with suppress(ValueError):
            return dict.fromkeys(('dmy', 'mdy'), datetime.strptime(words, form).date())
    return {}


def split_clock(text: str, *, bare: bool = False) -> tuple[str, time | None]:
    """Return the part of a cell before its time of day, and that time if it has a valid one.

    With `bare`, 0930 and 9.30 are times too.
    """
    text = re.sub('[\u2010-\u2015\u2212]', '-', unicodedata.normalize('NFKC', text).lower())
    if found := _CLOCK.search(_BARE_CLOCK.sub(r'\1\2:', text) if bare else text):
        hour, zone = int(found['hour']), found['zone']
        if found['half'] and hour <= 12:
            hour = hour % 12 + 12 * (found['half'] == 'p')
        with suppress(ValueError):
            minute, second = int(found['minute'] or 0), int(found['second'] or 0)
            clock = time(hour, minute, second, tzinfo=_zone(zone) if zone else None)
            return text[: found.start()], clock
    return text, None


def _zone(text: str) -> timezone:
    if text.isalpha():
        return timezone.utc
    offset = timedelta(hours=int(text[1:3]), minutes=int(text[3:].lstrip(':') or 0))
    return timezone(-offset if text[0] == '-' else offset)


def shown_notation(meanings: Iterable[Iterable[str]]) -> str:
    """Return the notation of the cells that can have only one, if they all have the same."""
    shown = {each[0] for each in map(list, meanings) if len(each) == 1}
    return shown.pop() if len(shown) == 1 else ''
