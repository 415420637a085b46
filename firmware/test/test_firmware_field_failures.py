"""Failures that others have met with ESP32 boards. docs/hardware.md links to each report."""

import os
import random
from contextlib import closing

import numpy as np
import pytest

from firmware.test.bench import Bench, is_live, plug_in
from movement_detector.model import load_model
from movement_detector.offline import detect
from rssi_common.readings import Readings
from rssi_driver.scan import HEARD, NOT_HEARD, NOT_MEASURED, REJECTED
from rssi_driver.wire import Role
from rssi_sim import DEMO_MODEL
from rssi_sim.rig import write_vehicle

pytestmark = pytest.mark.slow

ODD_NAMES = {'a': 'say "hi", a|b', 'b': 'x' * 32, 'c': 'absent'}


@pytest.fixture
def scanning(tmp_path):
    anchors = {name: {'ssid': ssid} for name, ssid in ODD_NAMES.items()}
    path = write_vehicle(tmp_path, anchors, {'tag1': {'mode': 'scan'}}, 'unused')
    with closing(Bench(path)) as bench:
        tag = bench.add(Role.TAG, 'tag1')
        tag.environment.access_points = [(ODD_NAMES['a'].encode().hex(), -47)]
        bench.until_live()
        yield bench, tag


@pytest.fixture
def wired(tmp_path):
    port = tmp_path / 'port'
    path = write_vehicle(tmp_path, ['a', 'b', 'c'], {'tag1': {'serial': str(port)}}, 'unused')
    console, other_end = plug_in(port)
    with closing(Bench(path)) as bench:
        yield bench, bench.add(Role.TAG, 'tag1', console=console), console
    os.close(console)
    os.close(other_end)


def test_a_tag_that_vanishes_and_returns_50_times_leaks_nothing(bench, tag):
    bench.step_ms, tag.environment.join_ms = 100, 300
    descriptors = len(os.listdir('/proc/self/fd'))
    for _ in range(50):
        tag.environment.association += 1
        bench.run(1)
        bench.until_live()
    bench.run(0.3)
    assert (bench.server.count, len(os.listdir('/proc/self/fd'))) == (1, descriptors)
    assert (bench.aggregator.problems.counts['links_replaced'], tag.resets) == (50, 0)


def test_wifi_that_reads_as_connected_but_is_dead_is_restarted(bench, tag):
    tag.environment.notice_loss_ms = None
    tag.environment.association += 1
    assert not bench.run(2)
    assert bench.until_live() < 5.2
    assert tag.count('join') == 2


@pytest.mark.parametrize('dbm', [0, 206], ids=['stuck at zero', 'unsigned'])
def test_an_impossible_strength_is_neither_strong_nor_unheard(bench, tag, dbm):
    bench.dbm.update(a=dbm, b=-127, c=-1)
    scan = bench.run(1)[-1]
    assert (scan.status, scan.rssi_dbm[1:]) == ([REJECTED, HEARD, HEARD], [-127, -1])
    assert bench.causes() == {('bad_data', 'tag1')}
    assert bench.aggregator.problems.counts['bad_data'] >= 8


@pytest.mark.parametrize(
    ('network', 'change', 'words'),
    [({'firmware': '1-micropython-1.22.0'}, {}, '1.22.0'), ({}, {'power_dbm': 20}, 'power_dbm 20')],
)
def test_a_board_that_differs_from_the_survey_is_reported(tmp_path, network, change, words):
    with closing(Bench(write_vehicle(tmp_path, ['a'], 1, 'unused', network=network))) as bench:
        bench.add(Role.ANCHOR, 'a', change=change)
        bench.run(5)
    assert bench.causes() == {('firmware_mismatch', 'a')}
    assert words in bench.problems[-1].detail


def test_frozen_readings_raise_a_warning(tmp_path):
    model = load_model(DEMO_MODEL)
    with closing(Bench(write_vehicle(tmp_path, model.anchors, 1, DEMO_MODEL))) as bench:
        bench.add(Role.TAG, 'tag1')
        bench.step_ms = 100
        scans = bench.run(40)
    time_s, rssi = np.array([s.steady_s for s in scans]), np.float32([s.rssi_dbm for s in scans])
    zeros = np.zeros(len(scans), np.int32)
    readings = Readings(model.anchors, ('tag1',), (), zeros, time_s, zeros, rssi)
    assert ('warning', 'frozen_readings') in {onset[2:] for onset in detect(model, [readings])}


def test_a_neighbours_odd_ssid_does_no_harm(scanning):
    bench, tag = scanning
    names = [b'\xff\xfe\x00', b'', ODD_NAMES['b'].encode(), b'absent ', b'\xc3']
    tag.environment.access_points += [(name.hex(), -60) for name in names]
    scans = bench.run(10)
    assert len(scans) == 4
    assert (scans[-1].status, scans[-1].rssi_dbm[:2]) == ([HEARD, HEARD, NOT_HEARD], [-47, -60])
    assert (bench.problems, tag.resets, tag.count('join')) == ([], 0, 1)


def test_a_scan_that_fails_to_start_is_not_measured(scanning):
    bench, tag = scanning
    tag.environment.scan_fails = True
    assert bench.run(8)[-1].status == [NOT_MEASURED] * 3


def test_rounds_during_a_join_are_not_kept_as_unheard(bench, tag):
    tag.environment.association += 1
    tag.environment.join_ms = 5000
    bench.run(12)
    assert sum(scan.backlog for scan in bench.scans) >= 3
    assert not any(NOT_HEARD in scan.status for scan in bench.scans)


def test_a_join_that_never_ends_is_stopped_before_the_next(bench, tag):
    tag.environment.association += 1
    tag.environment.in_reach = False
    left = bench.now
    bench.run(40)
    tag.environment.in_reach = True
    assert bench.until_live() < 9
    assert (tag.resets, tag.count('join') >= 4) == (0, True)
    assert any(s.steady_s > left + 30 and HEARD in s.status for s in bench.run(2) if s.backlog)


def test_power_saving_stays_off_after_every_join(bench, tag):
    tag.environment.association += 1
    bench.run(8)
    assert [scan.status for scan in bench.run(2)] == [[HEARD] * 3] * 10
    assert not tag.count('asleep')


def test_reception_that_stops_silently_is_restarted(bench, tag):
    tag.environment.wedged += 1
    assert bench.run(1)[-1].status == [NOT_HEARD] * 3
    assert bench.until_live() < 3
    assert tag.resets == 0


def test_noise_on_the_serial_port_costs_only_the_line_that_it_hits(wired):
    bench, _, console = wired
    os.write(console, b'ets Jun  8 2016 00:22:57\r\n\xff\xfe\x80rst:0x1 (POWERON_RESET)')
    bench.until_live()
    assert not bench.problems
    noise = random.Random(0)
    for _ in range(10):
        os.write(console, b'$R' + noise.randbytes(40))
        assert sum(map(is_live, bench.run(0.4))) >= 1
    assert bench.causes() == {('bad_data', 'tag1')}


def test_a_board_that_restarts_when_its_port_opens_shakes_hands_again(wired):
    bench, tag, _ = wired
    bench.until_live()
    tag.cut_power()
    bench.run(0.1)
    assert bench.until_live() < 1
    assert (bench.causes(), tag.count('join')) == ({('rebooted', 'tag1')}, 0)


def test_a_boot_loop_is_reported_and_is_no_sign_of_life(bench, tag):
    tag.environment.join_ms = 940
    for _ in range(8):
        tag.cut_power()  # the cell gives way just after each handshake
        assert not any(map(is_live, bench.run(1.1)))
    assert [problem.cause.value for problem in bench.problems] == ['rebooted'] * 8


def test_a_wired_tag_survives_unplugging(tmp_path):
    port = tmp_path / 'port'
    path = write_vehicle(tmp_path, ['a'], {'tag1': {'serial': str(port)}}, 'unused')
    with closing(Bench(path)) as bench:
        for boot in range(1, 4):
            bench.run(1)
            assert str(port) in bench.server.port_problems
            ends = plug_in(port)
            (tmp_path / 'board0').mkdir(exist_ok=True)
            (tmp_path / 'board0' / 'nvs.json').write_text(f'{{"boot": {boot}}}')
            bench.add(Role.TAG, 'tag1', console=ends[0])
            assert bench.until_live() < 4
            assert not bench.server.port_problems
            bench.boards.pop().cut_power()
            port.unlink()
            for end in ends:
                os.close(end)
