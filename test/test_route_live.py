"""A truck is parked, restarted, opened and driven off its route, with the real nodes."""

import io
import json
import sys

import pytest
from sensor_msgs.msg import NavSatFix, NavSatStatus
from std_msgs.msg import Bool

from rssi_common.causes import Level
from rssi_common.ros import topics
from rssi_guard.cli import main

pytestmark = pytest.mark.slow


def test_parking_and_the_route_reach_the_alarm(start_trip, tmp_path, monkeypatch, capsys, domain):
    def act(*arguments):
        monkeypatch.setenv('ROS_DOMAIN_ID', str(domain))
        monkeypatch.setattr(sys, 'stdin', io.StringIO('open sesame\n'))
        code, said = main([*arguments, '--operator', 'driver']), ''.join(capsys.readouterr())
        assert code == 0, said
        return said

    def alarm(cause):
        return trip.events.wait_for(lambda e: (e.level.value, e.cause.name) == (Level.ALARM, cause))

    nodes = 'driver', 'filter', 'detector', 'route'
    trip = start_trip(nodes=nodes, route={'enabled': True, 'off_route_alarm_s': 8})
    fix, door = NavSatFix(status=NavSatStatus(status=0), latitude=48.1, longitude=9.0), Bool()
    fixes, doors = trip.client.publisher(topics.FIX), trip.client.publisher(topics.DOOR_OPEN)
    trip.client.node.create_timer(0.5, lambda: (fixes.publish(fix), doors.publish(door)))
    trip.alarm.wait_for(lambda state: state.position.known and state.sensors)
    route = tmp_path / 'route.geojson'
    route.write_text(json.dumps({'type': 'LineString', 'coordinates': [[9, 48], [9, 48.2]]}))
    assert '22.2 km' in act('route', str(route))
    act('park')

    trip.system.processes['detector'].kill()
    door.data = True
    alarm('door_while_parked')  # the door may be heard before the first fix
    trip.alarm.skip()
    assert trip.alarm.wait_for(lambda state: state.parked).parked_position.latitude_deg == 48.1
    door.data = False
    act('unpark')
    act('acknowledge')

    fix.longitude = 9.02
    off_route = alarm('off_route')
    assert '1485 m' in off_route.detail
    assert off_route.position.longitude_deg == 9.02
    act('detour', '--minutes', '5')
    act('acknowledge')
    trip.alarm.skip()
    state = trip.alarm.wait_for(lambda state: state.secure)
    assert 0 < state.detour_remaining_s <= 300
