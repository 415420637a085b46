"""YAML that people edit: read into dataclasses, with errors that name the file and the line."""

import difflib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from rssi_common.errors import UserError
from rssi_common.settings import REQUIRED, settings_of

MAX_BYTES = 1_000_000
_MERGE = 'tag:yaml.org,2002:merge'
_NULL = 'tag:yaml.org,2002:null'

Record = TypeVar('Record')


@dataclass(frozen=True)
class Entry:
    """A key with what stands under it.

    Values stay as they were typed until a setting gives them a type. So a package named 007, no or
    2027-01-02 keeps that name.
    """

    file: Path
    key: str
    place: str
    line: int
    node: Node | None

    def error(self, problem: str) -> UserError:
        """Return an error that points at this entry."""
        return UserError(f'{self.file}, line {self.line}: {self.place or "the file"} {problem}')

    def __iter__(self) -> Iterator['Entry']:
        """Yield the entries under this one."""
        if self.is_empty:
            return
        if not isinstance(self.node, MappingNode):
            raise self.error('must hold "key: value" lines')
        seen = set()
        for key, value in self.node.value:
            if not isinstance(key, ScalarNode) or key.tag == _MERGE:
                raise self.error('must have plain text for its keys')
            entry = self._below(key.value, key.start_mark.line + 1, value)
            if entry.key.casefold() in seen:
                raise entry.error('is given twice')
            seen.add(entry.key.casefold())
            yield entry

    def __getitem__(self, key: str) -> 'Entry':
        """Return the entry with this key in any letter case, or an empty one."""
        found = (entry for entry in self if entry.key.lower() == key)
        return next(found, self._below(key, self.line, None))

    @property
    def is_empty(self) -> bool:
        return self.node is None or self.node.tag == _NULL

    @property
    def value(self) -> object:
        """The text or the list of texts that was typed. Anything deeper is never a valid value."""
        if isinstance(self.node, SequenceNode):
            return [item.value if isinstance(item, ScalarNode) else [] for item in self.node.value]
        return self.node.value if isinstance(self.node, ScalarNode) else {}

    def read(self, record: type[Record], others: Collection[str] = (), **given: Any) -> Record:
        """Build a dataclass of settings. `others` are further keys, which the caller reads."""
        settings = {setting.name: setting for setting in settings_of(record)}
        values = {}
        for entry in self:
            key = entry.key.lower()
            if key not in settings and key not in others:
                raise entry.error(f'is not a known key. {suggest(key, [*settings, *others])}')
            if key in settings and not entry.is_empty:
                try:
                    values[key] = settings[key].check(entry.value)
                except ValueError as problem:
                    raise entry.error(str(problem)) from None
        for setting in settings.values():
            if setting.default is REQUIRED and setting.name not in values:
                raise self.error(f'lacks "{setting.name}". {setting.description}')
        try:
            return record(**values, **given)
        except ValueError as problem:
            raise self.error(f'is not valid: {problem}') from None

    def _below(self, key: str, line: int, node: Node | None) -> 'Entry':
        return Entry(self.file, key, f'{self.place}.{key}' if self.place else key, line, node)


def suggest(typed: str, known: Collection[str]) -> str:
    """Return a sentence that helps with a misspelt name."""
    if close := difflib.get_close_matches(typed, known, 1):
        return f'Did you mean "{close[0]}"?'
    return f'Known: {", ".join(list(known)[:30]) or "none"}.'


def read_bounded(path: Path) -> bytes:
    """Return the content of a file that is small enough to be meant for us."""
    with open(path, 'rb') as file:
        content = file.read(MAX_BYTES + 1)
    check_size(path, content)
    return content


def check_size(path: Path, content: bytes) -> None:
    """Refuse content that `read_bounded` would refuse."""
    if len(content) > MAX_BYTES:
        raise UserError(f'{path}: larger than the limit of {MAX_BYTES:,} bytes')


def parse_yaml(path: Path, content: bytes) -> Entry:
    """Return the top of a document. `path` is for messages."""
    try:
        return Entry(path, '', '', 1, YAML(typ='safe', pure=True).compose(content))
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1
        raise UserError(f'{path}, line {line}: not valid YAML: {error.problem}') from None
    except RecursionError:
        raise UserError(f'{path}: nested too deeply') from None
    except YAMLError:
        raise UserError(f'{path}: not a text file in UTF-8 or UTF-16') from None
