"""Which nodes a vehicle needs, and how they are shared out among processes.

`rssi-guard run` and the launch files both start what `plan` says.
"""

import importlib
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from rssi_common.errors import UserError
from rssi_common.ros.params_file import Overrides, overridden
from rssi_common.settings import NodeSettings
from rssi_common.vehicle import NODES, Vehicle

ENVIRONMENT = {
    'OPENBLAS_NUM_THREADS': '1',  # our matrices are small, and its idle threads spin
    'MALLOC_MMAP_THRESHOLD_': '1048576',  # or glibc keeps the 8 MB that checking a secret takes
}

_MODULES = {  # of each node's settings, and of the node
    'driver': ('rssi_driver.settings', 'rssi_driver.ros.node'),
    'filter': ('rssi_filter.settings', 'rssi_filter.ros.node'),
    'detector': ('movement_detector.settings', 'movement_detector.ros.node'),
    'recorder': ('rssi_records.recorder.settings', 'rssi_records.ros.recorder_node'),
    'console': ('rssi_console.web.settings', 'rssi_console.ros.node'),
    'siren': ('rssi_outputs.siren.settings', 'rssi_outputs.ros.siren_node'),
    'uplink': ('rssi_outputs.uplink.settings', 'rssi_outputs.ros.uplink_node'),
    'markers': ('rssi_outputs.markers.settings', 'rssi_outputs.ros.markers_node'),
}
_REPORTING = ('recorder', 'console', 'siren', 'uplink')
# The siren must sound whatever else fails, so it starts first and never shares a process.
_SIREN = 'siren'


@dataclass(frozen=True)
class Process:
    """One process. Its name is also that of its executable in its ROS package."""

    name: str
    module: str
    arguments: tuple[str, ...] = ()

    @property
    def package(self) -> str:
        return self.module.partition('.')[0]


def settings_class(node: str) -> type[NodeSettings]:
    """Return the parameters of a node, without importing ROS."""
    return getattr(importlib.import_module(_MODULES[node][0]), f'{node.title()}Settings')


def node_class(node: str) -> type[Any]:
    """Return the class of a node."""
    return getattr(importlib.import_module(_MODULES[node][1]), f'{node.title()}Node')


def settings_with(vehicle: Vehicle, node: str, overrides: Overrides) -> NodeSettings:
    """Return the settings that a node would run with."""
    return overridden(vehicle.settings(settings_class(node)), overrides.get(node, {}))


def wanted_nodes(vehicle: Vehicle, overrides: Overrides | None = None) -> list[str]:
    """Check every node's settings, and return the nodes that they ask for."""
    return [node for node in NODES if settings_with(vehicle, node, overrides or {}).wanted]


def shared_parameters(vehicle: Vehicle, nodes: Sequence[str]) -> dict[str, object]:
    """Return the parameters that every process is given. A node ignores those that it lacks."""
    return {
        'vehicle': str(vehicle.path.absolute()),
        'expected_nodes': [node for node in nodes if node in _REPORTING],
        'settings_classes': [f'{c.__module__}:{c.__name__}' for c in map(settings_class, NODES)],
    }


def external_alarms(vehicle: Vehicle, overrides: Overrides, added: Sequence[str]) -> list[str]:
    """Return the detector's external alarms, and these too."""
    own: Sequence[str] = ()
    with suppress(UserError):  # the detector says what is wrong
        own = getattr(settings_with(vehicle, 'detector', overrides), 'external_alarms', ())
    return list(dict.fromkeys([*own, *added]))


def parameter_arguments(parameters: Mapping[str, object]) -> list[str]:
    """Return parameters as ROS arguments. ROS reads a value as YAML, which JSON is."""
    rules = (f'{name}:={json.dumps(v, ensure_ascii=False)}' for name, v in parameters.items())
    return [argument for rule in rules for argument in ('-p', rule)]


def plan(nodes: Sequence[str], composed: bool) -> list[Process]:
    """Return the processes that run these nodes, in the order in which to start them."""
    shared = tuple(node for node in nodes if composed and node != _SIREN)
    alone = sorted((node for node in nodes if node not in shared), key=lambda node: node != _SIREN)
    processes = [Process(node, _MODULES[node][1]) for node in alone]
    return (
        [*processes, Process('composed', 'rssi_bringup.ros.composed', shared)]
        if shared
        else processes
    )
