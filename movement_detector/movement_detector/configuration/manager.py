"""The manager of the vehicle's files: it applies edits, and reports them and any damage."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from movement_detector.configuration.copies import LastGoodCopies
from movement_detector.configuration.files import Edit, ModelFile, Review, SecretFile, VehicleFile
from movement_detector.configuration.vehicle_edits import SettingsClasses
from movement_detector.custody.action import Action, ActionResult
from movement_detector.custody.vehicle import VehicleGuard
from movement_detector.model import Model
from movement_detector.persistence import shipment_copy
from rssi_common import keys, operators
from rssi_common.background import BackgroundWriter
from rssi_common.causes import Cause, Level
from rssi_common.events import Kind
from rssi_common.last_good import copy_of, custody_marker, model_copy
from rssi_common.settings import MAX_TEXT_CHARACTERS
from rssi_common.storage import file_version
from rssi_common.vehicle import Vehicle

COPIES = 'last good copies'
RETRY_S = 2.0
CLOSE_S = 2.0
APPROVE_WAIT_S = 2.0
BLOCKED_S = 10.0  # a look at the files that takes longer is a fault
MAX_EDITS_NAMED = 20


class ConfigurationManager:
    """The vehicle file, keys, operators and model that are in force.

    While packages are in custody, an edit that is not known to be harmless waits for an operator.
    A replay has `live` false: it applies edits at once, and keeps no copies.

    A thread watches and parses the files. The caller's thread touches them only when there is
    something to review and the disk has just answered, so a blocked disk delays no alarm.
    """

    def __init__(
        self,
        running: Vehicle,
        classes: SettingsClasses,
        use_model: Callable[[Model], None],
        *,
        live: bool = True,
    ) -> None:
        self.vehicle = running  # as `load_in_force` gives it to the other nodes
        self._file = VehicleFile(running, classes)
        self._need_restart = {*classes, 'network'}
        self._keys = SecretFile('keys', keys.parse_keys, _key_needs_approval)
        self._operators = SecretFile('operators', operators.parse_operators, lambda *_: False)
        self._model, self._use_model = ModelFile(), use_model
        self._model_in_use: Model | None = None
        self._writer = BackgroundWriter(COPIES) if live else None
        self._watcher = BackgroundWriter('file watcher') if live else None
        self._versions: object = None  # the watcher's newest result
        self._watched_s = math.inf  # when its job was submitted
        self._last: Review | None = None
        self._seen: object = None
        self._shown: dict[tuple[Level, Cause, str], str] = {}
        self._reviewed_s = -math.inf
        self._written, self._write_problem = True, ''

    @property
    def problem(self) -> str:
        """What is wrong with the vehicle file, if anything."""
        return self._file.problem

    @property
    def model_problems(self) -> dict[str, str]:
        """Why there is no model at all, by subject."""
        return {} if self._model.in_force else {'model': self._model.problem}

    def is_behind(self, guard: VehicleGuard) -> bool:
        """Return whether custody has begun or ended since the last review. It is cheap."""
        in_custody = bool(self._writer) and any(each.in_custody for each in guard.manifest)
        return in_custody != self._in_custody

    def poll(self, guard: VehicleGuard, now_s: float) -> None:
        """Review the files, if they or the tags in custody have changed."""
        if not (self._watcher and self._last):
            self._read_versions()
            self._review_if_due(guard, now_s)
        elif self._watcher.wait(0):
            self._review_if_due(guard, now_s)
            self._watched_s = now_s
            self._watcher.submit(self._watch)
        blocked = 'the disk does not answer' * (now_s - self._watched_s > BLOCKED_S)
        disk = Level.FAULT, Cause.STORAGE_FAILED, guard.present
        guard.conditions.update(*disk, self._write_problem or blocked, COPIES)

    def approve(self, guard: VehicleGuard, action: Action) -> ActionResult:
        """Put the edits that wait into use, for an operator whose credential has been checked."""
        if len(action.reason) > MAX_TEXT_CHARACTERS:
            return ActionResult(False, f'a reason has at most {MAX_TEXT_CHARACTERS} characters')
        if self._watcher and not self._watcher.wait(APPROVE_WAIT_S):
            return ActionResult(False, 'the files are still being read. Try again')
        self._review(guard)  # so that harmless edits are not put down to the operator
        review = self._review(guard, action)
        waiting = f'Still waiting: {_listed(review.pending)}.' if review.pending else ''
        if not review.applied:
            return ActionResult(False, waiting or 'no edit is waiting')
        restart = [edit.subject for edit in review.applied if edit.subject in self._need_restart]
        advice = f'Restart the nodes to use {", ".join(restart)}.' if restart else ''
        sentences = f'Approved: {_listed(review.applied)}.', advice, waiting
        return ActionResult(True, ' '.join(filter(None, sentences)))

    def wait(self, timeout_s: float) -> bool:
        """Wait until the files are read and the copies written, and return whether they are."""
        return all(thread.wait(timeout_s) for thread in (self._writer, self._watcher) if thread)

    def close(self) -> None:
        if self._writer and self._watcher:
            self._watcher.close(0)
            self._writer.close(CLOSE_S)

    @property
    def _in_custody(self) -> bool:
        return bool(self._last and self._last.tags_in_custody)

    def _tags_in_custody(self, guard: VehicleGuard) -> set[str]:
        return guard.tags_in_custody if self._writer else set()

    def _secret_files(self) -> dict[Path, SecretFile]:
        folder = self._file.vehicle.keys_path
        return {folder / keys.FILE_NAME: self._keys, folder / operators.FILE_NAME: self._operators}

    def _read_versions(self) -> None:
        vehicle = self._file.vehicle
        files = [vehicle.path, *self._secret_files()]
        others = vehicle.model_path, model_copy(vehicle.path), custody_marker(vehicle)
        self._versions = [file_version(path) for path in (*files, *map(copy_of, files), *others)]

    def _watch(self) -> None:
        """Run in the watcher's thread, and never during a review."""
        self._read_versions()
        self._file.preload()
        for path, file in self._secret_files().items():
            file.preload(path)
        self._model.preload(self._file.vehicle.model_path)

    def _review_if_due(self, guard: VehicleGuard, now_s: float) -> None:
        seen = self._tags_in_custody(guard), self._versions
        unsettled = not self._written or self._file.problem or self._damage()
        if seen != self._seen or (unsettled and now_s - self._reviewed_s >= RETRY_S):
            self._seen, self._reviewed_s = seen, now_s
            self._review(guard)

    def _review(self, guard: VehicleGuard, approval: Action | None = None) -> Review:
        review = Review(self._tags_in_custody(guard), bool(approval))
        if not self._last and review.tags_in_custody:
            self._model.restore(model_copy(self._file.vehicle.path))
            for path, file in self._secret_files().items():
                file.restore(path)
        self._file.review(review)
        versions = {path: file_version(path) for path in self._secret_files()}
        for path, file in self._secret_files().items():
            file.review(path, review)
        self._model.review(self._file.vehicle.model_path, review)
        if review.tags_in_custody or self._in_custody:
            _journal(guard, review.applied, approval)
        self._last = review
        self.vehicle = replace(self._file.vehicle, last_good=self._in_custody)
        self._update_guard(guard, review)
        if self._writer:
            self._writer.submit(partial(self._write, self._copies(guard, versions)))
        return review

    def _update_guard(self, guard: VehicleGuard, review: Review) -> None:
        vehicle, model = self._file.vehicle, self._model.in_force
        if vehicle.content != guard.vehicle.content:
            guard.reload(vehicle)
        if model and model.model is not self._model_in_use:
            self._model_in_use = model.model
            self._use_model(model.model)
            detail = f'{vehicle.model_path.name}, {model}'
            guard.emit(Kind.MODEL_LOADED, guard.present, detail=detail)
        pending, damage = _by_subject(review.pending), self._damage()
        self._replace_conditions(
            guard,
            {
                (Level.FAULT, Cause.BAD_VEHICLE_FILE, ''): self.problem,
                **{(Level.FAULT, Cause.FILE_DAMAGED, name): damage[name] for name in damage},
                **{(Level.WARNING, Cause.EDIT_PENDING, name): pending[name] for name in pending},
            },
        )

    def _replace_conditions(
        self, guard: VehicleGuard, details: dict[tuple[Level, Cause, str], str]
    ) -> None:
        """Replace the conditions that were last shown. One with another detail is raised anew."""
        for key in self._shown | details:
            if self._shown.get(key) != details.get(key):
                level, cause, subject = key
                guard.conditions.end(level, cause, guard.present, subject)
                guard.conditions.update(level, cause, guard.present, details.get(key, ''), subject)
        self._shown = details

    def _damage(self) -> dict[str, str]:
        problems = {file.subject: file.problem for file in (self._keys, self._operators)}
        problems['model'] = self._model.problem if self._model.in_force else ''
        return {subject: problem for subject, problem in problems.items() if problem}

    def _copies(
        self, guard: VehicleGuard, versions: dict[Path, tuple[int, ...] | None]
    ) -> LastGoodCopies:
        vehicle, model = self._file.vehicle, self._model.in_force
        return LastGoodCopies(
            {
                copy_of(vehicle.path): vehicle.content,
                model_copy(vehicle.path): model.content if model else None,
            },
            {path: file.content for path, file in self._secret_files().items()},
            versions,
            custody_marker(vehicle),
            self._in_custody,
            (shipment_copy.copy_path(vehicle), shipment_copy.encode_copy(guard.manifest)),
        )

    def _write(self, copies: LastGoodCopies) -> None:
        try:
            self._written, self._write_problem = copies.write(), ''
        except OSError as error:
            self._written, self._write_problem = False, str(error.strerror)  # a draft's name varies


def _key_needs_approval(group: str, name: str, review: Review) -> bool:
    return not review.accepts_all and (group == 'anchors' or name in review.tags_in_custody)


def _journal(guard: VehicleGuard, edits: list[Edit], approval: Action | None) -> None:
    operator = approval.operator if approval else ''
    reason = f'. Reason: {approval.reason}' if approval and approval.reason else ''
    for detail in _by_subject(edits).values():
        guard.emit(Kind.EDIT_APPLIED, guard.present, operator_name=operator, detail=detail + reason)


def _by_subject(edits: list[Edit]) -> dict[str, str]:
    subjects = dict.fromkeys(edit.subject for edit in edits)
    return {name: _listed(edit for edit in edits if edit.subject == name) for name in subjects}


def _listed(edits: Iterable[Edit]) -> str:
    texts = [edit.description for edit in edits]
    more = len(texts) - MAX_EDITS_NAMED
    return '; '.join(texts[:MAX_EDITS_NAMED]) + (f'; and {more} more' if more > 0 else '')
