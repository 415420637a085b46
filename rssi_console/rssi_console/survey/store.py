"""A vehicle's survey folder: the data, the model under test and the commissioning report."""

import os
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from movement_detector.model import load_model
from rssi_common.errors import UserError
from rssi_common.storage import file_version, lock_folder, write_atomic
from rssi_common.vehicle import Vehicle, load_vehicle
from rssi_common.yaml_file import suggest
from rssi_console.survey.coverage import Coverage, ZoneCoverage
from rssi_console.survey.data import (
    DATA,
    MODEL,
    SurveyData,
    SurveyStretch,
    TrainingResult,
    WalkOutResult,
    load_survey,
    save_survey,
    sha256_of,
)
from rssi_console.survey.layout import Layout
from rssi_console.survey.zones import zones_of

FOLDER, REPORT = 'survey', 'commissioning.html'
MAX_STRETCHES = 300


class SurveyStore:
    """An open survey folder. With `afresh`, the survey in it is moved aside for a new one.

    Only one can be open at a time. A change takes effect only once it is on the disk.
    """

    def __init__(self, vehicle: Vehicle, tag: str = '', *, afresh: bool = False) -> None:
        self.vehicle = vehicle
        self.folder = vehicle.data_path / FOLDER
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._vehicle_version: object = None
        busy = 'the survey is open on the page or in a terminal: close it'
        self.lock = lock_folder(self.folder, busy)
        try:
            if afresh or not (self.folder / DATA).exists():
                self.begin_afresh(tag)
            else:
                data = load_survey(self.folder / DATA)
                self._use(replace(data, tag=self._survey_tag(tag or data.tag)))
            self.reload_layout()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        os.close(self.lock)

    @property
    def round_s(self) -> float:
        return self.vehicle.tags[self.data.tag].round_s

    @property
    def training(self) -> TrainingResult | None:
        """The last training, if it learnt from the stretches that are in use now."""
        last = self.data.training
        current = last and (last.stretches, last.model) == (self._used_stretches, self._model)
        return last if current else None

    @property
    def tests(self) -> list[WalkOutResult]:
        """The walk-out tests of the present model."""
        return [each for each in self.data.tests if self.training and each.model == self._model]

    @property
    def in_service(self) -> bool:
        """Whether the present model was put into service, and is still the vehicle's."""
        return bool(self.training) and self.data.in_service == self._model == self._vehicle_model

    def begin_afresh(self, tag: str = '') -> None:
        """Move the survey aside and begin another, by default with the same tag."""
        if not tag:
            with suppress(UserError, OSError):
                tag = self._survey_tag(load_survey(self.folder / DATA).tag)
        data = SurveyData(self._survey_tag(tag), Layout.of(self.vehicle))
        if files := [each for each in self.folder.iterdir() if each.is_file()]:
            earlier = _unused(self.folder / 'earlier')
            earlier.mkdir()
            for file in files:
                file.rename(earlier / file.name)
        self._use(data)

    def reload_layout(self) -> bool:
        """Read the box and the anchors from the vehicle file. Return whether they changed."""
        if (version := file_version(self.vehicle.path)) == self._vehicle_version:
            return False
        self._vehicle_version, before = version, self.vehicle
        with suppress(UserError, OSError):  # the nodes report a bad file
            edited = load_vehicle(before.path)
            self.vehicle = replace(before, box=edited.box, anchors=edited.anchors)
        self._use(self.data)
        return (before.box, before.anchors) != (self.vehicle.box, self.vehicle.anchors)

    def coverage_of(self, zone: str) -> ZoneCoverage:
        """Return the coverage of the zone with this name."""
        for each in self.coverage.zones:
            if each.zone.name == zone:
                return each
        raise UserError(f'there is no zone "{zone}". {suggest(zone, self.zones)}')

    def add(self, stretch: SurveyStretch) -> None:
        if len(self.data.stretches) >= MAX_STRETCHES:
            raise UserError(f'a survey has at most {MAX_STRETCHES} stretches: begin a new one')
        self._save(stretches=[*self.data.stretches, stretch])

    def set_undone(self, number: int, undone: bool) -> None:
        self._amend(number, undone=undone)

    def relabel(self, number: int, zone: str) -> None:
        self._amend(number, zone=self.coverage_of(zone).zone.name)

    def save_forecast(self, forecast: str) -> None:
        """Record that the model in the folder was trained on the stretches that are in use."""
        model = sha256_of(self.folder / MODEL)
        self._save(training=TrainingResult(self._used_stretches, model, forecast))

    def add_walk_out(self, result: WalkOutResult) -> None:
        self._save(tests=[*self.data.tests, result])

    def put_into_service(self, by: str) -> None:
        """Write the report, and make the model the vehicle's. Former ones are kept."""
        from rssi_console.survey.report import commissioning_report  # Jinja is slow to import

        report = commissioning_report(self.vehicle, self.data, self.coverage, self.folder, by)
        self._replace(self.folder / REPORT, report.encode(), 'replaced-report', private=True)
        self._replace(self.vehicle.model_path, (self.folder / MODEL).read_bytes(), 'replaced-model')
        self._save(in_service=self._model)

    def _replace(self, path: Path, content: bytes, copy: str, *, private: bool = False) -> None:
        if path.exists():
            kept = _unused(self.folder / copy, path.suffix)
            write_atomic(kept, path.read_bytes(), private=private)
        write_atomic(path, content, private=private)

    def _survey_tag(self, tag: str) -> str:
        spare = spare_tags(self.vehicle)
        if not self.vehicle.anchors:
            raise UserError(f'{self.vehicle.path} lists no anchors')
        if not spare:
            raise UserError(
                f'a survey needs a tag that is on no package, and {self.vehicle.path} has none'
            )
        if tag and tag not in spare:
            raise UserError(f'"{tag}" is not a spare tag of this vehicle. {suggest(tag, spare)}')
        return tag or spare[0]

    def _amend(self, number: int, **changes: Any) -> None:
        stretches = list(self.data.stretches)
        if not 1 <= number <= len(stretches):
            raise UserError(f'there is no stretch {number}')
        stretches[number - 1] = replace(stretches[number - 1], **changes)
        self._save(stretches=stretches)

    def _save(self, **changes: Any) -> None:
        changed = replace(self.data, **changes)
        if not self.layout_changes:
            changed.layout = changed.layout.completed(self.vehicle)
        save_survey(self.folder / DATA, changed)
        self._use(changed)

    def _use(self, data: SurveyData) -> None:
        self.data = data if data.stretches else replace(data, layout=Layout.of(self.vehicle))
        self.layout_changes = self.data.layout.changes(self.vehicle)
        self.zones = zones_of(self.vehicle.box)
        self.coverage = Coverage(self.data, self.zones)
        self._used_stretches = self.data.used_stretches()
        self._model = sha256_of(self.folder / MODEL)
        self._vehicle_model = sha256_of(self.vehicle.model_path)
        self.guards_well = False  # training's verdict
        with suppress(UserError, OSError):  # the walk-out test reports a damaged model
            forecast = load_model(self.folder / MODEL).forecast if self.training else None
            self.guards_well = bool(forecast and forecast.guards_well)


def changes_since_commissioning(vehicle: Vehicle) -> list[str]:
    """Return how the box and anchors differ from those of the survey that gave the model."""
    folder, model = vehicle.data_path / FOLDER, sha256_of(vehicle.model_path)
    for path in (folder / DATA, *folder.glob(f'earlier-*/{DATA}')):
        with suppress(UserError, OSError):
            data = load_survey(path)
            if model and model in (data.in_service, data.training and data.training.model):
                return data.layout.changes(vehicle)
    return []


def spare_tags(vehicle: Vehicle) -> list[str]:
    """Return the tags that can be carried about without raising an alarm."""
    listed = {package.tag for package in vehicle.packages.values()}
    return [tag for tag in vehicle.tags if tag not in listed]


def _unused(stem: Path, suffix: str = '') -> Path:
    names = (stem.with_name(f'{stem.name}-{number}{suffix}') for number in count(1))
    return next(name for name in names if not name.exists())
