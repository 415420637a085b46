"""Which nodes a vehicle needs, and how they are shared out among processes.

`rssi-guard run` and the launch files both start what `plan` says.
"""

import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from rssi_common.settings import NodeSettings
from rssi_common.vehicle import NODES, Vehicle

ENVIRONMENT = {
    'OPENBLAS_NUM_THREADS': '1',  # our matrices are small, and its idle threads spin
    'MALLOC_MMAP_THRESHOLD_': '1048576',  # or glibc keeps the 8 MB that checking a secret takes
}

_CORE = {'driver': 'rssi_driver', 'filter': 'rssi_filter', 'detector': 'movement_detector'}
_REPORTING = ('recorder', 'console', 'siren', 'uplink')
# The siren must outlive whatever else stops, so it never shares a process.
_ALWAYS_ALONE = ('siren',)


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
    return getattr(importlib.import_module(f'{_home(node)}.settings'), f'{node.title()}Settings')


def node_class(node: str) -> Callable[[], Any]:
    """Return the constructor of a node."""
    return getattr(importlib.import_module(f'{_home(node)}.node'), f'{node.title()}Node')


def wanted_nodes(vehicle: Vehicle) -> list[str]:
    """Check every node's section of the vehicle file, and return the nodes that it asks for."""
    return [node for node in NODES if vehicle.settings(settings_class(node)).wanted]


def reporting(nodes: Sequence[str]) -> list[str]:
    """Return those of these nodes whose status the detector should expect."""
    return [node for node in nodes if node in _REPORTING]


def plan(nodes: Sequence[str], composed: bool) -> list[Process]:
    """Return the processes that run these nodes."""
    shared = tuple(node for node in nodes if composed and node not in _ALWAYS_ALONE)
    alone = [Process(node, f'{_home(node)}.node') for node in nodes if node not in shared]
    return [Process('composed', 'rssi_guard.composed', shared), *alone] if shared else alone


def _home(node: str) -> str:
    return _CORE.get(node, f'rssi_guard.{node}')
