"""The simulated day, with a crew that does not follow the instructions."""

from types import SimpleNamespace

import pytest

from rssi_common.events import Position
from rssi_common.overview import Standing
from rssi_common.shipment import Shipment, Stop
from rssi_common.tables.consignment import read_consignment
from rssi_sim.day import DEPOT, SAMPLE_CONSIGNMENT, TAGS, DeliveryDay
from rssi_sim.world import World

CLINIC = Position(52.002, 5.003)


class Trip:
    def __init__(self):
        self.world = World('A', tags=2, seed=1)
        self.day = DeliveryDay(self.world, ['tag1', 'tag2'], drive_s=10)
        usual = {'custody': 'guarded', 'guarded': True, 'in_custody': True, 'due': False}
        lines = [
            SimpleNamespace(
                number=n, name=f'p{n}', tag=f'tag{n}', standing=Standing.SECURE, **usual
            )
            for n in (1, 2)
        ]
        self.state = SimpleNamespace(
            shipment_open=True, packages=lines, stop='', next_stop='Clinic'
        )

    def run(self, seconds):
        for _ in range(5 * seconds):
            self.world.step()
            self.day.step(self.state, Shipment(stops=(Stop('Clinic', position=CLINIC),)))

    def begin_stop(self):
        self.state.stop, self.state.next_stop = 'Clinic', ''
        vars(self.state.packages[0]).update(custody='released', guarded=False, due=True)


@pytest.fixture
def trip():
    return Trip()


def test_the_truck_leaves_when_it_is_armed_and_waits_at_the_stop(trip):
    trip.run(20)
    assert trip.day.position == DEPOT
    trip.day.on_action('arm')
    trip.run(5)
    assert trip.world.driving
    assert trip.day.position.latitude_deg == pytest.approx(52.001, abs=1e-4)
    trip.run(20)
    assert (trip.day.position, trip.world.driving, trip.world.doors_open) == (CLINIC, False, False)
    assert 'Begin the stop' in trip.day.instruction


def test_only_what_a_stop_releases_is_carried_out_and_it_returns_if_the_stop_is_undone(trip):
    trip.begin_stop()
    trip.run(12)
    assert trip.day.position == CLINIC
    assert [trip.world.region(tag) for tag in (0, 1)] == ['rear', 'interior']
    trip.state.stop, trip.state.next_stop = '', 'Clinic'
    vars(trip.state.packages[0]).update(custody='guarded', guarded=True, due=False)
    trip.run(12)
    assert trip.world.region(0) == 'interior'


def test_the_day_ends_with_the_shipment_at_any_step(trip):
    trip.begin_stop()
    trip.run(1)
    trip.state.stop, trip.state.shipment_open = '', False
    trip.run(1)
    assert trip.day.finished


def test_the_sample_needs_pairing_and_leaves_spare_tags_for_a_swap_and_a_pick_up():
    packages = read_consignment(SAMPLE_CONSIGNMENT).shipment.packages
    assert sum(not package.tag and not package.untagged for package in packages) == 1
    assert sum(not package.untagged for package in packages) + 2 <= TAGS
