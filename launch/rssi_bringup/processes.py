"""Which nodes a vehicle needs, and the processes that run them.

`rssi-guard run` and the launch files both start what `plan_processes` returns.
"""

import json
import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from movement_detector.settings import DetectorSettings
from rssi_common.errors import UserError
from rssi_common.plugins import installed_nodes, settings_classes
from rssi_common.ros.params_file import Overrides, overridden
from rssi_common.vehicle import Vehicle

ENVIRONMENT = {
    'OPENBLAS_NUM_THREADS': '1',  # our matrices are small, and its idle threads spin
    'MALLOC_MMAP_THRESHOLD_': '1048576',  # or glibc keeps the 8 MB that checking a secret takes
}

CORE_NODES = ('driver', 'filter', 'detector')
# The detector expects a `node_status` from every other node.
_WITHOUT_STATUS = (*CORE_NODES, 'markers')
# The siren must sound whatever else fails, so it starts first and never shares a process.
_SIREN = 'siren'
_COMPOSED_MODULE = 'rssi_bringup.ros.composed'
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ProcessSpec:
    """How to start one process: with `python -m module`, or as an executable of a ROS package."""

    name: str
    module: str
    executable: str
    arguments: tuple[str, ...] = ()

    @property
    def package(self) -> str:
        return self.module.partition('.')[0]


def node_names() -> list[str]:
    """Return the names of the installed nodes, the core first."""
    if missing := [node for node in CORE_NODES if node not in installed_nodes()]:
        raise UserError(f'the {missing[0]} node is not installed: install rssi-guard again')
    return list(dict.fromkeys([*CORE_NODES, *installed_nodes()]))


def is_wanted(vehicle: Vehicle, node: str, overrides: Overrides) -> bool:
    """Return whether a node is to be started. Raise UserError if its settings are wrong.

    A node whose code is broken is started if it is configured, so that its loss is a fault.
    """
    configured = bool(node in CORE_NODES or node in vehicle.sections or overrides.get(node))
    if not (settings := settings_classes().get(node)):
        return configured
    try:
        return overridden(vehicle.settings(settings), overrides.get(node, {})).wanted
    except Exception as error:
        if configured and isinstance(error, UserError):
            raise
        _log.error('node %s: cannot read its settings: %r', node, error)
        return configured


def wanted_nodes(vehicle: Vehicle, overrides: Overrides | None = None) -> list[str]:
    """Check every node's settings, and return the nodes that they ask for."""
    return [node for node in node_names() if is_wanted(vehicle, node, overrides or {})]


def shared_parameters(vehicle: Vehicle, nodes: Sequence[str]) -> dict[str, object]:
    """Return the parameters that every process is given. A node ignores those that it lacks."""
    return {
        'vehicle': str(vehicle.path.absolute()),
        'expected_nodes': [node for node in nodes if node not in _WITHOUT_STATUS],
    }


def external_alarms(vehicle: Vehicle, overrides: Overrides, added: Sequence[str]) -> list[str]:
    """Return the detector's external alarms, followed by `added`."""
    own: Sequence[str] = ()
    with suppress(UserError):  # the detector says what is wrong
        from_file = vehicle.settings(DetectorSettings)
        own = overridden(from_file, overrides.get(from_file.NODE, {})).external_alarms
    return list(dict.fromkeys([*own, *added]))


def parameter_arguments(parameters: Mapping[str, object]) -> list[str]:
    """Return parameters as ROS arguments. ROS reads a value as YAML, which JSON is."""
    rules = (f'{name}:={json.dumps(v, ensure_ascii=False)}' for name, v in parameters.items())
    return [argument for rule in rules for argument in ('-p', rule)]


def plan_processes(nodes: Sequence[str], composed: bool) -> list[ProcessSpec]:
    """Return the processes that run these nodes, in the order in which to start them.

    A third party's node never shares a process, and needs no executable of its own.
    """
    processes, shared = [], []
    for node in sorted(nodes, key=lambda node: node != _SIREN):
        plugin = installed_nodes()[node]
        if plugin.is_third_party:
            processes.append(ProcessSpec(node, _COMPOSED_MODULE, 'composed', (node,)))
        elif composed and node != _SIREN:
            shared.append(node)
        else:
            processes.append(ProcessSpec(node, plugin.node.partition(':')[0], node))
    if shared:
        processes.append(ProcessSpec('composed', _COMPOSED_MODULE, 'composed', tuple(shared)))
    return processes
