"""One declaration of each setting, which serves the vehicle file, ROS parameters and the docs."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import MISSING, dataclass, field, fields
from typing import Any, ClassVar, get_args, get_origin, get_type_hints

MAX_NAME_CHARACTERS = 100  # of a board, a package or a stop
MAX_TEXT_CHARACTERS = 500
REQUIRED: Any = MISSING


def setting(
    default: Any,
    description: str,
    *,
    limits: tuple[float, float] | None = None,
    choices: Sequence[str] = (),
) -> Any:
    """Declare a field of a frozen dataclass: a bool, int, float or str, or a tuple of one."""
    return field(
        default=default, metadata={'description': description, 'limits': limits, 'choices': choices}
    )


@dataclass(frozen=True)
class Setting:
    """What `setting` declared."""

    name: str
    kind: Any
    default: Any
    description: str
    limits: tuple[float, float] | None
    choices: Sequence[str]

    @property
    def is_list(self) -> bool:
        return get_origin(self.kind) is tuple

    @property
    def item_kind(self) -> type:
        return get_args(self.kind)[0] if self.is_list else self.kind

    def check(self, value: object) -> Any:
        """Return the value as its declared type, or raise ValueError with what it must be."""
        if not self.is_list:
            return self._check_item(value)
        if isinstance(value, str) or not isinstance(value, Sequence):
            raise ValueError(f'must be a list in square brackets, not {_shown(value)}')
        return tuple(self._check_item(item) for item in value)

    def _check_item(self, value: object) -> Any:
        if self.item_kind is str:
            return self._check_text(value)
        if self.item_kind is not bool:
            return self._check_number(value)
        if str(value).lower() not in ('true', 'false', 'yes', 'no', 'on', 'off'):
            raise ValueError(f'must be true or false, not {_shown(value)}')
        return str(value).lower() in ('true', 'yes', 'on')

    def _check_text(self, value: object) -> str:
        if not isinstance(value, str) or '\n' in value:
            raise ValueError(f'must be one line of text, not {_shown(value)}')
        check_printable(value)
        if len(value) > MAX_TEXT_CHARACTERS:
            raise ValueError(f'must have at most {MAX_TEXT_CHARACTERS} characters')
        if self.choices and value.lower() not in self.choices:
            raise ValueError(f'must be one of {", ".join(self.choices)}, not {_shown(value)}')
        return value.lower() if self.choices else str(value)

    def _check_number(self, value: Any) -> float:
        try:
            number = self.item_kind(value)
        except (TypeError, ValueError):
            wanted = 'a whole number' if self.item_kind is int else 'a number such as 2.5'
            raise ValueError(f'must be {wanted}, not {_shown(value)}') from None
        low, high = self.limits or (-1e9, 1e9)
        if not (low <= number <= high and math.isfinite(number)):
            raise ValueError(f'must be from {low:g} to {high:g}, not {_shown(value)}')
        return number


def check_printable(text: str) -> None:
    """Raise ValueError with the first character that a person could not see or type."""
    for place, character in enumerate(text, 1):
        if not character.isprintable():
            name = f'U+{ord(character):04X} {unicodedata.name(character, "")}'.strip()
            raise ValueError(f'has the invisible character {name} at place {place}: type it again')


def _shown(value: object) -> str:
    if isinstance(value, str | int | float):
        return f'{value!r:.60}'
    return 'a list' if isinstance(value, Sequence) else 'a group of keys'


def settings_of(record: Any) -> list[Setting]:
    """Return the settings that a dataclass declares."""
    kinds = get_type_hints(record)
    return [
        Setting(each.name, kinds[each.name], each.default, **each.metadata)
        for each in fields(record)
        if each.metadata
    ]


@dataclass(frozen=True)
class NodeSettings:
    """The parameters of one node, which are also the keys of its section in the vehicle file.

    A subclass may raise ValueError from `__post_init__` for values that contradict each other.
    """

    NODE: ClassVar[str]

    watchdog_s: float = setting(
        8.0,
        'The kernel ends the process if it hangs for this long, so that it is restarted. '
        '0 turns that off, for a debugger.',
        limits=(0, 600),
    )

    @property
    def wanted(self) -> bool:
        """Whether the node is to be started at all."""
        return True
