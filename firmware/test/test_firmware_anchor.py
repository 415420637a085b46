"""What an anchor promises."""

import math

import pytest

from rssi_driver import wire
from rssi_driver.wire import Role

pytestmark = pytest.mark.slow


def test_it_sends_ten_beacons_a_second_that_the_driver_accepts(bench):
    anchor = bench.add(Role.ANCHOR, 'a')
    bench.add(Role.TAG, 'tag1')
    bench.run(4)
    before = anchor.count('beacon')
    assert [scan.rssi_dbm[0] for scan in bench.run(3)] == [-40] * 15
    assert anchor.count('beacon') - before == 30
    assert not bench.problems


def test_it_runs_an_access_point_for_scanning_tags(bench):
    anchor = bench.add(Role.ANCHOR, 'a')
    bench.advance()
    first, second = (event[1] for event in anchor.events if event[0] == 'access_point')
    assert first['ssid'] == f'rssi-{wire.anchor_id(bench.keys.anchors["a"]).hex()}'
    assert (first['channel'], second) == (6, {'txpower': 8})


def test_its_heartbeat_reaches_the_driver_without_any_tag(bench):
    anchor = bench.add(Role.ANCHOR, 'b')
    bench.run(5)
    never, age_s, _ = bench.batch.heartbeat_age_s
    assert math.isnan(never)
    assert age_s <= 1
    anchor.environment.association += 1
    anchor.environment.in_reach = False
    bench.run(6)
    assert bench.batch.heartbeat_age_s[1] >= 6


def test_a_restart_is_reported_and_its_beacons_count_again(bench):
    bench.set_anchor('a', heartbeat=False)
    anchor = bench.add(Role.ANCHOR, 'a')
    bench.add(Role.TAG, 'tag1')
    bench.run(4)
    anchor.cut_power()
    assert bench.run(2)[-1].rssi_dbm[0] == -40
    assert (bench.causes(), anchor.count('join')) == ({('rebooted', 'a')}, 0)


def test_out_of_reach_it_loses_few_beacons_to_joining(bench):
    anchor = bench.add(Role.ANCHOR, 'a')
    anchor.environment.in_reach = False
    bench.step_ms = 100
    bench.run(400)
    assert anchor.count('beacon') > 0.87 * 4000
