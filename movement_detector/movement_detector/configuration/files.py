"""The four files of a vehicle. Each knows its version in force, and what differs from that."""

import hashlib
import json
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from movement_detector.configuration import vehicle_edits
from movement_detector.configuration.vehicle_edits import DATA, MANIFEST, Part, SettingsClasses
from movement_detector.model import Model, load_model
from rssi_common.errors import UserError, explain
from rssi_common.last_good import copy_of, load_copy
from rssi_common.secret_file import common_entries, read_copy, read_private
from rssi_common.storage import file_version
from rssi_common.vehicle import Vehicle, check_sections, parse_vehicle
from rssi_common.yaml_file import read_bounded

Value = TypeVar('Value')


class Edit(NamedTuple):
    """One difference between a file and the version that is in force."""

    subject: str
    description: str


@dataclass
class Review:
    """One comparison of the files with those in force: its conditions, and the edits found."""

    tags_in_custody: Collection[str]
    approved: bool = False
    applied: list[Edit] = field(default_factory=list)
    pending: list[Edit] = field(default_factory=list)

    @property
    def accepts_all(self) -> bool:
        return self.approved or not self.tags_in_custody


class _CachedReader(Generic[Value]):
    """A reader that parses a file only when it has changed. `problem` is its last error."""

    def __init__(self, read: Callable[[Path], Value]) -> None:
        self.problem = ''
        self._read = read
        self._version: object = None
        self._value: Value | None = None

    def read(self, path: Path) -> Value | None:
        if (version := (path, file_version(path))) != self._version:
            self._version, self._value, self.problem = version, None, ''
            try:
                self._value = self._read(path)
            except (UserError, OSError) as error:
                self.problem = explain(error)
                if isinstance(error, OSError):  # it may pass with no change to the file
                    self._version = None
        return self._value


class _VehicleVersion(NamedTuple):
    vehicle: Vehicle
    parts: dict[Part, Any]

    @classmethod
    def of(cls, path: Path, content: bytes) -> '_VehicleVersion':
        vehicle = parse_vehicle(path, content)
        return cls(vehicle, vehicle_edits.parts_of(vehicle))


class VehicleFile:
    """The vehicle file. The data folder stays the one in use, since custody is stored there."""

    def __init__(self, running: Vehicle, classes: SettingsClasses) -> None:
        self.problem = ''
        self._path, self._classes = running.path, classes
        self._reader = _CachedReader(lambda path: _VehicleVersion.of(path, read_bounded(path)))
        copy = load_copy(running.path)
        known = copy if copy and copy.data_path == running.data_path else running
        self._in_force = _VehicleVersion.of(running.path, known.content)

    @property
    def vehicle(self) -> Vehicle:
        return self._in_force.vehicle

    def preload(self) -> None:
        """Read the file if it has changed, so that `review` need not."""
        self._reader.read(self._path)

    def review(self, review: Review) -> None:
        old, new = self._in_force, self._reader.read(self._path)
        self.problem = self._reader.problem
        if not new:
            return
        try:  # a mistyped name must not count as the removal of a section
            check_sections(new.vehicle, accepted=old.vehicle.sections)
        except UserError as error:
            self.problem = str(error)
            return
        errors = vehicle_edits.section_errors(new.vehicle, self._classes)
        self.problem = next(iter(errors.values()), '')
        changed = [p for p in old.parts | new.parts if old.parts.get(p) != new.parts.get(p)]
        held = [p for p in changed if p in errors or not self._accepts(p, new.vehicle, review)]
        held = self._apply(new, [held, list(dict.fromkeys([*held, *MANIFEST]))], changed)
        for part in changed:
            edit = Edit(
                part[0], vehicle_edits.describe(part, old.parts.get(part), new.parts.get(part))
            )
            if part == DATA and part in held:
                advice = 'it needs a restart while no package is in custody'
                review.pending.append(Edit(edit.subject, f'{edit.description}: {advice}'))
            elif part in held and part not in errors:
                review.pending.append(edit)
            elif part not in held and part not in MANIFEST:  # the guard journals the manifest
                review.applied.append(edit)

    def _accepts(self, part: Part, new: Vehicle, review: Review) -> bool:
        if part == DATA:
            return new.data_path == self.vehicle.data_path
        return review.accepts_all or vehicle_edits.is_harmless(
            part, self.vehicle, new, review.tags_in_custody, self._classes
        )

    def _apply(
        self, new: _VehicleVersion, choices: list[list[Part]], changed: list[Part]
    ) -> list[Part]:
        """Hold back the first choice of parts that leaves a valid file, and return that choice.

        A new package, for one, cannot be listed while its new tag is held back.
        """
        for held in choices:
            if not held:
                self._in_force = new
                return held
            if set(held) >= set(changed):
                break
            with suppress(UserError):
                content = vehicle_edits.combined(new.parts, self._in_force.parts, held)
                self._in_force = _VehicleVersion.of(self._path, content)
                return held
        return changed


class SecretFile:
    """The keys or the operators. An entry that is removed or replaced is void at once."""

    def __init__(
        self,
        subject: str,
        check: Callable[[Path, bytes], object],
        needs_approval: Callable[[str, str, Review], bool],
    ) -> None:
        """`needs_approval` takes the group and the name of a new entry."""
        self.subject = subject
        self.content: bytes | None = None
        self.problem = ''
        self._check, self._needs_approval = check, needs_approval
        self._reader = _CachedReader(self._read)
        self._known = False  # whether there is an earlier version to compare with

    def restore(self, path: Path) -> None:
        """Begin with the last good copy."""
        self.content = _CachedReader(lambda copy: self._read(copy, read_bounded)).read(
            copy_of(path)
        )
        self._known = self.content is not None

    def preload(self, path: Path) -> None:
        """Read the file if it has changed, so that `review` need not."""
        self._reader.read(path)

    def review(self, path: Path, review: Review) -> None:
        old, new = _entries(self.content), self._reader.read(path)
        self.problem = self._reader.problem
        if new:
            self.content = self._without_pending(new, old, review) if self._known else new
        elif not file_version(path) and not (old and review.tags_in_custody):
            self.content, self.problem = None, ''  # as before the first was added
        elif self.content:  # a command may have removed an entry just before the damage
            with suppress(UserError, OSError):
                self.content = common_entries(self.content, read_bounded(path))
            self.content = common_entries(self.content, read_copy(path) or self.content)
        now, known, self._known = _entries(self.content), self._known, True
        for entry in old | now if known else ():
            if old.get(entry) != now.get(entry):
                change = 'changed' if entry in old else 'added'
                review.applied.append(self._edit(entry[1], change if entry in now else 'removed'))

    def _without_pending(self, new: bytes, old: dict[Part, Any], review: Review) -> bytes:
        stored = json.loads(new)
        held = [
            (group, name)
            for (group, name), value in _entries(new).items()
            if old.get((group, name)) != value and self._needs_approval(group, name, review)
        ]
        for group, name in held:
            del stored[group][name]
            review.pending.append(self._edit(name, 'added'))
        return json.dumps(stored, indent=1).encode() if held else new

    def _edit(self, name: str, change: str) -> Edit:
        return Edit(self.subject, f'{self.subject}: {name} {change}')

    def _read(self, path: Path, read: Callable[[Path], bytes] = read_private) -> bytes:
        content = read(path)
        self._check(path, content)
        return content


def _entries(content: bytes | None) -> dict[Part, Any]:
    return {
        (group, name): value
        for group, entries in json.loads(content or '{}').items()
        if isinstance(entries, dict)
        for name, value in entries.items()
    }


class _ModelVersion(NamedTuple):
    content: bytes
    model: Model

    @classmethod
    def read(cls, path: Path) -> '_ModelVersion':
        version, model, content = file_version(path), load_model(path), path.read_bytes()
        if file_version(path) != version:
            raise UserError(f'{path}: it changed while it was being read')
        return cls(content, model)

    def __str__(self) -> str:
        return f'method {self.model.method}, SHA-256 {hashlib.sha256(self.content).hexdigest()}'


class ModelFile:
    """The model. A first one is always accepted, since without one no removal is seen."""

    def __init__(self) -> None:
        self.in_force: _ModelVersion | None = None
        self._reader = _CachedReader(_ModelVersion.read)

    @property
    def problem(self) -> str:
        return self._reader.problem

    def restore(self, copy: Path) -> None:
        """Begin with the last good copy."""
        self.in_force = _CachedReader(_ModelVersion.read).read(copy)

    def preload(self, path: Path) -> None:
        """Read the file if it has changed, so that `review` need not."""
        self._reader.read(path)

    def review(self, path: Path, review: Review) -> None:
        old, new = self.in_force, self._reader.read(path)
        if not new or (old and old.content == new.content):
            return
        if not old or review.accepts_all:
            self.in_force = new
        if old:
            edits = review.applied if review.accepts_all else review.pending
            edits.append(Edit('model', f'another model, {new}'))
