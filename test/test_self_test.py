"""The self-test against the firmware on MicroPython, with each failure injected."""

import json
import socket
from contextlib import closing

import numpy as np
import pytest

from firmware.test.bench import Bench
from rssi_common.last_good import custody_marker
from rssi_common.vehicle import load_vehicle
from rssi_driver.settings import DriverSettings
from rssi_driver.wire import Role
from rssi_guard.cli import main
from rssi_guard.self_test import procedure
from rssi_guard.self_test.checks import Verdict, run_checks
from rssi_guard.self_test.link_statistics import link_statistics
from rssi_guard.self_test.procedure import Procedure, TagRounds
from rssi_guard.self_test.results import result_file, result_lines
from rssi_sim.rig import write_vehicle

ANCHORS = {'front': {'heartbeat': False}, 'side': {'heartbeat': False}, 'sill': {}}
# What the tag hears where the installer is asked to hold it.
LEVELS = {
    'Measuring': (-55, -57, -76),
    '10 cm from': (-22, -57, -78),
    '1 m from': (-40, -56, -78),
    'inside the sill': (-58, -58, -74),
    'outside the sill': (-61, -60, -60),
}


class Installer:
    """Follows the instructions. `each_second` injects a failure."""

    def __init__(self, bench, levels=(), each_second=lambda installer: None):
        self.bench, self.seconds, self.step = bench, 0, ''
        self.tag, self.anchor = bench.add(Role.TAG, 'secret-tag'), bench.add(Role.ANCHOR, 'sill')
        self._levels, self._each_second = LEVELS | dict(levels), each_second

    def say(self, text):
        for words, dbm in self._levels.items():
            if words in text:
                self.step, self.bench.dbm = words, dict(zip(ANCHORS, dbm, strict=True))

    def poll(self):
        bench = self.bench
        bench.now_ms += 100
        bench.step(bench.now_ms)
        bench.server.poll(0)
        if bench.now_ms % 1000 == 0:
            self.seconds += 1
            self._each_second(self)
        return bench.now

    def run(self, rest_s=12, walk=True):
        steps = Procedure(
            self.bench.vehicle, self.bench.aggregator, self.poll, self.say, lambda: True
        )
        self.found = steps.run(['secret-tag'], rest_s, walk=walk)
        self.results = run_checks(self.found, walk=walk)
        self.text = '\n'.join(result_lines(self.found, self.results))
        self.file = result_file(self.found, self.results, self.bench.vehicle.network)
        return {result.name for result in self.results if result.verdict is Verdict.FAIL}


@pytest.fixture
def path(tmp_path):
    network = {'ssid': 'secret-network'}
    return write_vehicle(tmp_path, ANCHORS, ['secret-tag'], 'unused', network=network)


@pytest.fixture
def bench(path, monkeypatch):
    monkeypatch.setattr(procedure, 'HOLD_S', 2)
    with closing(Bench(path)) as bench:
        yield bench


@pytest.mark.slow
def test_good_boards_pass_and_the_file_tells_nothing_about_the_vehicle(bench):
    installer = Installer(bench)
    assert installer.run(rest_s=40) == set()
    assert {result.verdict for result in installer.results} == {Verdict.PASS}
    assert 'training assumes' in installer.text
    document = json.loads(installer.file)
    assert (document['version'], len(installer.file) < 2000) == (1, True)
    assert document['checks']['sill step']['value'] == 14
    assert 3 < document['checks']['rejoin time']['value'] < 4.5
    assert document['tags'][0]['free_bytes'][1] == 45_000
    for private in ('secret', 'front', '127.0', '-55', bench.keys.tags['secret-tag'].hex()):
        assert private not in installer.file.decode()


def environment(board, **values):
    return lambda installer: vars(getattr(installer, board).environment).update(values)


def at_second(second, action):
    return lambda installer: installer.seconds == second and action(installer)


def lose_every_third_second(installer):
    installer.bench.dbm.pop('side', None)
    if installer.seconds % 3:
        installer.bench.dbm['side'] = -57


def stall(installer):
    installer.tag.environment.association += 1


def never_return(installer):
    installer.tag.environment.join_ms = 3000 if installer.seconds < 5 else 10**6


FAILURES = {
    'a lost link': (at_second(6, stall), {'round rate'}),
    'lost beacons': (lose_every_third_second, {'losses'}),
    'a restart': (at_second(8, lambda it: it.anchor.cut_power()), {'restarts'}),
    'little memory': (environment('anchor', wifi_free_bytes=9000), {'free memory'}),
    'a slow join': (environment('tag', join_ms=7000), {'rejoin time'}),
    'no second join': (never_return, {'rejoin time'}),
    'a dead anchor': (lambda it: it.bench.dbm.pop('side', None), {'boards'}),
    'an anchor out of reach': (environment('anchor', in_reach=False), {'boards', 'free memory'}),
}


@pytest.mark.slow
@pytest.mark.parametrize('failure', FAILURES)
def test_each_failure_of_a_board_fails_its_check(bench, failure):
    inject, failing = FAILURES[failure]
    installer = Installer(bench, each_second=inject)
    installer.say = lambda text: None
    bench.dbm = {'front': -55, 'side': -57, 'sill': -85}
    inject(installer)
    assert installer.run(walk=False) == failing


@pytest.mark.slow
@pytest.mark.parametrize(
    ('levels', 'failing'),
    [
        ({'10 cm from': (-35, -57, -78)}, 'saturation'),
        ({'outside the sill': (-61, -60, -71)}, 'sill step'),
        ({'inside the sill': (-72, -72, -74), 'outside the sill': (-60, -60, -62)}, 'sill step'),
    ],
    ids=['saturated', 'wooden floor', 'a hand over the tag'],
)
def test_each_failure_of_the_radio_path_fails_its_check(bench, levels, failing):
    assert Installer(bench, levels).run(rest_s=3) == {failing}


@pytest.mark.slow
def test_without_a_tag_nothing_passes(bench):
    installer = Installer(bench)
    installer.tag.environment.in_reach = False
    installer.run()
    assert {result.verdict for result in installer.results} == {Verdict.FAIL}
    assert 'no report from secret-tag' in installer.text


def test_noise_and_wander_are_told_apart():
    rng, time_s = np.random.default_rng(0), np.arange(0, 3000, 0.2)
    noise = rng.normal(0, 2, (len(time_s), 3))
    dbm = -60 + noise + np.outer(rng.normal(0, 3, 300).repeat(50), [0, 1, np.nan])
    dbm[::4, 0] = np.nan
    steady, wandering, dead = link_statistics(TagRounds(3000, time_s, dbm))
    assert (steady.noise_db, steady.loss) == pytest.approx((2, 0.25), rel=0.03)
    assert steady.wander_db < 0.2
    assert (wandering.noise_db, wandering.wander_db) == pytest.approx((2, 3), rel=0.1)
    assert (dead.loss, np.isnan(dead.noise_db)) == (1, True)


def test_it_refuses_before_it_measures(path, capsys, monkeypatch):
    def refusal(*arguments):
        assert main(['self-test', str(path), *arguments]) == 2
        return capsys.readouterr().err

    monkeypatch.chdir(path.parent)
    vehicle = load_vehicle(path)
    assert 'Did you mean "secret-tag"' in refusal('--tag', 'secret-tog')
    assert 'is an input' in refusal('--out', str(path), '--force')
    assert 'cannot write' in refusal('--out', 'no/such/folder.json')
    assert 'give --no-walk' in refusal()
    with socket.create_server(('127.0.0.1', vehicle.settings(DriverSettings).port)):
        assert 'stop them first' in refusal('--no-walk')
    vehicle.data_path.mkdir(exist_ok=True)
    custody_marker(vehicle).touch()
    assert 'in custody' in refusal('--no-walk')
