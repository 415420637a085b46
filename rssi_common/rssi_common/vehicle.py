"""The vehicle file: one truck's anchors, tags, packages, model and node settings."""

import io
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from ruamel.yaml import YAML
from ruamel.yaml.constructor import RoundTripConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode

from rssi_common.boards import Anchor, Network, Tag
from rssi_common.errors import UserError
from rssi_common.plugins import installed_nodes
from rssi_common.readings import MAX_ANCHORS
from rssi_common.settings import (
    REQUIRED,
    NodeSettings,
    Setting,
    setting,
    settings_of,
)
from rssi_common.shipment import Package, check_name
from rssi_common.storage import locked_file, write_atomic
from rssi_common.yaml_file import Entry, Record, check_size, parse_yaml, read_bounded, suggest

VERSION = 1
MAX_TAGS = 1000
_GROUPS = ('version', 'box', 'network', 'anchors', 'tags', 'packages')

# A tag's name goes on the wire and names its key file.
TAG_NAME = re.compile(r'[A-Za-z0-9][A-Za-z0-9_.-]{0,31}')

_TEXT = Setting('text', str, '', '', None, ())

Settings = TypeVar('Settings', bound=NodeSettings)


@dataclass(frozen=True)
class Box:
    """The cargo box, for drawing and for the guided survey."""

    length_m: float = setting(3.0, 'From the door sill to the front wall.', limits=(0.5, 30))
    width_m: float = setting(1.6, 'Between the side walls.', limits=(0.5, 10))
    height_m: float = setting(1.55, 'From the floor to the roof.', limits=(0.5, 10))
    floor_m: float = setting(0.75, 'Of the floor above the ground.', limits=(0, 5))


@dataclass(frozen=True)
class Vehicle:
    """A vehicle file that has been checked. Paths in it count from its own folder."""

    source: Entry = field(repr=False, compare=False)
    content: bytes = field(repr=False, compare=False)
    box: Box
    network: Network
    anchors: Mapping[str, Anchor]
    tags: Mapping[str, Tag]
    packages: Mapping[str, Package]
    sections: tuple[str, ...] = field(compare=False)  # every other top-level key: nodes' names
    name: str = setting(REQUIRED, 'What people call the vehicle.')
    shipment: str = setting('', 'The name or number of the shipment that `packages` lists.')
    shipment_entered: str = setting(
        '', 'When `manifest` entered it. Another value begins a new shipment of the same name.'
    )
    model: str = setting('model.npz', 'The file that `rssi-guard train` wrote.')
    keys: str = setting('keys', 'The folder of the keys of boards and operators.')
    data: str = setting('data', 'The folder of the journal, the saved state and the bags.')
    last_good: bool = field(default=False, compare=False)  # whether this is the copy, not the file

    @property
    def path(self) -> Path:
        return self.source.file

    @property
    def model_path(self) -> Path:
        return self.resolve(self.model)

    @property
    def keys_path(self) -> Path:
        return self.resolve(self.keys)

    @property
    def data_path(self) -> Path:
        return self.resolve(self.data)

    def resolve(self, path: str) -> Path:
        """Return the place of a file that the vehicle file names."""
        return self.path.absolute().parent / Path(path).expanduser()

    def settings(self, record: type[Settings]) -> Settings:
        """Return one node's section, with defaults for what it leaves out."""
        return self.source[record.NODE].read(record)


def load_vehicle(path: str | Path) -> Vehicle:
    """Read and check a vehicle file, apart from the keys in the sections of its nodes."""
    return check_sections(parse_vehicle(Path(path), read_bounded(Path(path))))


def check_sections(vehicle: Vehicle, accepted: Collection[str] = ()) -> Vehicle:
    """Return the vehicle if each section is `accepted`, or belongs to an installed node.

    A last good copy always passes: removing a node's package must not stop the guard.
    """
    if not vehicle.last_good:
        _check_installed(vehicle.source, [s for s in vehicle.sections if s not in accepted])
    return vehicle


def _check_installed(top: Entry, sections: Collection[str]) -> None:
    for name in sections:
        if name not in installed_nodes():
            advice = suggest(name, [*_own_keys(), *installed_nodes()])
            raise top[name].error(f'is not a known key. {advice}')


def _own_keys() -> list[str]:
    return [*(each.name for each in settings_of(Vehicle)), *_GROUPS]


@lru_cache(maxsize=2)  # a file and its last good copy are usually the same
def parse_vehicle(path: Path, content: bytes) -> Vehicle:
    """Check the content of a vehicle file, apart from what `check_sections` checks."""
    top = parse_yaml(path, content)
    if top['version'].is_empty:
        raise top.error(f'lacks "version: {VERSION}". `rssi-guard init` writes a vehicle file')
    if top['version'].value != str(VERSION):
        raise top['version'].error(f'must be {VERSION}: this release reads no other')
    own_keys = _own_keys()
    sections = tuple(entry.key.lower() for entry in top if entry.key.lower() not in own_keys)
    try:
        return _read_vehicle(top, content, sections)
    except UserError:
        _check_installed(top, sections)  # a mistyped key is the likely cause
        raise


def _read_vehicle(top: Entry, content: bytes, sections: tuple[str, ...]) -> Vehicle:
    vehicle = top.read(
        Vehicle,
        others=(*_GROUPS, *sections),
        sections=sections,
        source=top,
        content=content,
        box=top['box'].read(Box),
        network=top['network'].read(Network),
        anchors=_named(top['anchors'], Anchor, MAX_ANCHORS),
        tags=_named(top['tags'], Tag, MAX_TAGS),
        packages=_named(top['packages'], Package, MAX_TAGS),
    )
    _check_tags(vehicle)
    return vehicle


class _TextKeys(RoundTripConstructor):
    """Keys are names, as in `load_vehicle`. YAML itself would read the tag 007 as the number 7."""

    def flatten_mapping(self, node: MappingNode) -> Any:
        for key, _ in node.value:
            key.tag = 'tag:yaml.org,2002:str'
        return super().flatten_mapping(node)


@contextmanager
def editing(path: str | Path) -> Iterator[Any]:
    """Yield a vehicle file as nested dicts. It is saved, comments kept, if it is still valid.

    Other commands wait meanwhile, so whatever the edit depends on is to be read inside the block.
    """
    with locked_file(Path(path)), _edited(Path(path)) as document:
        yield document


@contextmanager
def _edited(path: Path) -> Iterator[Any]:
    load_vehicle(path)
    yaml = YAML()
    yaml.Constructor = _TextKeys
    yaml.preserve_quotes = True
    yaml.width = 100
    try:
        document = yaml.load(path.read_bytes())
    except (ValueError, YAMLError):  # such as the date 2027-14-01
        raise UserError(
            f'{path} was not changed: put quotes around names that look like dates or numbers'
        ) from None
    for key in [key for key in document if key != key.lower()]:
        document.insert(list(document).index(key), key.lower(), document.pop(key))
    before, after = io.StringIO(), io.StringIO()
    yaml.dump(document, before)
    yield document
    yaml.dump(document, after)
    edited = _with_headings(after.getvalue(), before.getvalue()).encode()
    try:
        check_size(path, edited)
        check_sections(parse_vehicle(path, edited))
    except UserError as error:  # its line is one of a text that nobody will see
        problem = re.sub(r'^, line \d+', '', str(error).removeprefix(str(path)))
        raise UserError(f'{path} was not changed{problem}') from None
    write_atomic(path, edited)


def _with_headings(after: str, before: str) -> str:
    """Put back comments between sections. YAML ties them to the entry above, which may be gone."""
    for comments, key in re.findall(r'^((?:\n*#.*\n)+\n*)(\w+:|\Z)', before, re.MULTILINE):
        if comments.strip() not in after:
            below = re.search(f'^{key}', after, re.MULTILINE) if key else None
            place = below.start() if below else len(after)
            after = after[:place] + comments + after[place:]
    return after


def _named(group: Entry, record: type[Record], limit: int) -> dict[str, Record]:
    entries = list(group)
    if len(entries) > limit:
        raise group.error(f'has {len(entries)} entries; the limit is {limit}')
    for entry in entries:
        try:
            check_name(entry.key)
        except ValueError as problem:
            raise replace(group, line=entry.line).error(f'has a name that {problem}') from None
    return {entry.key: _read_named(entry, record) for entry in entries}


def _read_named(entry: Entry, record: type[Record]) -> Record:
    if record is not Package:
        return entry.read(record, name=entry.key)
    other = {}
    for column in entry['other']:
        try:
            other[column.key] = _TEXT.check('' if column.is_empty else column.value)
        except ValueError as problem:
            raise column.error(str(problem)) from None
    return entry.read(record, others=['other'], name=entry.key, other=other)


def _check_tags(vehicle: Vehicle) -> None:
    for entry in vehicle.source['tags']:
        if not TAG_NAME.fullmatch(entry.key):
            raise entry.error('needs a name of at most 32 letters, digits, "-", "_" and "."')
    carried_by: dict[str, str] = {}
    for entry in vehicle.source['packages']:
        tag = vehicle.packages[entry.key].tag
        if not tag:
            continue
        if tag not in vehicle.tags:
            raise entry['tag'].error(f'"{tag}" is not under tags. {suggest(tag, vehicle.tags)}')
        if carried_by.setdefault(tag, entry.key) != entry.key:
            raise entry['tag'].error(f'"{tag}" is already on package "{carried_by[tag]}"')
