"""A live simulation of packages in a truck, stepped one round at a time by its caller.

It has the physics of the recorded episodes, but takes its script as it goes.
"""

from collections import deque
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rssi_common.readings import INTERIOR
from rssi_sim import cargo
from rssi_sim.radio import BEACON_LOSS, NOISE_MEMORY, RATE, Multipath, Scene, receive, wander_on
from rssi_sim.truck import ANCHORS, REGIONS, Floats, Truck, anchor_names, doorway, far_away

ROUND_S = 1 / RATE
WALKING_M_S = 1.0
CLEARANCE_M = 0.4  # kept from the box when walking round it


class World:
    """Tags and anchors are numbered from 0. Use it from one thread."""

    def __init__(
        self, vehicle: str | Path = 'A', tags: int = 4, anchors: int = ANCHORS, seed: int = 0
    ) -> None:
        self.truck = Truck(vehicle)
        self.tags = tags
        links = self._links = self.truck.links(anchors)
        self.anchors = anchor_names(anchors)
        self.anchor_positions = self.truck.anchor_positions[:anchors]
        self.box = self.truck.length, self.truck.width, self.truck.height
        self.rounds = 0
        self.doors_open = False  # where they are heading; they take 2 s to swing
        self.driving = False
        self.dead_anchors: set[int] = set()

        rng = self._rng = np.random.default_rng(seed)
        self._homes = np.array([self.truck.inside_spot(rng) for _ in range(tags)])
        self._scene = Scene.still(self._homes, tags, links)
        self._own_loss, self._drift = np.stack(
            [cargo.tag_and_load(rng, links) for _ in range(tags)], 1
        )
        self._multipath = Multipath(rng, (tags, links))
        self._road_stir = np.array([cargo.road_stir(rng) for _ in range(tags)])
        self._noise, self._people = rng.normal(size=(2, tags, links))
        self._road = rng.normal(size=tags)
        self._hand_loss, self._bag_loss = np.zeros((tags, links)), np.zeros(tags)
        self._bagged = np.zeros(tags, bool)
        self._held, self._wrapped, self._travel = np.zeros((3, tags))
        self._people_stir = 0.0
        self._walks: dict[int, deque[Floats]] = {}  # a position for each coming round

    @property
    def time_s(self) -> float:
        """The time of the next round."""
        return self.rounds / RATE

    @property
    def positions(self) -> Floats:
        """Where each tag is."""
        return self._scene.position.copy()

    def region(self, tag: int) -> str:
        """Return the region that a tag is really in."""
        return self._region_at(self._scene.position[tag])

    def moving(self, tag: int) -> bool:
        """Return whether a tag has yet to arrive."""
        return tag in self._walks

    def bagged(self, tag: int) -> bool:
        """Return whether a tag is shielded."""
        return bool(self._bagged[tag])

    def step(self) -> NDArray[np.float32]:
        """Return dBm for each tag and anchor; NaN if unheard, and all NaN if nothing arrives."""
        rng, scene = self._rng, self._scene
        self._move()
        self._noise = wander_on(rng, self._noise, NOISE_MEMORY)
        self._people = wander_on(rng, self._people, cargo.PEOPLE_MEMORY)
        if self.driving:
            self._road = wander_on(rng, self._road, cargo.ROAD_MEMORY)
        self._people_stir += cargo.PEOPLE_STIR_M * scene.doors[0]
        scene.stir = self._people_stir + self._road_stir * self._road
        scene.loss = (
            self._own_loss
            + cargo.settled(self.time_s) * self._drift
            + scene.doors[:, None] * cargo.people_loss(self._people)
            + self._held[:, None] * self._hand_loss
            + (self._wrapped * self._bag_loss)[:, None]
        )
        scene.beacon_loss[:] = BEACON_LOSS
        scene.beacon_loss[:, list(self.dead_anchors)] = 1
        self.rounds += 1
        multipath_db = self._multipath.gain(self._travel, scene.stir)
        return receive(rng, self.truck, scene, self._noise, multipath_db)[:, : len(self.anchors)]

    def open_doors(self) -> None:
        """Start to open the doors; people then move about."""
        self.doors_open = True

    def shut_doors(self) -> None:
        """Start to shut the doors."""
        self.doors_open = False

    def kill_anchor(self, anchor: int) -> None:
        """Silence an anchor."""
        self.dead_anchors.add(range(len(self.anchors))[anchor])

    def revive_anchor(self, anchor: int) -> None:
        """Undo `kill_anchor`."""
        self.dead_anchors.discard(anchor)

    def place(self, tag: int, position: Sequence[float] | Floats) -> None:
        """Put a tag somewhere at once, to set a scene."""
        self._walks.pop(tag, None)
        self._travel[tag] += np.linalg.norm(self._scene.position[tag] - position)
        self._scene.position[tag] = position

    def carry(
        self, tag: int, position: Sequence[float] | Floats, speed: float = WALKING_M_S
    ) -> float:
        """Start to walk a tag there, by the doorway and round the box; return the seconds needed.

        The doors are left to the caller.
        """
        return self._walk(tag, np.array(position, float), speed, wait_s=0)

    def steal(self, tag: int, speed: float = WALKING_M_S) -> None:
        """Open the doors and carry a package off."""
        self._handle(tag, far_away(self._rng), speed)

    def restack(self, tag: int) -> None:
        """Open the doors and carry a package to another place in the box."""
        self._homes[tag] = self.truck.inside_spot(self._rng)
        self._handle(tag, self._homes[tag], WALKING_M_S)

    def bag(self, tag: int) -> None:
        """Open the doors and wrap a package in shielding where it is."""
        self.open_doors()
        if not self._bagged[tag]:
            self._bagged[tag], self._bag_loss[tag] = True, cargo.bag_loss(self._rng)

    def put_back(self, tag: int) -> None:
        """Unwrap a package and return it to its place, from at most a few steps away."""
        self._bagged[tag] = False
        if self.region(tag) != INTERIOR:
            self.place(tag, doorway(self._homes[tag])[1] - [1, 0, 0])
        self._handle(tag, self._homes[tag], WALKING_M_S)

    def _handle(self, tag: int, target: Floats, speed: float) -> None:
        self.open_doors()
        swing_s = (1 - self._scene.doors[0]) * cargo.DOOR_SWING_S
        self._walk(tag, target, speed, wait_s=max(swing_s, cargo.GRIP_S))

    def _walk(self, tag: int, target: Floats, speed: float, wait_s: float) -> float:
        if not speed > 0:
            raise ValueError(f'the speed must be positive, not {speed}')
        start = self._scene.position[tag].copy()
        stops = [start, target]
        if self._region_at(start) != self._region_at(target):
            stops[1:1] = [*self._way_to_rear(start), *reversed(self._way_to_rear(target))]
        metres = np.cumsum([0, *(np.linalg.norm(b - a) for a, b in pairwise(stops))])
        arrivals = wait_s + metres / speed
        times = np.arange(1, int(arrivals[-1] * RATE) + 2) / RATE
        path = [np.interp(times, arrivals, axis) for axis in np.transpose(stops)]
        if not self._held[tag]:
            self._hand_loss[tag] = cargo.hand_loss(self._rng, self._links)
        self._walks[tag] = deque(np.transpose(path))
        return float(times[-1])

    def _way_to_rear(self, position: Floats) -> list[Floats]:
        """Return the turns on the way from here to behind the doors."""
        region, (_, y, z) = self._region_at(position), position
        if region == 'rear':
            return []
        if region == INTERIOR:
            return list(doorway(position))
        beside = np.copysign(self.truck.width / 2 + CLEARANCE_M, y)
        front = [np.array([position[0], beside, z])] if region == 'front' else []
        return [*front, np.array([-CLEARANCE_M, beside, z])]

    def _region_at(self, position: Floats) -> str:
        return REGIONS[int(self.truck.region(position[None])[0])]

    def _move(self) -> None:
        scene = self._scene
        in_hand = np.zeros(self.tags, bool)
        for tag, walk in list(self._walks.items()):
            position = walk.popleft()
            self._travel[tag] += np.linalg.norm(position - scene.position[tag])
            scene.position[tag], in_hand[tag] = position, True
            if not walk:
                del self._walks[tag]
        scene.doors = _toward(scene.doors, self.doors_open, cargo.DOOR_SWING_S)
        self._held = _toward(self._held, in_hand, cargo.GRIP_S)
        self._wrapped = _toward(self._wrapped, self._bagged, cargo.WRAPPING_S)


def _toward(value: Floats, on: bool | NDArray[np.bool_], seconds: float) -> Floats:
    """Return the next value of something that takes this long to go from 0 to 1, or back."""
    return np.clip(value + np.where(on, 1, -1) * ROUND_S / seconds, 0, 1)
