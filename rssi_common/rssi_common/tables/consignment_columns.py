"""The headings under which dispatchers keep each fact of a consignment."""

import re
from collections.abc import Sequence
from itertools import pairwise

from rssi_common.nuclides import activity_unit
from rssi_common.tables.layout import Header
from rssi_common.tables.table import Table

_ID = '(id|no|nr|num|number|name|ref|reference|code|identifier)'
_DAY = '(date|day|datetime|date(and)?time)'
_REFERENCE = '(activity|act|ref|reference|cal|calib|calibration|assay|measurement|source)+'

# For each fact, its headings without spaces, signs or what stands in brackets. The first that a
# table has is used, and the others are kept as text.
_HEADINGS = {
    'package': [
        'package',
        f'(package|pkg|parcel){_ID}',
        f'packages|pkg|parcel|(container|drum|case|box){_ID}?',
        f'(item|piece|source){_ID}|item|id|name|(source)?serial{_ID}?|barcode',
    ],
    'tag': ['tag', f'(radio|rssi|security)?(tag|tracker){_ID}?'],
    'description': ['description', 'desc|(package|goods|item)description|descriptionofgoods'],
    'un_number': [f'un{_ID}?'],
    'nuclide': ['(radio)?(nuclide|isotope|nuklid|isotop)s?(name)?'],
    'activity': ['activity', '(total|max|maximum|declared|nominal|source|package)?act(ivity)?'],
    'unit': ['(activity|act)units?|unitofactivity', 'units?|uom'],
    'activity_date': [
        f'{_REFERENCE}{_DAY}|{_DAY}of{_REFERENCE}',
        '(activity|calibrated|measured)(on|at|asof)|calibrated|measured|as(of|at)(date)?',
    ],
    'activity_time': [f'{_REFERENCE}time'],
    'consignee': [
        'consignee(name)?',
        '(recipient|receiver|customer|client)(name)?',
        '(deliver|ship)to',
    ],
    'stop': [
        'stop|stopname',
        f'(delivery)?(stop|drop){_ID}?|dropoff|deliverypoint',
        'destination|(deliver|ship)to|site|(delivery)?(address|location)',
    ],
    'due': [
        '(due|delivery|arrival)time|timedue',
        'due(by|at)?|deliverby|deadline|eta|deliverydue|(delivery|time)window',
    ],
    'due_date': [f'(due|delivery|arrival){_DAY}|datedue'],
    'latitude': ['(stop)?lat(itude)?(deg)?'],
    'longitude': ['(stop)?(lon|lng|longitude)(deg)?'],
}
_PATTERNS = {fact: list(map(re.compile, headings)) for fact, headings in _HEADINGS.items()}
_WORD = re.compile(r'[^\W_]+')


def unit_in(heading: str) -> str | None:
    """Return the unit of activity that a heading names, if it names exactly one."""
    units = set(filter(None, map(activity_unit, _WORD.findall(heading))))
    return units.pop() if len(units) == 1 else None


def _plain(heading: str) -> str:
    words = _WORD.findall(re.sub(r'\(.*\)|\[.*\]|\bn[º°]', ' ', heading.casefold()))
    if any(map(activity_unit, words)):
        words = [word for word in words if word != 'in' and not activity_unit(word)] or ['activity']
    return ''.join(words)


def _candidates(headings: Sequence[str]) -> dict[str, list[int]]:
    plain, found = list(map(_plain, headings)), dict[str, list[int]]()
    for fact, patterns in _PATTERNS.items():
        for pattern in patterns:
            if columns := [index for index, text in enumerate(plain) if pattern.fullmatch(text)]:
                found.setdefault(fact, columns)
    return found


def _is_header(keys: list[str]) -> bool:
    """A title such as "Customer:, Clinic, Packages:, 12" has labels and values by turns."""
    named = [key.replace('_', ' ') for key in keys if key]
    labels = all(key.endswith(':') for key in named[::2]) and not named[1].endswith(':')
    count = any(_plain(a) == 'packages' and b.isdigit() for a, b in pairwise(named))
    facts = _candidates(named)
    return 'package' in facts and len(facts) > 1 and not (labels or count)


HEADER = Header(
    _is_header, 'a column "Package", and another such as "Tag", "Nuclide" or "Stop"', free_form=True
)


def find_columns(table: Table) -> dict[str, int]:
    """Return the column of each fact that the table has."""
    found = _candidates(table.names)
    for fact, (first, *others) in found.items():
        # The same activity is often given in two units.
        if others and not (fact == 'activity' and _differ_in_unit(table, first, others[0])):
            both = f'{table.names[first]!r} and {table.names[others[0]]!r}'
            raise table.error(f'the columns {both} mean the same; rename or remove one')
    columns = {fact: indices[0] for fact, indices in found.items()}
    if 'activity' not in columns:
        columns.pop('unit', None)
    else:
        following = max(columns['activity'], columns.get('unit', 0)) + 1
        if [*map(_plain, table.names), ''][following] == 'date':
            columns.setdefault('activity_date', following)
    return columns


def _differ_in_unit(table: Table, first: int, second: int) -> bool:
    return unit_in(table.names[first]) != unit_in(table.names[second])
