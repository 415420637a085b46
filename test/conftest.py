"""Fixtures for tests that start real nodes."""

from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from harness.fake_recorder import make_recorder, recorder  # noqa: F401
from rssi_bringup.supervisor import Supervisor
from rssi_common.operators import Operators
from rssi_common.ros import dds, topics
from rssi_common.ros.client import Client
from rssi_common.vehicle import load_vehicle
from rssi_guard.demo.truck import LiveTruck, write_truck
from rssi_sim.world import World


@pytest.fixture
def domain():
    """A ROS domain that this test has to itself."""
    with dds.spare_domain() as number:
        yield number


@pytest.fixture
def client(domain):
    with Client(domain=domain) as connected:
        yield connected


@pytest.fixture
def start_trip(tmp_path, domain):
    """Start the core nodes and a truck of two packages, and wait until all is secure."""
    with ExitStack() as stack:

        def start(namespace='', nodes=('driver', 'filter', 'detector'), **sections):
            world = World('A', tags=2, seed=4)
            vehicle = load_vehicle(write_truck(tmp_path / namespace, world, **sections))
            Operators(vehicle.keys_path).add('driver', 'open sesame')
            system = Supervisor(vehicle.path, namespace=namespace, domain=domain, nodes=nodes)
            trip = SimpleNamespace(
                vehicle=vehicle,
                system=stack.enter_context(system),
                truck=stack.enter_context(LiveTruck(world, vehicle)),
                client=stack.enter_context(Client(namespace, domain)),
            )
            trip.alarm, trip.events = map(trip.client.listen, (topics.ALARM, topics.EVENTS))
            trip.alarm.wait_for(lambda state: state.secure)
            return trip

        yield start
