"""Compare two versions of a vehicle file, and combine parts of both."""

import io
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode

from rssi_common.boards import Tag
from rssi_common.errors import UserError
from rssi_common.settings import NodeSettings
from rssi_common.vehicle import Vehicle
from rssi_common.yaml_file import Entry

# What is accepted or held back as a whole: one board, or any other top-level key.
Part = tuple[str, ...]
SettingsClasses = Mapping[str, type[NodeSettings]]

DATA: Part = ('data',)
MANIFEST: tuple[Part, ...] = (('packages',), ('shipment',), ('shipment_entered',))

_BOARDS = ('tags', 'anchors')
_DRAWING: tuple[Part, ...] = (('box',), ('markers',))
_MAX_DEPTH = 3  # packages, one package, and its further columns


def parts_of(vehicle: Vehicle) -> dict[Part, Any]:
    """Return what was typed for each part, as texts, lists and dicts."""
    parts: dict[Part, Any] = {}
    for entry in vehicle.source:
        key = entry.key.lower()
        if key in _BOARDS:
            parts |= {(key, board.key): _typed(board) or {} for board in entry}
        elif typed := _typed(entry):
            parts[key,] = typed
    return parts


def section_errors(vehicle: Vehicle, classes: SettingsClasses) -> dict[Part, str]:
    """Return what is wrong with each node's section that would keep the node from starting."""
    errors: dict[Part, str] = {}
    for node in vehicle.sections:
        section = vehicle.source[node]
        try:
            if node not in classes:
                raise section.error('has no working node: install its package again')
            vehicle.settings(classes[node])
        except UserError as error:
            errors[node,] = str(error)
        except Exception as error:  # a third party's check must not stop the detector
            errors[node,] = str(section.error(f'could not be checked: {error!r}'))
    return errors


def is_harmless(
    part: Part, old: Vehicle, new: Vehicle, tags_in_custody: Collection[str], nodes: SettingsClasses
) -> bool:
    """Return whether a change of this part is known not to weaken the guarding of these tags."""
    key, name = part[0], part[-1]
    if part in MANIFEST or part in _DRAWING:  # the guard has its own rules for the manifest
        return True
    if key == 'tags':
        return _is_harmless_for_tag(old.tags.get(name), new.tags.get(name), name in tags_in_custody)
    if key == 'anchors':
        before, after = old.anchors.get(name), new.anchors.get(name)
        return bool(before and after and replace(before, position_m=after.position_m) == after)
    # What is left is harmless only as another spelling of the same value.
    if key in nodes:
        with suppress(Exception):  # as in `section_errors`
            return old.settings(nodes[key]) == new.settings(nodes[key])
        return False
    return hasattr(old, key) and getattr(old, key) == getattr(new, key)


def describe(part: Part, old: Any, new: Any) -> str:
    """Return a change in words. Of values, only numbers and switches: text may hold a secret."""
    name = '.'.join(part)
    if old is None and new and isinstance(new, dict):
        old = {}  # so that each new value is named
    if old is None or new is None:
        return f'{name} {"added" if old is None else "removed"}'
    if isinstance(old, dict) and isinstance(new, dict):
        keys = [key for key in old | new if old.get(key) != new.get(key)]
        return ', '.join(_change(f'{name}.{key}', old.get(key), new.get(key)) for key in keys)
    return _change(name, old, new)


def combined(new: Mapping[Part, Any], old: Mapping[Part, Any], held: Iterable[Part]) -> bytes:
    """Return a vehicle file with the new parts, except those that are held as they were."""
    document: dict[str, Any] = {}
    for part, typed in {**new, **{part: old.get(part) for part in held}}.items():
        if typed is not None:
            (document.setdefault(part[0], {}) if part[1:] else document)[part[-1]] = typed
    yaml, text = YAML(), io.BytesIO()
    yaml.width = 10_000
    yaml.dump(document, text)
    return text.getvalue()


def _is_harmless_for_tag(old: Tag | None, new: Tag | None, in_custody: bool) -> bool:
    if in_custody:  # only a seal may be fitted where there was none
        return bool(old and new and replace(old, seal=old.seal or new.seal) == new)
    # Plain lines and serial ports open a way into the driver, whichever tag has them.
    return not new or (new.plain, new.serial) in [(False, ''), old and (old.plain, old.serial)]


def _change(name: str, old: Any, new: Any) -> str:
    values = ['the default' if value is None else str(value) for value in (old, new)]
    shown = r'the default|-?[\d.]+|true|false|yes|no|on|off|beacon|duty|scan'
    if all(re.fullmatch(shown, value, re.IGNORECASE) for value in values):
        return f'{name} from {values[0]} to {values[1]}'
    return f'{name} changed'


def _typed(entry: Entry, depth: int = _MAX_DEPTH) -> Any:
    if isinstance(entry.node, MappingNode) and depth:
        return {each.key: _typed(each, depth - 1) for each in entry}
    return None if entry.is_empty else entry.value
