"""The route node's core, on a road along the equator that crosses the date line."""

import polyline
import pytest

from rssi_common.causes import Level
from rssi_common.events import Position
from rssi_common.shipment import Stop
from rssi_sensors.route.monitor import RouteMonitor, TripState
from rssi_sensors.route.settings import RouteSettings


def place(east_m, north_m=0):
    return Position(north_m / 111_195, (179.95 + east_m / 111_195 + 180) % 360 - 180)


class Truck:
    def __init__(self, east_m=2000, **trip):
        self.monitor, self.now, self.at = RouteMonitor(RouteSettings(), 0), 0, complex(east_m)
        road = polyline.encode([(0, 179.95), (0, -179.5)])
        self.monitor.set_plan(road, [Stop('clinic', position=place(20_000)), Stop('elsewhere')])
        self.trip(**trip)

    def trip(self, **trip):
        self.monitor.on_trip(TripState(**{'loaded': True} | trip), self.now)

    def go(self, seconds, velocity=0, error=0, fix=True):
        """Return each warning and alarm that stood meanwhile, such as 'alarm off_route'."""
        seen = set()
        for _ in range(seconds):
            self.now, self.at = self.now + 1, self.at + velocity
            if fix:
                self.monitor.on_fix(place((self.at + error).real, (self.at + error).imag), self.now)
            self.report = self.monitor.report(self.now)
            found = [each for each in self.report.findings if each.level is not Level.FAULT]
            seen |= {f'{each.level.name.lower()} {each.cause.value}' for each in found}
        return seen


def test_the_date_line_is_on_the_route_and_has_a_speed_and_a_heading():
    truck = Truck(5000)
    assert truck.go(30, 20) == set()
    assert truck.report.measurements == {'speed_mps': 20, 'heading_deg': 90}


def test_leaving_the_corridor_is_a_warning_and_then_an_alarm_until_it_is_back():
    truck = Truck()
    assert truck.go(24, 10j) == set()
    assert truck.go(10, 10j) == {'warning off_route'}
    assert 'alarm off_route' in truck.go(45, 10j)
    truck.go(79, -10j)
    assert truck.go(5, 10) == set()


def test_short_jumps_into_the_corridor_do_not_put_off_the_alarm():
    truck = Truck(2000 + 900j)
    seen = [truck.go(20, 10) | truck.go(1, 10, error=-900j) for _ in range(3)]
    assert 'alarm off_route' in seen[-1]


def test_a_detour_allows_everything_until_it_ends():
    truck = Truck(2000 + 900j, detour=True, delivering=frozenset({'clinic'}))
    truck.monitor.on_door(True)
    assert truck.go(4000) == set()
    truck.monitor.on_door(False)
    truck.trip()
    assert truck.go(60) == {'warning off_route', 'alarm off_route'}


def test_a_jump_and_a_long_loss_of_the_fix_are_no_alarm_but_the_last_place_is_named():
    truck = Truck()
    assert truck.go(30, 10, error=1500j) == {'warning off_route'}
    truck.go(10, 10)
    assert truck.go(7200, 5, fix=False) == set()
    (fault,) = truck.report.findings
    assert (fault.cause, '0.00000, 179.97158' in fault.detail) == ('fix_lost', True)
    assert truck.report.measurements == {}
    assert truck.go(60, 10) == set()


@pytest.mark.parametrize(
    ('east_m', 'trip', 'expected'),
    [
        (2000, {}, {'warning unplanned_halt', 'alarm unplanned_halt'}),
        (20_100, {}, set()),
        (2000, {'parked': True}, set()),
        (2000, {'loaded': False}, set()),
    ],
)
def test_a_long_halt(east_m, trip, expected):
    assert Truck(east_m, **trip).go(3700) == expected


def test_a_door_may_open_at_a_stop_or_for_a_release_and_nowhere_else():
    trucks = Truck(20_000), Truck(0), Truck(unloading=True), Truck()
    for truck in trucks:
        truck.monitor.on_door(True)
    away = {'warning door_away_from_stop', 'alarm door_away_from_stop'}
    assert [truck.go(30) for truck in trucks] == [set(), set(), set(), away]
    assert trucks[0].go(30, error=400) == set()
    assert trucks[0].go(120, 10) == away


def test_a_delivery_is_checked_if_its_stop_has_a_position():
    trip = {'unloading': True, 'delivering': frozenset({'clinic', 'elsewhere'})}
    assert Truck(20_000, **trip).go(60) == set()
    wrong = {'warning wrong_delivery_place', 'alarm wrong_delivery_place'}
    assert Truck(**trip).go(60) == wrong


def test_a_parked_truck_ignores_its_arrival_and_jumps_but_not_towing():
    truck = Truck()
    truck.go(50, 10)
    truck.trip(parked=True, parked_position=place(2500))
    assert truck.go(60) | truck.go(1, error=200) | truck.go(9) | truck.go(8, error=150) == set()
    assert truck.go(20) == set()
    assert truck.go(12, 2) == {'alarm moved_while_parked'}


def test_a_truck_that_was_moved_while_the_computer_was_off():
    assert 'alarm moved_while_parked' in Truck(parked=True, parked_position=place(2200)).go(62)
    assert 'alarm moved_while_parked' in Truck(parked=True, parked_position=place(9000)).go(12)


def test_a_parked_door_that_opens_between_two_reports_and_a_cut_antenna():
    truck = Truck(parked=True, parked_position=place(2000))
    truck.monitor.on_door(True)
    truck.monitor.on_door(False)
    assert truck.go(1) == {'alarm door_while_parked'}
    assert truck.go(31, fix=False) == {'warning fix_lost'}


def test_a_broken_polyline_is_refused():
    with pytest.raises(ValueError, match='polyline'):
        Truck().monitor.set_plan('_p~iF~ps|U_', [])
