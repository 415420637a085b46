"""Outages, lost packets and a radio that refuses, as ESP-IDF and MicroPython describe them."""

import pytest

from firmware.test.bench import is_live
from movement_detector.settings import DetectorSettings
from rssi_driver.registry import anchor_ssid
from rssi_driver.scan import HEARD
from rssi_driver.wire import Role

pytestmark = pytest.mark.slow
ALARM_S = DetectorSettings().silence_alarm_s


def silence_after_outage(bench, outage_s, **losses):
    """Return the seconds between the last live round before an outage and the first after it."""
    last = next(scan for scan in reversed(bench.scans) if is_live(scan))
    bench.outage(outage_s)
    for board in bench.boards:
        for kind, count in losses.items():
            setattr(board.environment, kind, getattr(board.environment, kind) + count)
    bench.until_live()
    return bench.now - last.steady_s


@pytest.mark.parametrize(
    ('mode', 'limit_s'), [('beacon', ALARM_S), ('duty', ALARM_S), ('scan', 15)]
)
def test_an_access_point_that_is_away_for_5_s_raises_no_alarm(bench, tag, mode, limit_s):
    bench.step_ms = 40
    ssid = anchor_ssid(bench.vehicle.anchors['a'], bench.keys.anchors['a'])
    tag.environment.access_points = [(ssid.encode().hex(), -47)]
    bench.set_tag('tag1', mode=mode)
    bench.run(6)
    silences = []
    for notice_loss_ms in (0, 6000, None):
        for losses in ({}, {'lost_syns': 1}, {'lost_segments': 1}):
            tag.environment.notice_loss_ms = notice_loss_ms
            bench.run(2 + 0.28 * len(silences))  # at another moment of a round each time
            silences.append(silence_after_outage(bench, 5, **losses))
    assert 8 < min(silences) <= max(silences) < limit_s
    assert (tag.resets, bench.problems) == (0, [])


@pytest.mark.parametrize('notice_loss_ms', [0, 6000])
def test_anchors_do_not_stop_their_beacons_just_as_the_tags_return(bench, notice_loss_ms):
    bench.step_ms = 40
    for name in 'abc':
        bench.add(Role.ANCHOR, name).environment.notice_loss_ms = notice_loss_ms
    bench.add(Role.TAG, 'tag1')
    bench.run(6)
    assert silence_after_outage(bench, 5) < 9
    assert bench.scans[-1].status == [HEARD] * 3


def test_a_longer_outage_costs_only_its_own_length_and_one_join(bench, tag):
    for outage_s in (7, 8, 10):
        assert silence_after_outage(bench, outage_s) < outage_s + 3.6
        bench.run(2)


def test_a_tag_out_of_reach_for_a_minute_keeps_its_backlog_and_does_not_restart(bench, tag):
    left_s = bench.now
    bench.dbm['a'] = -80
    bench.outage(60)
    assert bench.until_live() < 9
    stored = [scan for scan in bench.run(3) if scan.backlog and scan.rssi_dbm[0] == -80]
    assert stored[0].steady_s < left_s + 2
    assert stored[-1].steady_s > left_s + 50
    assert (tag.resets, bench.problems) == (0, [])


def test_an_anchor_rejoins_within_30_s_however_long_the_access_point_was_away(bench):
    anchor = bench.add(Role.ANCHOR, 'a')
    bench.step_ms = 100
    for outage_s in (150, 5, *range(20, 45, 4), 400):  # the first is a slow start of the computer
        bench.outage(outage_s)
        returned_s = bench.now
        while not bench.batch.heartbeat_age_s[0] < 1:
            bench.advance()
            assert bench.now - returned_s < 30
        bench.run(2)
    assert anchor.resets == 0


def test_one_lost_packet_costs_no_rejoin(bench, tag):
    tag.environment.lost_segments += 1
    assert sum(map(is_live, bench.run(4))) == 20
    tag.environment.lost_syns += 1
    bench.stop_driver()
    bench.start_driver()
    assert bench.until_live() < 1.2
    assert tag.count('join') == 1


def test_a_firewall_does_not_keep_a_board_joining(bench):
    tag = bench.add(Role.TAG, 'tag1')
    tag.environment.firewall = True
    bench.step_ms = 100
    bench.run(120)
    assert tag.count('join') <= 3
    tag.environment.firewall = False
    assert bench.until_live() < 5


def test_a_radio_that_refuses_for_a_moment_is_asked_again(bench, tag):
    bench.set_tag('tag1', mode='duty')
    bench.run(3)
    tag.environment.radio_refuses = True
    bench.run(4)
    tag.environment.radio_refuses = False
    assert bench.until_live() < 2.1
    assert tag.resets == 0


@pytest.mark.parametrize(('role', 'name'), [(Role.TAG, 'tag1'), (Role.ANCHOR, 'a')])
def test_a_radio_that_refuses_for_good_is_restarted(bench, role, name):
    board = bench.add(role, name)
    bench.step_ms = 100
    bench.run(5)
    board.environment.radio_refuses = True
    bench.outage(45)
    assert board.resets >= 1


def test_an_anchor_whose_queue_is_stuck_sends_again_within_seconds(bench):
    anchor = bench.add(Role.ANCHOR, 'a')
    bench.run(5)
    anchor.environment.send_stuck += 1
    bench.run(2.5)
    before = anchor.count('beacon')
    bench.run(1)
    assert (anchor.count('beacon') - before, anchor.resets) == (10, 0)


def test_no_board_spins_while_it_is_idle(bench, tag):
    anchor = bench.add(Role.ANCHOR, 'a')
    bench.run(5)
    assert (tag.count('spin'), anchor.count('spin')) == (0, 0)
