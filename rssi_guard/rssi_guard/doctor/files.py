"""Checks of the vehicle file, and of the keys and the model that go with it."""

import math
from collections.abc import Iterator

from movement_detector.model import PAPER, load_model
from rssi_bringup.processes import wanted_nodes
from rssi_common.keys import load_keys
from rssi_common.last_good import load_in_force
from rssi_common.operators import Operators
from rssi_common.vehicle import Vehicle
from rssi_common.words import counted
from rssi_console.survey.store import changes_since_commissioning
from rssi_guard.doctor.finding import Diagnosis, ok, problem, warning

_SURVEY = 'Run `rssi-guard survey`.'


def check_vehicle(vehicle: Vehicle) -> Iterator[Diagnosis]:
    """Check that the vehicle file is complete, and that its edits are in use."""
    parts = {'anchor': vehicle.anchors, 'tag': vehicle.tags, 'package': vehicle.packages}
    contents = ', '.join(counted(len(items), noun) for noun, items in parts.items())
    yield ok(f'{vehicle.name}: {contents}; it starts {", ".join(wanted_nodes(vehicle))}')
    if (in_force := load_in_force(vehicle.path)).last_good and in_force.content != vehicle.content:
        yield warning(
            'packages are in custody, and the file has edits that are not in use yet',
            'With the nodes running, `rssi-guard status` lists those that wait for an operator.',
        )
    if not (vehicle.anchors and vehicle.tags):
        yield problem('it needs anchors and tags', 'Add each board with `rssi-guard provision`.')
    elif not vehicle.packages:
        yield warning('no package is listed', 'List them with `rssi-guard manifest`.')


def check_keys(vehicle: Vehicle) -> Iterator[Diagnosis]:
    """Check that each board has a key."""
    keys = load_keys(vehicle.keys_path)
    plain = [name for name, tag in vehicle.tags.items() if tag.plain]
    keyless = [name for name in vehicle.tags if name not in keys.tags and name not in plain]
    if len(plain) < len(vehicle.tags):
        keyless += [name for name in vehicle.anchors if name not in keys.anchors]
    if keyless:
        yield problem(f'no key for {", ".join(keyless)}', 'Run `rssi-guard provision` for each.')
    else:
        yield ok('every board that needs a key has one')
    if plain:
        yield warning(
            f'anyone on the network can report {", ".join(plain)} as inside',
            'Provision them with the firmware, and remove `plain`.',
        )
    if keys.simulated:
        yield warning("these are the simulator's keys", 'Use `rssi-guard init` for a real truck.')


def check_operators(vehicle: Vehicle) -> Iterator[Diagnosis]:
    """Check that there is an operator."""
    if names := Operators(vehicle.keys_path).names():
        yield ok(', '.join(names))
    else:
        yield problem('nobody could acknowledge an alarm', 'Add one with `rssi-guard operator`.')


def check_model(vehicle: Vehicle) -> Iterator[Diagnosis]:
    """Check that the model fits the vehicle's anchors and tags."""
    if not vehicle.model_path.exists():
        yield problem(f'{vehicle.model_path} is missing', _SURVEY)
        return
    model = load_model(vehicle.model_path)
    if missing := [name for name in model.anchors if name not in vehicle.anchors]:
        yield problem(
            f'it needs anchors that the vehicle file lacks: {", ".join(missing)}',
            f'Give the anchors the names that they had in the survey. Otherwise: {_SURVEY}',
        )
    else:
        yield ok(f'{counted(len(model.anchors), "anchor")}; regions {", ".join(model.regions)}')
    if changes := changes_since_commissioning(vehicle):
        yield problem(
            f'the vehicle has changed since the survey: {"; ".join(changes)}',
            'Survey again, with `rssi-guard survey --afresh`.',
        )
    if unused := [name for name in vehicle.anchors if name not in model.anchors]:
        yield warning(f'it does not use {", ".join(unused)}', _SURVEY)
    if other_rate := [
        name
        for name, tag in vehicle.tags.items()
        if not math.isclose(tag.round_s, model.round_s, rel_tol=0.5)
    ]:
        yield warning(
            f'it was surveyed at a round each {model.round_s:g} s, unlike {", ".join(other_rate)}',
            'Survey with a tag in the mode that the packages use.',
        )
    if model.method == PAPER:
        yield warning(
            "it uses the paper's method, which raises false alarms every hour",
            'Train it again without `--method paper`.',
        )
