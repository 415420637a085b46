"""The route node's core on simulated trips, with one fix a second.

The receiver has 1 m of white noise, and 4 m that drifts over a minute. About every 10 minutes, its
fix jumps by 5 to 2,000 m for 1 to 30 s. About every hour, a tunnel hides it for up to 10 minutes,
and the first 5 s afterwards are wrong by 400 m. Each trip has 2 h in a ferry's hold.
"""

import math
import time
from collections.abc import Iterator

import numpy as np
import polyline
from numpy.typing import NDArray
from scipy.signal import lfilter

from benchmarks.sensors.row import Row
from rssi_common.causes import Level
from rssi_common.events import Position
from rssi_sensors.route.monitor import RouteMonitor, TripState
from rssi_sensors.route.settings import RouteSettings

Path = NDArray[np.complex128]  # metres east + north * 1j; NaN where there is no fix
SETTINGS = RouteSettings()
TRIP_S = 10 * 3600
TRIALS = 200
ORIGIN = Position(-17.0, 179.9)  # so that many trips cross the date line
METRES_PER_DEGREE = 111_195.0


def degrees(path: Path) -> list[tuple[float, float]]:
    latitude = ORIGIN.latitude_deg + path.imag / METRES_PER_DEGREE
    east = path.real / METRES_PER_DEGREE / math.cos(math.radians(ORIGIN.latitude_deg))
    longitude = (ORIGIN.longitude_deg + east + 180) % 360 - 180
    return list(zip(latitude.tolist(), longitude.tolist(), strict=True))


def noisy(rng: np.random.Generator, path: Path) -> Path:
    white, drift = rng.normal(size=(2, len(path) + 300, 2)) @ np.array([1, 1j])
    keep = math.exp(-1 / 60)
    return path + (white + lfilter([4 * math.sqrt(1 - keep**2)], [1, -keep], drift))[300:]


def disturbed(rng: np.random.Generator, path: Path) -> Path:
    fixes = noisy(rng, path)
    for start in rng.integers(len(path), size=len(path) // 600):
        jump = np.exp(rng.uniform(math.log(5), math.log(2000)) + 2j * np.pi * rng.random())
        fixes[start : start + rng.integers(1, 31)] += jump
    for start in rng.integers(len(path), size=len(path) // 3600):
        end = start + rng.integers(10, 600)
        fixes[start:end] = np.nan
        fixes[end : end + 5] += 400 * np.exp(2j * np.pi * rng.random())
    return fixes


def drive(rng: np.random.Generator, seconds: int) -> Path:
    """Return a winding trip whose speed changes every 2 minutes. A fifth of the time it stands."""
    speeds = rng.choice([0, 8, 14, 22, 25], size=seconds // 120 + 1).repeat(120)[:seconds]
    return np.cumsum(speeds * np.exp(1j * np.cumsum(rng.normal(0, 0.05, seconds))))


def monitor_of(route: Path) -> RouteMonitor:
    monitor = RouteMonitor(SETTINGS, 0)
    monitor.set_plan(polyline.encode(degrees(route)), ())
    monitor.on_trip(TripState(loaded=True), 0)
    return monitor


def parked() -> RouteMonitor:
    monitor = RouteMonitor(SETTINGS, 0)
    monitor.on_trip(TripState(loaded=True, parked=True, parked_position=ORIGIN), 0)
    return monitor


def onsets(monitor: RouteMonitor, fixes: Path) -> dict[Level, list[int]]:
    """Return the seconds at which each level began."""
    found: dict[Level, list[int]] = {level: [] for level in Level}
    before: set[Level] = set()
    for second, (latitude, longitude) in enumerate(degrees(fixes)):
        if not math.isnan(longitude):
            monitor.on_fix(Position(latitude, longitude), second)
        levels = {finding.level for finding in monitor.findings(second)}
        for level in levels - before:
            found[level].append(second)
        before = levels
    return found


def first(seconds: list[int], start: float) -> float:
    return min((second - start for second in seconds), default=math.inf)


def departures(rng: np.random.Generator) -> Iterator[Row]:
    warnings, alarms = [], []
    for _ in range(TRIALS):
        velocity = rng.uniform(5, 25) * np.exp(1j * np.radians(rng.uniform(20, 160)))
        path = 2000 + velocity * np.arange(260)
        left_s = SETTINGS.corridor_m / velocity.imag
        found = onsets(monitor_of(np.array([-9000, 9000], complex)), noisy(rng, path))
        warnings.append(first(found[Level.WARNING], left_s))
        alarms.append(first(found[Level.ALARM], left_s))
    yield Row(
        f'From leaving the corridor to a warning, worst of {TRIALS}', max(warnings), 10, unit='s'
    )
    yield Row(
        f'From leaving the corridor to the alarm, worst of {TRIALS}', max(alarms), 60, unit='s'
    )


def thefts(rng: np.random.Generator) -> Iterator[Row]:
    ways = ('driven', 1.0, 14.0, 15), ('towed', 0.5, 8.0, 15), ('winched', 0.5, 2.5, None)
    for how, mps2, top_mps, must in ways:
        delays = []
        for _ in range(TRIALS):
            speeds = np.clip(mps2 * (np.arange(100) - 60.5), 0, top_mps)
            path = np.cumsum(speeds) * np.exp(2j * np.pi * rng.random())
            delays.append(first(onsets(parked(), noisy(rng, path))[Level.ALARM], 60))
        what = f'A parked truck is {how} away, at {mps2:g} m/s² up to {top_mps:g} m/s'
        yield Row(f'{what}: median', float(np.median(delays)), must, 5, 's')
        yield Row(f'{what}: worst of {TRIALS}', max(delays), must, 5, 's')


def cost(rng: np.random.Generator) -> Iterator[Row]:
    route = drive(rng, 100_000)
    for where, offset in (('on', 0), ('50 km beside', 50_000)):
        monitor, fixes = monitor_of(route), degrees(noisy(rng, route[:600].repeat(10) + offset))
        began = time.process_time()
        for tenth, fix in enumerate(fixes):
            monitor.on_fix(Position(*fix), tenth / 10)
            if not tenth % 10:
                monitor.report(tenth / 10)
        share = 100 * (time.process_time() - began) / 600
        yield Row(f'Processor, {where} a route of 100,000 points, at 10 Hz', share, 1, unit='%')


def quiet(rng: np.random.Generator) -> Iterator[Row]:
    alarms = sum(
        len(onsets(parked(), disturbed(rng, np.zeros(TRIP_S, complex)))[Level.ALARM])
        for _ in range(10)
    )
    yield Row('False alarms in 100 h parked', alarms, aim=0)
    alarms = warnings = 0
    for _ in range(100):
        path = drive(rng, TRIP_S)
        fixes = disturbed(rng, path)
        fixes[TRIP_S // 2 : TRIP_S // 2 + 7200] = np.nan
        found = onsets(monitor_of(path[::5]), fixes)
        alarms, warnings = alarms + len(found[Level.ALARM]), warnings + len(found[Level.WARNING])
    yield Row('False route alarms in 1,000 h', alarms, 1, 0)
    yield Row('False route warnings in an hour', warnings / 1000)


def rows() -> Iterator[Row]:
    for seed, part in enumerate((departures, thefts, cost, quiet)):
        yield from part(np.random.default_rng(seed))
