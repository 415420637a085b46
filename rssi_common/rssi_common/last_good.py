"""The last good copies of a vehicle's files, which are in force while packages are in custody.

The detector alone decides what goes into them. Every other program only reads them, so all nodes
agree on what is in force, whether or not the detector is running. Each copy has the format of its
original. Copies of secrets stay inside the keys folder: `rssi_common.secret_file` has those.
"""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from rssi_common.errors import UserError
from rssi_common.vehicle import Vehicle, check_sections, parse_vehicle
from rssi_common.yaml_file import read_bounded

FOLDER = '.last-good'


def copy_of(path: Path) -> Path:
    """Return the place of the copy of a vehicle file, or of a file in the keys folder."""
    return path.parent / FOLDER / path.name


def model_copy(vehicle_path: Path) -> Path:
    """Return the place of the copy of a vehicle's model. The model's folder may be read-only."""
    return copy_of(vehicle_path).with_name(f'{vehicle_path.name}.model.npz')


def custody_marker(vehicle: Vehicle) -> Path:
    """Return the file that exists while packages are in custody. It is empty, for a full disk."""
    return vehicle.data_path / 'in-custody'


def load_copy(path: Path) -> Vehicle | None:
    """Return the copy of a vehicle file, if there is a good one."""
    with suppress(UserError, OSError):
        return replace(parse_vehicle(path, copy_of(path).read_bytes()), last_good=True)
    return None


def load_in_force(path: str | Path) -> Vehicle:
    """Return the vehicle to run: the last good one while packages are in custody, else the file."""
    return check_sections(read_in_force(path))


def read_in_force(path: str | Path) -> Vehicle:
    """Return the same as `load_in_force`, but allow sections of nodes that are not installed."""
    copy = load_copy(Path(path))
    with suppress(OSError):
        if copy and custody_marker(copy).exists():
            return copy
    return parse_vehicle(Path(path), read_bounded(Path(path)))


def model_in_force(vehicle: Vehicle) -> Path:
    """Return the model file that goes with a vehicle from `load_in_force`."""
    copy = model_copy(vehicle.path)
    return copy if vehicle.last_good and copy.exists() else vehicle.model_path
