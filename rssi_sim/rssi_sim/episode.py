"""One package's shipment, and the things that can be done to it."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from rssi_sim import cargo
from rssi_sim.radio import RATE, Scene, wander
from rssi_sim.truck import Floats, Truck, doorway


class Episode:
    """A scene to be scripted. It has its own tag and load, which no survey has seen."""

    def __init__(self, rng: Generator, truck: Truck, anchors: int, seconds: int) -> None:
        self.rng, self.truck, self.anchors = rng, truck, anchors
        self.links = truck.links(anchors)
        self.scene = Scene.still(truck.inside_spot(rng), seconds * RATE, self.links)
        self.time = self.scene.time
        self.door_open_s: float | None = None
        self.door_shut_s: float | None = None
        self.anchor_dead_s: float | None = None
        self.wrapped_s: float | None = None
        loss, drift = cargo.tag_and_load(rng, self.links)
        self.scene.loss += loss + cargo.settled(self.time)[:, None] * drift

    @property
    def door_times(self) -> tuple[float, float]:
        """When the doors open and shut, once `open_up` has decided that."""
        assert self.door_open_s is not None
        assert self.door_shut_s is not None
        return self.door_open_s, self.door_shut_s

    def only(self, anchors: slice, loss_db: Floats | float) -> Floats:
        """Return a loss for each anchor, which is zero except for these."""
        each = np.zeros(self.links)
        each[anchors] = loss_db
        return each

    def weaken(self, start: float, seconds: float, loss_db: Floats) -> None:
        """Add a loss for each anchor, which grows over this time and then stays."""
        self.scene.loss += self.ramp(start, seconds)[:, None] * loss_db

    def ramp(self, start: float, seconds: float) -> Floats:
        """Return a value for each round that rises from 0 to 1 over this time."""
        return np.clip((self.time - start) / seconds, 0, 1)

    def during(self, start: float, seconds: float) -> NDArray[np.bool_]:
        """Return which rounds fall in this time."""
        return (self.time > start) & (self.time < start + seconds)

    def drive(self) -> None:
        """Shake the package throughout."""
        size = cargo.road_stir(self.rng)
        self.scene.stir += size * wander(self.rng, self.time.shape, cargo.ROAD_MEMORY)

    def open_up(self, after: float = 0) -> float:
        """Open the doors, let people move about, and return when the package may be touched.

        Benign handling and thefts share this, so that the clock does not tell them apart.
        """
        self.door_open_s = after + self.rng.uniform(20, 120)
        touched = self.door_open_s + self.rng.uniform(5, 90)
        self.door_shut_s = touched + self.rng.uniform(70, 140)
        swing = cargo.DOOR_SWING_S
        busy = self.ramp(self.door_open_s, swing) - self.ramp(self.door_shut_s - swing, swing)
        self.scene.doors = busy
        self.scene.stir += (cargo.PEOPLE_STIR_M * busy).cumsum()
        people = wander(self.rng, self.scene.loss.shape, cargo.PEOPLE_MEMORY)
        self.scene.loss += busy[:, None] * cargo.people_loss(people)
        return touched

    def kill_anchor(self, index: int, when: float) -> None:
        """Silence an anchor for good."""
        self.anchor_dead_s = when
        self.scene.beacon_loss[self.time > when, index] = 1

    def move(self, start: float, speed: float, *stops: Floats, by_hand: bool = True) -> float:
        """Move through the stops, and return the time of arrival."""
        path = np.array([self.scene.position[int(start * RATE)], *stops])
        times = start + np.r_[0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum()] / speed
        later = self.time >= start
        for axis in range(3):
            self.scene.position[later, axis] = np.interp(self.time[later], times, path[:, axis])
        if by_hand:
            grip = cargo.GRIP_S
            held = self.ramp(start - grip, grip) - self.ramp(times[-1], grip)
            self.scene.loss += held[:, None] * cargo.hand_loss(self.rng, self.links)
        return float(times[-1])

    def inside_spot(self) -> Floats:
        """Return a random place in the box."""
        return self.truck.inside_spot(self.rng)

    def doorway(self) -> tuple[Floats, Floats]:
        """Return a point in the box and one outside, on a random way through the doors."""
        return doorway(self.inside_spot())
