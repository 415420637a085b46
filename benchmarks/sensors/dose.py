"""The dose guard on simulated Poisson counts: its delay, its false alarms, and a simple peer."""

from collections.abc import Iterator

import numpy as np

from benchmarks.sensors.row import Row
from rssi_sensors.dose.baseline import Floats
from rssi_sensors.dose.guard import DoseGuard
from rssi_sensors.dose.half_lives import half_life_s
from rssi_sensors.dose.load import Load
from rssi_sensors.dose.settings import DoseSettings

SEED = 107
HOURS, TRIP_H = 1000, 8
THEFTS = 1000
RATE_CPS = 20.0
LOADS = [('Cs-137',), ('Ir-192',), ('F-18',), ('Tc-99m', 'I-131'), ('F-18', 'Mo-99', 'Co-60')]


def armed_guard(*nuclides: str) -> DoseGuard:
    """Return a guard with the default settings, whose load was armed at time 0."""
    guard = DoseGuard(DoseSettings())
    guard.set_load(Load(frozenset(nuclides), min(map(half_life_s, nuclides))), 0.0)
    return guard


def background_cps(random: np.random.Generator, seconds: int) -> Floats:
    """Return a background that jumps between one level and twice that, minutes to hours apart."""
    jumps = random.random(seconds) < 1 / random.choice([120, 1200, 7200])
    return np.asarray(random.uniform(0.25, 0.5) * (1 + (jumps.cumsum() + random.integers(2)) % 2))


def false_alarms(random: np.random.Generator) -> int:
    """Count the trips with any finding. Half start at 20 counts a second, the rest at 2 to 2000."""
    stamps, alarms = np.arange(TRIP_H * 3600.0), 0
    for trip in range(HOURS // TRIP_H):
        nuclides = LOADS[trip % len(LOADS)]
        start_cps = RATE_CPS if trip % 2 else 2 * 1000 ** random.random()
        rate = background_cps(random, len(stamps))
        for share, nuclide in zip(random.dirichlet([1] * len(nuclides)), nuclides, strict=True):
            rate += start_cps * share * 0.5 ** (stamps / half_life_s(nuclide))
        guard = armed_guard(*nuclides)
        guard.count(stamps, random.poisson(rate).astype(float))
        alarms += guard.finding is not None
    return alarms


def delays_s(random: np.random.Generator, nuclide: str, armed_s: tuple[int, int]) -> Floats:
    """Return the times from a halving of 20 counts a second, this long after arming, to alarm."""
    delays = np.full(THEFTS, np.inf)
    for theft in range(THEFTS):
        before_s = int(random.integers(*armed_s))
        stamps = np.arange(before_s + 120.0)
        background = background_cps(random, len(stamps))
        decay = 0.5 ** ((stamps - before_s) / half_life_s(nuclide))
        rate = (RATE_CPS - background[before_s]) * decay + background
        rate[before_s:] /= 2
        counts = random.poisson(rate).astype(float)
        guard = armed_guard(nuclide)
        guard.count(stamps, counts)
        if guard.finding and guard.baseline and guard.baseline.stamp >= before_s:
            delays[theft] = guard.baseline.stamp + 1 - before_s
    return delays


def minute_mean_delays_s(random: np.random.Generator, alarms: int) -> Floats:
    """Return the delays of a threshold on a one-minute mean, with as many false alarms.

    It is favoured: it knows the load's true rate, nothing decays, and its threshold is chosen
    afterwards, as the highest that the quiet hours allow.
    """

    def minute_sums(rate: Floats) -> Floats:
        totals = random.poisson(rate).cumsum(axis=-1)
        return np.asarray(totals[..., 60:] - totals[..., :-60], float)

    trips = (background_cps(random, TRIP_H * 3600) for _ in range(HOURS // TRIP_H))
    lowest = sorted(minute_sums(RATE_CPS + each - each.mean()).min() for each in trips)
    theft = np.tile(np.repeat([RATE_CPS, RATE_CPS / 2], [61, 120]), (THEFTS, 1))
    return np.asarray((minute_sums(theft) < lowest[alarms]).argmax(axis=1), float)


def _p95(delays: Floats) -> float:
    return float(np.sort(delays)[int(0.95 * len(delays))])


def rows() -> Iterator[Row]:
    """Measure the dose guard."""
    random = np.random.default_rng(SEED)
    halved = 'Half of 20 counts a second goes: 95% are found within'
    ours = delays_s(random, 'Ir-192', (60, 3600))
    yield Row(halved, _p95(ours), 12, 9, 's')
    yield Row('The same, with F-18', _p95(delays_s(random, 'F-18', (60, 3600))), 12, 9, 's')
    early = delays_s(random, 'Ir-192', (60, 120))
    yield Row('The same, in the second minute after arming', _p95(early), 12, 9, 's')
    alarms = false_alarms(random)
    yield Row(f'False dose alarms in {HOURS:,} h', alarms, 1, 0, '')
    share = float(ours.mean() / minute_mean_delays_s(random, alarms).mean())
    yield Row('Mean delay, as a share of that of a one-minute mean', share, 0.5, None, '')
