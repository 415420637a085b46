"""A simulated truck that runs in real time and reports to a driver."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rssi_common.readings import INTERIOR
from rssi_common.vehicle import Vehicle
from rssi_guard.ros.demo_controls import ANCHOR_ACTIONS, PACKAGE_ACTIONS
from rssi_sim import DEMO_MODEL
from rssi_sim.fleet import Fleet
from rssi_sim.rig import write_vehicle
from rssi_sim.world import ROUND_S, World


def write_truck(folder: Path, world: World, **sections: Any) -> Path:
    """Write the vehicle file of a world, with its box and where its anchors are."""
    length, width, height = world.box
    box = {'length_m': length, 'width_m': width, 'height_m': height, 'floor_m': world.truck.floor}
    places = zip(world.anchors, world.anchor_positions.round(2).tolist(), strict=True)
    anchors = {name: {'position_m': position} for name, position in places}
    model = sections.pop('model', DEMO_MODEL)
    return write_vehicle(folder, anchors, world.tags, model, box=box, **sections)


class LiveTruck:
    """A context manager that steps a world five times a second, in a thread."""

    def __init__(self, world: World, vehicle: Vehicle) -> None:
        self._world, self._vehicle = world, vehicle
        tags = list(vehicle.tags)
        self._packages = {name: tags.index(each.tag) for name, each in vehicle.packages.items()}
        self._anchors = {name: number for number, name in enumerate(vehicle.anchors)}
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name='truck', daemon=True)

    def __enter__(self) -> 'LiveTruck':
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()

    @contextmanager
    def paused(self) -> Iterator[World]:
        """Yield the world between two rounds."""
        with self._lock:
            yield self._world

    def play(self, action: str, subject: str) -> str:
        """Do one of the demo's actions, and describe it. Return '' for an unknown subject."""
        numbers = self._anchors if action in ANCHOR_ACTIONS else self._packages
        if subject not in numbers:
            return ''
        with self.paused() as world:
            getattr(world, action)(numbers[subject])
        return (PACKAGE_ACTIONS | ANCHOR_ACTIONS)[action].format(subject)

    def outside(self) -> set[str]:
        """Return the packages that really are outside the box."""
        with self.paused() as world:
            return {name for name, tag in self._packages.items() if world.region(tag) != INTERIOR}

    def _run(self) -> None:
        with Fleet(self._vehicle.path) as fleet:
            due_s = time.monotonic()
            while not self._stopping.wait(max(0, due_s - time.monotonic())):
                with self.paused() as world:
                    rssi, fleet.dead_anchors = world.step(), set(world.dead_anchors)
                fleet.send(rssi)
                due_s = max(due_s + ROUND_S, time.monotonic())
