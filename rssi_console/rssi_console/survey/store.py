"""A vehicle's survey folder: the data, the model under test and the commissioning report."""

import os
from dataclasses import replace
from datetime import datetime, timezone
from itertools import count
from pathlib import Path
from typing import Any

from rssi_common.errors import UserError
from rssi_common.storage import lock_folder, write_atomic
from rssi_common.vehicle import Vehicle
from rssi_common.yaml_file import suggest
from rssi_console.survey.coverage import Coverage, ZoneCoverage
from rssi_console.survey.data import (
    SurveyData,
    SurveyStretch,
    WalkOutResult,
    load_survey,
    save_survey,
)
from rssi_console.survey.training import DATA, MODEL
from rssi_console.survey.zones import zones_of

REPORT = 'commissioning.html'
MAX_STRETCHES = 300


class SurveyStore:
    """An open survey folder. With `afresh`, the survey in it is moved aside for a new one.

    Only one can be open at a time. A change takes effect only once it is on the disk.
    """

    def __init__(self, vehicle: Vehicle, tag: str = '', *, afresh: bool = False) -> None:
        self.vehicle = vehicle
        self.zones = zones_of(vehicle.box)
        self.folder = vehicle.data_path / 'survey'
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        busy = 'the survey is open on the page or in a terminal: close it'
        self.lock = lock_folder(self.folder, busy)
        try:
            self._open(tag, afresh)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        os.close(self.lock)

    @property
    def round_s(self) -> float:
        return self.vehicle.tags[self.data.tag].round_s

    def coverage_of(self, zone: str) -> ZoneCoverage:
        """Return the coverage of the zone with this name."""
        for cover in self.coverage.zones:
            if cover.zone.name == zone:
                return cover
        raise UserError(f'there is no zone "{zone}". {suggest(zone, self.zones)}')

    def add(self, stretch: SurveyStretch) -> None:
        if len(self.data.stretches) >= MAX_STRETCHES:
            raise UserError(f'a survey has at most {MAX_STRETCHES} stretches: begin a new one')
        self._set_stretches([*self.data.stretches, stretch])

    def set_undone(self, number: int, undone: bool) -> None:
        self._amend(number, undone=undone)

    def relabel(self, number: int, zone: str) -> None:
        self._amend(number, zone=self.coverage_of(zone).zone.name)

    def save_forecast(self, forecast: str) -> None:
        self._save(forecast=forecast)

    def add_walk_out(self, trial: WalkOutResult) -> None:
        self._save(trials=[*self.data.trials, trial])

    def put_into_service(self, by: str) -> None:
        """Write the report, and make the model the vehicle's. Any former one is kept."""
        from rssi_console.survey.report import commissioning_report  # Jinja is not small

        model, target = (self.folder / MODEL).read_bytes(), self.vehicle.model_path
        trained = datetime.fromtimestamp((self.folder / MODEL).stat().st_mtime, timezone.utc)
        report = commissioning_report(
            self.vehicle, self.data, self.coverage, model, by, f'{trained:%Y-%m-%d %H:%M} UTC'
        )
        write_atomic(self.folder / REPORT, report.encode(), private=True)
        if target.exists():
            write_atomic(_unused(self.folder / 'replaced-model', '.npz'), target.read_bytes())
        write_atomic(target, model)
        self._save(in_service=True)

    def _open(self, tag: str, afresh: bool) -> None:
        path, anchors = self.folder / DATA, tuple(self.vehicle.anchors)
        if path.exists() and not afresh:
            data = load_survey(path, self.zones)
            if sorted(data.anchors) != sorted(anchors):
                raise UserError(f'{path} was made with other anchors: begin a new survey')
            self.data = replace(data, tag=self._survey_tag(tag or data.tag))
        else:
            self.data = SurveyData(self._survey_tag(tag), anchors)
            if files := [each for each in self.folder.iterdir() if each.is_file()]:
                earlier = _unused(self.folder / 'earlier')
                earlier.mkdir()
                for file in files:
                    file.rename(earlier / file.name)
        self.coverage = Coverage(self.data, self.zones)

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
        self._set_stretches(stretches)

    def _set_stretches(self, stretches: list[SurveyStretch]) -> None:
        self._save(stretches=stretches, forecast='', trials=[], in_service=False)
        self.coverage = Coverage(self.data, self.zones)

    def _save(self, **changes: Any) -> None:
        changed = replace(self.data, **changes)
        save_survey(self.folder / DATA, changed)
        self.data = changed


def spare_tags(vehicle: Vehicle) -> list[str]:
    """Return the tags that can be carried about without raising an alarm."""
    listed = {package.tag for package in vehicle.packages.values()}
    return [tag for tag in vehicle.tags if tag not in listed]


def _unused(stem: Path, suffix: str = '') -> Path:
    names = (stem.with_name(f'{stem.name}-{number}{suffix}') for number in count(1))
    return next(name for name in names if not name.exists())
