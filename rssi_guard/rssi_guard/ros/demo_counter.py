"""The simulated truck's radiation counter."""

import numpy as np
from std_msgs.msg import UInt32

from rssi_common.readings import INTERIOR
from rssi_common.ros import topics
from rssi_common.ros.client import Client
from rssi_guard.demo.truck import LiveTruck

BACKGROUND_CPS = 0.5
PACKAGE_CPS = 40.0
SETTINGS = {'counter': 'topic', 'learn_s': 10, 'settle_s': 5}  # shorter than on a real trip


def start_counter(client: Client, truck: LiveTruck) -> None:
    """Publish each second's counts from the sources in the box, and let a visitor take one."""
    emptied: set[int] = set()
    truck.effects |= {'empty': emptied.add, 'refill': emptied.discard}
    publisher, random = client.publisher(topics.COUNTS), np.random.default_rng()

    def count() -> None:
        with truck.paused() as world:
            sources = sum(world.region(tag) == INTERIOR for tag in {*range(world.tags)} - emptied)
        publisher.publish(UInt32(data=int(random.poisson(BACKGROUND_CPS + sources * PACKAGE_CPS))))

    client.node.create_timer(1.0, count)
