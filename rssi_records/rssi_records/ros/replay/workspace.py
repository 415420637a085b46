"""The vehicle file, model and data folder that the replayed nodes use in place of the real ones."""

import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

from movement_detector.model import load_model
from movement_detector.settings import DetectorSettings
from rssi_common import journal
from rssi_common.errors import UserError
from rssi_common.storage import write_atomic
from rssi_common.vehicle import Vehicle, load_vehicle, parse_vehicle
from rssi_records.bags import attachments
from rssi_records.bags.messages import Attachment
from rssi_records.ros.replay.index import RecordingIndex


class Workspace:
    """A replay's temporary files. The user's `vehicle` and `model` replace the recorded ones."""

    def __init__(
        self, folder: Path, index: RecordingIndex, vehicle: Path | None, model: Path | None
    ) -> None:
        self.vehicle_path = folder / attachments.VEHICLE
        self.journal_path = folder / 'data' / journal.FILE_NAME
        self._folder = folder
        self._fixed: dict[str, bytes] = {}
        carried = {file.name for _, file in index.files}
        if vehicle:
            given = load_vehicle(vehicle)
            self._fixed[attachments.VEHICLE] = _described(given)
            model = model or given.model_path
        elif attachments.VEHICLE not in carried:
            self._fixed[attachments.VEHICLE] = _guessed(index)
        if model:
            load_model(model)  # so that an error names the user's file
            self._fixed[attachments.MODEL] = model.read_bytes()
        elif attachments.MODEL not in carried:
            raise UserError('this recording carries no model: name one with --model or --vehicle')
        for name, data in self._fixed.items():
            write_atomic(folder / name, data)
        for file in {file.name: file for _, file in reversed(index.files)}.values():
            self.store(file)  # the first of each

    def store(self, file: Attachment) -> None:
        """Take a file from the recording. It has no say in where anything is read or written."""
        if file.name == attachments.VEHICLE and file.name not in self._fixed:
            recorded = parse_vehicle(Path(f'the recorded {file.name}'), file.data)
            write_atomic(self.vehicle_path, _described(recorded))
        elif file.name == attachments.MODEL and file.name not in self._fixed:
            write_atomic(self._folder / attachments.MODEL, file.data)

    def clear_data(self) -> None:
        """Remove what the detector has saved."""
        shutil.rmtree(self.journal_path.parent, ignore_errors=True)

    def filter_parameters(self) -> dict[str, Any]:
        """Return those that the model needs."""
        path = self._folder / attachments.MODEL
        try:
            model = load_model(path)
        except UserError as error:
            problem = str(error).removeprefix(f'{path}: ')
            raise UserError(f'the recorded model: {problem}. Name another with --model') from None
        return {'window': model.window, 'sigmas': model.sigmas}

    def detector_parameters(self, recorded: Attachment | None) -> dict[str, Any]:
        """Return those of a recorded vehicle file, unless the user has given another."""
        if not recorded or attachments.VEHICLE in self._fixed:
            return {'replay': True}
        vehicle = parse_vehicle(Path(f'the recorded {recorded.name}'), recorded.data)
        return asdict(vehicle.settings(DetectorSettings)) | {'replay': True}


def _described(vehicle: Vehicle) -> bytes:
    settings = asdict(vehicle.settings(DetectorSettings))
    return attachments.describe(vehicle, {DetectorSettings.NODE: settings})


def _guessed(index: RecordingIndex) -> bytes:
    """Describe the vehicle of a bag from another recorder. Without `alarm`, tags are packages."""
    state = next(filter(None, index.first_states.values()), None)
    tag_of = {p.name: p.tag for p in state.packages} if state else {t: t for t in index.tags}
    return attachments.vehicle_file(
        name=state.vehicle if state else 'replay',
        shipment=state.shipment if state else '',
        anchors={name: {} for name in index.anchors},
        tags={tag: {} for tag in tag_of.values()},
        packages={name: {'tag': tag} for name, tag in tag_of.items()},
    )
