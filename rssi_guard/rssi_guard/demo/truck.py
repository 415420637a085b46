"""A simulated truck that runs in real time and reports to a driver."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rssi_common.readings import INTERIOR
from rssi_common.vehicle import Vehicle
from rssi_sim import DEMO_MODEL, DEMO_MODELS
from rssi_sim.day import unload
from rssi_sim.fleet import Fleet
from rssi_sim.plays import PLAYS
from rssi_sim.rig import write_vehicle
from rssi_sim.world import ROUND_S, World


def write_truck(folder: Path, world: World, **sections: Any) -> Path:
    """Write the vehicle file of a world, with its box and where its anchors are."""
    length, width, height = world.box
    box = {'length_m': length, 'width_m': width, 'height_m': height, 'floor_m': world.truck.floor}
    places = zip(world.anchors, world.anchor_positions.round(2).tolist(), strict=True)
    anchors = {name: {'position_m': position} for name, position in places}
    model = sections.pop('model', DEMO_MODELS.get(len(world.anchors), DEMO_MODEL))
    return write_vehicle(folder, anchors, world.tags, model, box=box, **sections)


class LiveTruck:
    """A context manager that steps a world five times a second, in a thread.

    `effects` has the plays that are no methods of the world. Each gets the subject's number.
    """

    def __init__(self, world: World, vehicle: Vehicle) -> None:
        self._world, self._vehicle = world, vehicle
        tags = list(vehicle.tags)
        self._packages = {name: tags.index(each.tag) for name, each in vehicle.packages.items()}
        self._anchors = {name: number for number, name in enumerate(vehicle.anchors)}
        self.battery_v = [4.0] * world.tags
        self.effects: dict[str, Callable[[int], object]] = {}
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

    def play(self, name: str, subject: str) -> str:
        """Do one of the demo's plays, and describe it. Return '' for an unknown subject."""
        play = PLAYS[name]
        known = {'package': self._packages, 'anchor': self._anchors, 'vehicle': {'': 0}}
        if (number := known[play.subject].get(subject)) is None:
            return ''
        with self.paused() as world:
            (self.effects.get(name) or getattr(world, name))(number)
        return play.description.format(subject)

    def unload(self, package: str) -> None:
        """Open the doors, and carry a package to its receiver."""
        with self.paused() as world:
            unload(world, self._packages[package])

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
                    fleet.battery_v[:] = self.battery_v
                fleet.send(rssi)
                due_s = max(due_s + ROUND_S, time.monotonic())
