"""The transmitters that were heard, and the columns that they get."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rssi_common.errors import UserError
from rssi_common.readings import MAX_ANCHORS
from rssi_common.tables.columns import is_reserved, natural_order
from rssi_common.tables.layout import column_key, column_name

MAX_TRANSMITTERS = 100_000
MAX_SHOWN = 20
# Names such as "RSSI" or "signal level" say what was measured, and not from which anchor.
QUANTITY = 'rssi?|signal|strength|level|dbm?|noise|power|quality|value|reading'
_QUALIFIER = 'wi-?fi|wlan|ble|[rt]x|avg|average|mean|min|max|raw|last|current|received|filtered'
_ONLY_A_QUANTITY = re.compile(
    rf'(?=.*(?:{QUANTITY}))(?:{QUANTITY}|{_QUALIFIER}|[\W_])+'
    r'|temp(?:erature)?|(?:[amg]|acc|accel|mag|gyro)?_?[xyz]',
    re.IGNORECASE,
)


class Transmitter(NamedTuple):
    """A network or beacon that was heard. Either part may be empty."""

    name: str
    address: str


class AnchorColumns(NamedTuple):
    """The anchors of the readings file."""

    names: tuple[str, ...]
    of_transmitter: NDArray[np.intp]  # -1 for one that is left out


class Transmitters:
    """A numbering of transmitters by their first appearance."""

    def __init__(self) -> None:
        self._indices: dict[tuple[str, str], int] = {}
        self._all: list[Transmitter] = []

    def index(self, name: str, address: str = '') -> int:
        """Return a transmitter's number, giving it one if it is new."""
        if (name, address) not in self._indices:
            if len(self._all) == MAX_TRANSMITTERS:
                raise UserError(f'there are more than {MAX_TRANSMITTERS:,} names of anchors')
            self._indices[name, address] = len(self._all)
            self._all.append(Transmitter(_printable(name), _printable(address).lower()))
        return self._indices[name, address]

    def columns(self, wanted: Sequence[tuple[str, str]]) -> AnchorColumns:
        """Return the columns for these (column, name or address) pairs; without any, for all."""
        groups = self._groups()
        if wanted:
            chosen = {_heading(name): self._find(groups, source) for name, source in wanted}
            indices = [index for group in chosen.values() for index in group]
            keys = {column_key(name) for name in chosen}
            if len(keys) < len(wanted) or len(set(indices)) < len(indices):
                raise UserError('--anchors names an anchor twice')
        else:
            chosen = {name: groups[name] for name in sorted(groups, key=natural_order)}
            for name in filter(_ONLY_A_QUANTITY.fullmatch, chosen):
                raise UserError(
                    f'{name!r} is the name of a quantity, not of an anchor. Each reading needs its '
                    "anchor's name on its own line or column; or list your anchors with --anchors"
                )
        if not 0 < len(chosen) <= MAX_ANCHORS:
            raise UserError(
                f'found {len(chosen)} named transmitters ({_listed(list(chosen))}); '
                f'choose 1 to {MAX_ANCHORS} with --anchors'
            )
        places = np.full(len(self._all), -1, np.intp)
        for place, group in enumerate(chosen.values()):
            places[group] = place
        return AnchorColumns(tuple(chosen), places)

    def _groups(self) -> dict[str, list[int]]:
        """Group transmitters by name, and by address too where only that tells them apart."""
        addresses = defaultdict(set)
        for name, address in self._all:
            addresses[column_key(name)].update({address} - {''})
        spellings: dict[str, str] = {}
        groups = defaultdict(list)
        for index, (name, address) in enumerate(self._all):
            shared = not name or len(addresses[column_key(name)]) > 1
            if label := f'{name} {address}'.strip() if shared else name:
                heading = _heading(label)
                groups[spellings.setdefault(column_key(heading), heading)].append(index)
        return groups

    def _find(self, groups: dict[str, list[int]], source: str) -> list[int]:
        key = column_key(_printable(source))
        found = [
            heading
            for heading, group in groups.items()
            if key == column_key(heading)
            or any(key in map(column_key, self._all[index]) for index in group)
        ]
        if not found:
            raise UserError(f'the anchor {source!r} was never heard; found {_listed(list(groups))}')
        if len(found) > 1:
            raise UserError(
                f'{source!r} could be any of {_listed(found)}; '
                'give each anchor by its address, as in --anchors ap1=02:00:00:00:00:01'
            )
        return groups[found[0]]


def _printable(name: str) -> str:
    """Return a name with control characters spelt out, since anyone nearby can choose it."""
    spaced = re.sub(r'\s', ' ', name)
    return column_name(''.join(c if c.isprintable() else ascii(c)[1:-1] for c in spaced))


def _heading(name: str) -> str:
    return f'anchor {name}' if is_reserved(name) else name


def _listed(names: list[str]) -> str:
    return ', '.join(map(repr, names[:MAX_SHOWN])) + ', ...' * (len(names) > MAX_SHOWN)
