"""The dose sensor's cores, on seeded Poisson counts."""

import json
from dataclasses import replace

import numpy as np
import pytest

from rssi_common.causes import Cause, Level
from rssi_common.versioned import MALFORMED
from rssi_sensors.dose.cusum import DETECTION_S
from rssi_sensors.dose.guard import DoseGuard
from rssi_sensors.dose.half_lives import half_life_s
from rssi_sensors.dose.load import Load
from rssi_sensors.dose.monitor import DoseMonitor
from rssi_sensors.dose.settings import DoseSettings

FELL, ROSE = (Level.ALARM, Cause.DOSE_FELL), (Level.ALARM, Cause.DOSE_ROSE)
CHANGED, FAILED = (Level.WARNING, Cause.DOSE_CHANGED), (Level.FAULT, Cause.SENSOR_FAILED)


class Trip:
    """A monitor that is given one count a second, as by its node."""

    def __init__(self, nuclide='Ir-192', seed=0):
        self.monitor = DoseMonitor(DoseSettings(), 0.0)
        self.load = Load(frozenset('AB'), half_life_s(nuclide))
        self.random = np.random.default_rng(seed)
        self.now = 0.0
        self.seen = set()

    def run(self, seconds, cps, **load):
        return self.send(self.random.poisson(cps, seconds), **load)

    def send(self, counts, **load):
        for count in counts:
            self.now += 1
            self.monitor.guard.set_load(replace(self.load, **load), self.now)
            self.monitor.count(int(count), self.now, self.now)
            if finding := self.monitor.guard.finding:
                self.seen.add(finding[:2])
        return [finding[:2] for finding in self.report().findings]

    def report(self):
        return self.monitor.report(self.now, self.now)

    def restart(self, off_s):
        stored = json.dumps(self.monitor.guard.as_dict())
        self.now += off_s
        self.monitor = DoseMonitor(DoseSettings(), self.now)
        self.monitor.guard.restore(json.loads(stored))


@pytest.fixture
def trip():
    trip = Trip()
    assert trip.run(130, 100) == []
    return trip


@pytest.mark.parametrize(('cps', 'finding'), [(50, FELL), (0, FELL), (200, ROSE)])
def test_a_change_is_an_alarm_until_the_rate_is_back(trip, cps, finding):
    assert trip.run(5, cps) == [finding]
    trip.restart(10)
    assert trip.run(60, cps) == [finding]
    assert trip.run(150, 100) == []


def test_a_delivery_is_learned_and_the_rest_is_watched_again(trip):
    trip.run(60, 300, released=True)
    assert 'a package is released' in trip.report().summary
    trip.load = replace(trip.load, packages=frozenset('A'))
    trip.run(30, 150)  # the delivered package stands beside the truck
    trip.run(90, 40)
    assert not trip.seen
    assert trip.run(10, 20) == [FELL]


def test_an_operator_accepts_a_new_rate_by_a_release(trip):
    assert trip.run(40, 50) == [FELL]
    trip.run(1, 50, released=True)
    assert trip.run(60, 50) == []
    assert trip.report().measurements['expected_cps'] == pytest.approx(50, abs=3)


def test_a_waiting_package_explains_a_rise_but_hides_no_loss(trip):
    assert trip.run(300, 400, waiting=True) == []
    assert trip.run(45, 50, waiting=True) == [FELL]


def test_restacking_is_a_warning_but_repeated_losses_add_up(trip):
    trip.run(10, 78, handled=True)
    assert trip.run(150, 78) == []
    assert trip.seen == {CHANGED}
    trip.restart(5)
    trip.run(10, 60, handled=True)
    assert trip.run(100, 60) == [FELL]


def test_endless_handling_does_not_put_off_the_alarm(trip):
    assert trip.run(5, 50, handled=True) == [CHANGED]
    assert trip.run(150, 50, handled=True) == [FELL]


def test_a_slow_loss_is_not_learned_as_normal(trip):
    assert trip.send(trip.random.poisson(np.linspace(100, 75, 3000))) == [FELL]


@pytest.mark.parametrize(
    ('nuclide', 'cps', 'findings'),
    [('18F', 50, []), ('', 50, []), ('F-18', 25, [FELL]), ('Ir-192', 50, [FELL])],
)
def test_only_decay_may_happen_while_the_power_is_off(nuclide, cps, findings):
    trip = Trip(nuclide)
    trip.run(60, 100)
    trip.restart(110 * 60)
    assert trip.run(20, cps) == findings


def test_a_mixed_load_is_still_watched_when_its_short_lived_part_has_gone():
    guard, random = DoseGuard(DoseSettings()), np.random.default_rng(1)
    guard.set_load(Load(frozenset('AB'), half_life_s('F-18')), 0.0)
    stamps = np.arange(12 * 3600.0)
    rate = 20 + 200 * 0.5 ** (stamps / 6586)
    rate[-20:] /= 2
    guard.count(stamps, random.poisson(rate).astype(float))
    assert guard.finding[:2] == FELL
    assert guard.baseline.stamp >= stamps[-20]


@pytest.mark.parametrize('cps', [8, 20, 300, 4000])
def test_the_loss_that_is_claimed_is_found(cps):
    found = 0
    for seed in range(20):
        trip = Trip('F-18', seed)
        trip.run(30, cps)
        loss = trip.report().measurements['detectable_loss']
        assert f'{loss:.0%}' in trip.report().at_arming
        counts = trip.random.poisson((cps - 0.5) * (1 - loss) + 0.5, DETECTION_S)
        trip.monitor.guard.count(trip.now + 1 + np.arange(DETECTION_S), counts.astype(float))
        found += trip.monitor.guard.finding is not None
    assert found >= 19


def test_nothing_is_claimed_for_a_load_near_the_background():
    trip = Trip()
    trip.run(60, 1.2)
    assert 'too little' in trip.report().at_arming
    assert 'detectable_loss' not in trip.report().measurements


def test_garbled_counts_are_neither_learned_nor_an_alarm():
    trip = Trip()
    for _ in range(4):
        trip.run(15, 20)
        trip.send([4000])
        trip.run(5, 20)
    assert not trip.seen
    assert trip.report().measurements['expected_cps'] == pytest.approx(20, abs=2)


def test_a_source_taken_while_the_counter_is_silent_is_found(trip):
    trip.now += 600
    assert trip.send([]) == [FAILED]
    assert not trip.report().measurements
    assert trip.run(5, 50) == [FELL]


@pytest.mark.parametrize('damage', [{'version': 2}, {'baseline': {'low_cps': 1}}, {'kept': []}])
def test_a_damaged_state_is_refused(trip, damage):
    with pytest.raises(MALFORMED):
        DoseGuard(DoseSettings()).restore(trip.monitor.guard.as_dict() | damage)
