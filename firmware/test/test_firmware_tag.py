"""What a tag promises, on the real MicroPython and against the driver's real links."""

from contextlib import closing
from itertools import pairwise

import pytest

from firmware.test.bench import Bench, is_live
from rssi_common.keys import new_key
from rssi_driver.scan import HEARD, NOT_HEARD, REJECTED
from rssi_driver.wire import Role
from rssi_sim.rig import write_vehicle

pytestmark = pytest.mark.slow


def gaps(scans):
    return [round(b.steady_s - a.steady_s, 2) for a, b in pairwise(scans)]


def test_it_reports_five_rounds_a_second_with_its_battery(bench, tag):
    del bench.dbm['c']
    bench.run(1)
    scans = bench.run(4)
    assert gaps(scans) == [0.2] * 19
    for scan in scans:
        assert scan.status == [HEARD, HEARD, NOT_HEARD]
        assert scan.rssi_dbm[:2] == [-40, -41]
        assert (scan.battery_v, scan.seal_broken, scan.backlog) == (3.9, False, False)
    assert not bench.problems


@pytest.mark.parametrize('mode', ['beacon', 'duty'])
def test_twenty_anchors_fit_its_memory(tmp_path, mode):
    anchors = [f'ap{number}' for number in range(20)]
    with closing(
        Bench(write_vehicle(tmp_path, anchors, {'tag1': {'mode': mode}}, 'unused'))
    ) as bench:
        tag = bench.add(Role.TAG, 'tag1')
        assert bench.run(20)[-1].rssi_dbm == list(range(-40, -60, -1))
    assert (tag.resets, bench.problems) == (0, [])


@pytest.mark.parametrize('wrap', [2**30, 2**32])
def test_the_wrap_of_the_ticks_changes_nothing(bench, wrap):
    tag = bench.add(Role.TAG, 'tag1', first_tick=wrap - 6000)
    bench.add(Role.ANCHOR, 'a', first_tick=wrap - 7000)
    bench.run(4.5)
    scans = bench.run(6)
    assert gaps(scans) == [0.2] * 29
    assert all(scan.rssi_dbm == [-40, -41, -42] for scan in scans)
    assert (bench.problems, tag.count('join')) == ([], 1)


@pytest.mark.parametrize('down_s', [0.1, 4, 20])
def test_it_reports_within_3_s_of_a_driver_restart(bench, tag, down_s):
    bench.stop_driver()
    bench.run(down_s)
    bench.start_driver()
    assert bench.until_live() < 3
    assert (bench.problems, tag.count('join')) == ([], 1)


@pytest.mark.parametrize('phase_s', [0.8, 1.0, 1.3, 1.6])
def test_it_reports_within_9_s_of_losing_an_access_point_that_takes_5_s(bench, tag, phase_s):
    bench.run(phase_s)
    tag.environment.join_ms = 5000
    tag.environment.association += 1
    bench.run(0.1)
    assert 5 < bench.until_live() + 0.1 < 9
    assert not bench.problems


def test_the_backlog_follows_live_rounds_and_comes_once(bench, tag):
    bench.run(3)
    bench.stop_driver()
    stopped = bench.now
    bench.dbm['a'] = -80
    bench.run(30)
    bench.dbm['a'] = -40
    bench.start_driver()
    scans = bench.run(6)
    kept = [scan for scan in scans if scan.backlog]
    assert is_live(scans[0])
    assert stopped - 2.5 < kept[0].steady_s < stopped + 1
    assert max(gaps(kept)) <= 1.2
    assert 28 <= sum(scan.rssi_dbm == [-80, -41, -42] for scan in kept) <= 31
    bench.stop_driver()
    bench.start_driver()
    assert sum(scan.backlog for scan in bench.run(4)) <= 3


def test_a_backlog_that_is_cut_off_is_sent_again(bench, tag):
    bench.stop_driver()
    bench.run(60)
    bench.start_driver()
    bench.run(1.5)
    tag.environment.association += 1
    bench.run(13)
    kept = [scan for scan in bench.scans if scan.backlog]
    assert len(kept) >= 60
    assert min(gaps(kept[:60])) > 0
    assert max(gaps(kept[:60])) <= 1.2


def test_a_full_backlog_drops_the_oldest_and_says_so(bench, tag):
    bench.stop_driver()
    bench.step_ms = 200
    bench.run(900)
    bench.step_ms = 40
    bench.start_driver()
    kept = [scan for scan in bench.run(40) if scan.backlog]
    room = 24 * (500 // 14)
    assert room - 2 <= len(kept) <= room
    assert bench.aggregator.boards[Role.TAG, 'tag1'].backlog_dropped == pytest.approx(
        900 - room, abs=3
    )
    assert not bench.problems


def test_a_seal_stays_broken_until_a_new_one_is_fitted(bench, tag):
    tag.environment.seal_open = True
    assert not bench.run(1)[-1].seal_broken  # none is fitted
    tag.environment.seal_open = False
    bench.set_tag('tag1', seal=41)
    assert not bench.run(2)[-1].seal_broken
    writes = tag.count('flash_write')
    tag.environment.seal_open = True
    bench.advance()
    tag.environment.seal_open = False
    assert bench.run(2)[-1].seal_broken
    assert tag.count('flash_write') == writes + 1
    tag.cut_power()
    assert all(scan.seal_broken for scan in bench.run(3))
    bench.set_tag('tag1', seal=42)
    assert not bench.run(2)[-1].seal_broken


def test_duty_mode_listens_a_fifth_of_the_time(bench, tag):
    bench.set_tag('tag1', mode='duty')
    bench.run(3)
    asleep = tag.count('asleep')
    scans = bench.run(10)
    assert gaps(scans) == [1.0] * 9
    assert all(scan.rssi_dbm == [-40, -41, -42] for scan in scans)
    assert (tag.count('asleep') - asleep) * bench.step_ms == pytest.approx(8000, abs=200)


def test_a_cloned_tag_fails_and_is_reported(bench):
    bench.add(Role.TAG, 'tag1', change={'key': new_key().hex()})
    assert not bench.run(5)
    assert bench.causes() == {('authentication_failed', 'tag1')}


def test_a_second_board_with_a_copied_key_is_refused_and_reported(bench, tag):
    bench.run(15)
    bench.add(Role.TAG, 'tag1').environment.battery_mv = 3000
    scans = bench.run(5)
    assert [scan.battery_v for scan in scans] == [3.9] * 25
    assert bench.causes() == {('authentication_failed', 'tag1')}


def test_a_cloned_anchor_is_rejected_and_reported(bench, tag):
    del bench.dbm['a']
    bench.run(0.4)
    for _ in range(10):
        bench.extra_frames = [('x', bench.beacon('a', bench.now)[:-8] + bytes(8), -30)]
        assert bench.run(0.2)[-1].status == [REJECTED, HEARD, HEARD]
    assert bench.causes() == {('anchor_forged', 'a')}


def test_a_replayed_anchor_is_rejected_and_reported(bench, tag):
    bench.run(1)
    del bench.dbm['a']
    bench.run(10)
    for _ in range(10):  # beacons that this tag never heard, five seconds late
        bench.extra_frames = [('x', bench.beacon('a', bench.now - 5), -30)]
        assert bench.run(0.2)[-1].status == [REJECTED, HEARD, HEARD]
    assert bench.causes() == {('anchor_forged', 'a')}


def test_other_vehicles_beacons_and_odd_frames_are_ignored(bench, tag):
    beacon = bench.beacon('a', bench.now)
    for frame in (b'R\x01' + bytes(20), beacon[:2] + b'else' + beacon[6:], b'x', bytes(251)):
        bench.extra_frames = [('x', frame, -20)]
        bench.run(0.6)
    assert {tuple(s.rssi_dbm) for s in bench.scans if is_live(s)} == {(-40, -41, -42)}
    assert is_live(bench.scans[-1])
    assert (bench.problems, tag.resets) == ([], 0)


def test_it_restarts_before_the_table_of_senders_fills_its_memory(bench, tag):
    for sender in range(0, 310, 10):
        bench.extra_frames = [(sender + n, b'x', -70) for n in range(10)]
        bench.advance()
    bench.run(0.4)
    bench.until_live()
    assert (tag.resets, bench.causes()) == (1, {('rebooted', 'tag1')})


def test_a_hang_ends_in_a_restart(bench, tag):
    bench.now_ms += 9000
    bench.advance()
    bench.until_live()
    assert tag.resets == 1


def test_an_error_ends_in_a_restart_not_at_the_prompt(bench, capfd):
    board = bench.add(Role.TAG, 'tag1', change={'version': 2})
    bench.run(1.5)
    assert board.resets == 1
    assert 'provision this board again' in ''.join(capfd.readouterr())


@pytest.mark.parametrize('change', [{}, {'version': 2}], ids=['running', 'in a crash loop'])
def test_ctrl_c_leaves_time_for_provisioning(bench, change):
    board = bench.add(Role.TAG, 'tag1', change=change)
    bench.run(0.5)
    board.environment.ctrl_c = True
    bench.advance()
    assert board.events[-1] == ['watchdog', 120_000]
