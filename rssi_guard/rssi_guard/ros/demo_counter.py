"""The simulated truck's radiation counter."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Protocol

import numpy as np
from std_msgs.msg import UInt32

from rssi_common.readings import INTERIOR
from rssi_common.ros import topics
from rssi_common.ros.client import Client
from rssi_sim.world import World

BACKGROUND_CPS = 0.5
PACKAGE_CPS = 40.0
SETTINGS = {'counter': 'topic', 'learn_s': 10, 'settle_s': 5}  # shorter than on a real trip


class CountedTruck(Protocol):
    """What the counter needs of the running truck."""

    effects: dict[str, Callable[[int], object]]

    def paused(self) -> AbstractContextManager[World]:
        """Yield the world between two rounds."""


def start_counter(client: Client, truck: CountedTruck) -> None:
    """Publish each second's counts from the sources in the box, and let a visitor take one."""
    emptied: set[int] = set()
    truck.effects |= {'empty': emptied.add, 'refill': emptied.discard}
    publisher, random = client.publisher(topics.COUNTS), np.random.default_rng()

    def count() -> None:
        with truck.paused() as world:
            sources = sum(world.region(tag) == INTERIOR for tag in {*range(world.tags)} - emptied)
        publisher.publish(UInt32(data=int(random.poisson(BACKGROUND_CPS + sources * PACKAGE_CPS))))

    client.node.create_timer(1.0, count)
