"""The cells of a consignment's rows as the values of packages."""

import re
from collections import defaultdict
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import TypeVar

from rssi_common.errors import UserError
from rssi_common.events import Position
from rssi_common.nuclides import activity_unit, becquerels, canonical_nuclide
from rssi_common.settings import MAX_NAME_CHARACTERS
from rssi_common.shipment import Package
from rssi_common.tables.consignment_rows import ConsignmentRow, ConsignmentRows
from rssi_common.tables.notation import (
    NUMBER,
    AmbiguousError,
    day_meanings,
    number_meanings,
    shown_notation,
    split_clock,
    with_exponent,
)

Value = TypeVar('Value', float, date)

_ACTIVITY = re.compile(rf'({NUMBER}) ?([^\W\d]*)( ?\({NUMBER} ?[^\W\d]+\))?')
_UN_NUMBER = re.compile(r'(?:un)?[ -]*(\d)[ ,.\']?(\d{3})(?:[.,]0+)?', re.IGNORECASE)
_EXCEPTED = ('UN2908', 'UN2909', 'UN2910', 'UN2911', 'UN3507')
_NO_TAG = re.compile(r'\(?(no|none|no tag|untagged|not tagged|n/?a|[-\u2013\u2014]+)\)?')
_DAY_NUMBER = re.compile(r'[3-6]\d{4}([.,]\d+)?|0[.,]\d{3,}')
_DAYS = ('activity_date', 'due', 'due_date')
# The option that decides a cell with two meanings, and what its user is asked to do.
_DECIMAL_MARK = 'decimal_mark', 'choose the decimal mark, or write it as 1234 or 1.2340'
_DATE_ORDER = 'date_order', 'choose the order of day and month, or write dates as 2027-01-31'


class ConsignmentValues:
    """A converter of rows. A notation that some cells show also holds for those with two."""

    def __init__(self, rows: ConsignmentRows, date_order: str, decimal_mark: str) -> None:
        if date_order not in ('', 'dmy', 'mdy') or decimal_mark not in ('', '.', ','):
            raise UserError('the order of dates is dmy or mdy, and the decimal mark is . or ,')
        self._rows, self._noted = rows, defaultdict[str, list[ConsignmentRow]](list)
        cells = {row[fact] for row in rows.rows for fact in _DAYS}
        self._day_meanings = cache(day_meanings)
        days = (self._day_meanings(split_clock(cell)[0]) for cell in cells)
        self._date_order = date_order or shown_notation(days)
        typed = (row for row in rows.rows if not rows.is_number(row, 'activity'))
        amounts = filter(
            None, (_ACTIVITY.fullmatch(with_exponent(row['activity'])) for row in typed)
        )
        self._decimal_mark = decimal_mark or shown_notation(number_meanings(a[1]) for a in amounts)
        self._stops: dict[str, str] = {}  # each as it was first spelt
        self._others = self._other_columns()

    def package(self, row: ConsignmentRow) -> Package:
        other = {heading: row.cells[i] for heading, i in self._others.items() if row.cells[i]}
        number = _UN_NUMBER.fullmatch(row['un_number'])
        un_number = f'UN{number[1]}{number[2]}' if number else row['un_number']
        declined = bool(_NO_TAG.fullmatch(row.typed('tag').lower()))
        tag = '' if declined else row['tag']
        untagged = declined or (not tag and un_number.startswith(_EXCEPTED))
        if not tag:
            self._note(row, 'no tag, so not guarded' if untagged else 'no tag yet; pair one')
        if not (nuclide := canonical_nuclide(row['nuclide'])) and row['nuclide']:
            self._note(row, 'the nuclide is not one known nuclide, and is kept as text')
        activity, activity_bq = self._activity(row)
        activity_date = self._moment(row, 'activity_date', 'activity_time')
        if not activity_date[:4].isdigit():
            activity_date = ''
            for fact in filter(row.__getitem__, ('activity_date', 'activity_time')):
                other[self._rows.heading(fact)] = row[fact]
                self._note(row, "the activity's date is not a date, and is kept as text")
        due = self._moment(row, 'due_date', 'due')
        return Package(
            name=row['package'],
            tag=tag,
            description=row['description'],
            untagged=untagged,
            un_number=un_number,
            nuclide=nuclide or row['nuclide'],
            activity=activity,
            activity_bq=activity_bq,
            activity_date=activity_date,
            consignee=row['consignee'],
            stop=self._stop(row),
            due=due.replace('T', ' ') or f'{row["due_date"]} {row["due"]}'.strip(),
            other=other,
        )

    def position(self, row: ConsignmentRow) -> Position | None:
        """Return the position of a row's stop, if it has one."""
        if not (row['latitude'] or row['longitude']):
            return None
        return Position(self._degrees(row, 'latitude', 90), self._degrees(row, 'longitude', 180))

    def notes(self) -> list[str]:
        """Return the notes on the packages so far."""
        return [self._rows.about_lines(rows, text) for text, rows in self._noted.items()]

    def _note(self, row: ConsignmentRow, text: str) -> None:
        if row not in self._noted[text][-1:]:
            self._noted[text].append(row)

    def _other_columns(self) -> dict[str, int]:
        rows, others = self._rows, dict[str, int]()
        taken = {rows.heading(fact).casefold() for fact in rows.columns}
        for index, name in enumerate(rows.table.names):
            if index not in rows.columns.values():
                heading = ' '.join(name.split())[: MAX_NAME_CHARACTERS - 20]
                if not heading or heading.casefold() in taken:
                    heading = f'{heading} (column {index + 1})'.strip()
                taken.add(heading.casefold())
                others[heading] = index
        return others

    def _stop(self, row: ConsignmentRow) -> str:
        """Without a column for stops, each consignee is one."""
        fact = 'stop' if row['stop'] or not row['consignee'] else 'consignee'
        if len(row[fact]) > MAX_NAME_CHARACTERS:
            cause = f'is longer than the limit of {MAX_NAME_CHARACTERS} characters for a stop'
            raise UserError(self._rows.about(row, fact, cause))
        if not row[fact] and 'stop' in row.columns:
            self._note(row, 'no stop')
        return self._stops.setdefault(row[fact].casefold(), row[fact])

    def _activity(self, row: ConsignmentRow) -> tuple[str, float]:
        """Return it as declared, but with a decimal point and its unit; and in becquerels."""
        rows, text = self._rows, row['activity']
        found = _ACTIVITY.fullmatch(with_exponent(text))
        meanings = number_meanings(found[1]) if found else {}
        named = (found and found[2]) or row['unit']
        unit = activity_unit(named) if named else rows.unit
        if not (found and meanings):
            if text:
                self._note(row, 'the activity is not one number, and is kept as text')
            has_unit = not re.search(r'\d$', text)
            return text if has_unit else f'{text} {unit or named}'.strip(), 0.0
        if not unit:
            cause = f'has the unknown unit {named!r}' if named else 'has no unit'
            cure = 'write one such as GBq or mCi, in the cell or in the heading'
            raise UserError(rows.about(row, 'activity', f'{cause}; {cure}'))
        mark = '.' if rows.is_number(row, 'activity') else self._decimal_mark
        amount = self._one(row, 'activity', meanings, mark)
        if (activity_bq := becquerels(amount, unit)) > 1e21:
            raise UserError(rows.about(row, 'activity', 'is too large; check its unit'))
        return f'{_in_words(amount)} {unit}{found[3] or ""}', activity_bq

    def _moment(self, row: ConsignmentRow, *facts: str) -> str:
        """Return ISO 8601 for a date, a time of day or both; '' if a cell holds anything else."""
        day: date | None = None
        clock: time | None = None
        for fact in filter(row.__getitem__, facts):
            text = row[fact]
            if _DAY_NUMBER.fullmatch(text):
                text = _from_day_number(float(text.replace(',', '.')), self._rows.sheet.day_zero)
                self._note(row, "a spreadsheet's day number is read as a date or time; check it")
            rest, its_clock = split_clock(text, bare=fact in ('due', 'activity_time'))
            if rest:
                if not (meanings := self._day_meanings(rest)):
                    return ''
                day = self._one(row, fact, meanings, self._date_order)
            clock = its_clock or clock
        if not clock:
            return day.isoformat() if day else ''
        moment = datetime.combine(day, clock) if day else clock
        return moment.isoformat(timespec='seconds' if clock.second else 'minutes')

    def _one(
        self, row: ConsignmentRow, fact: str, meanings: dict[str, Value], notation: str
    ) -> Value:
        """Return the meaning of a cell: its only one, or that in the table's notation."""
        if len(set(meanings.values())) == 1:
            return next(iter(meanings.values()))
        if notation:
            return meanings[notation]
        option, cure = _DECIMAL_MARK if fact == 'activity' else _DATE_ORDER
        choices = {choice: _in_words(value) for choice, value in meanings.items()}
        cause = f'can mean {" or ".join(choices.values())}; {cure}'
        raise AmbiguousError(self._rows.about(row, fact, cause), option, choices)

    def _degrees(self, row: ConsignmentRow, fact: str, limit: int) -> float:
        text = row[fact].replace(',', '.').replace('\N{MINUS SIGN}', '-').rstrip('°')
        if not re.fullmatch(r'[-+]?\d+(\.\d+)?', text) or abs(float(text)) > limit:
            cause = f'must be degrees from -{limit} to {limit}, such as 48.1372'
            raise UserError(self._rows.about(row, fact, cause))
        return float(text)


def _from_day_number(days: float, day_zero: datetime) -> str:
    moment = day_zero + timedelta(minutes=round(days * 24 * 60))
    return f'{moment:%H:%M}' if days < 1 else f'{moment:%Y-%m-%d %H:%M}'.removesuffix(' 00:00')


def _in_words(value: float | date) -> str:
    return f'{value.day} {value:%B %Y}' if isinstance(value, date) else f'{value:.12g}'
