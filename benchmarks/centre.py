"""Measure the control centre: its delays, 50 kills, a large fleet, and a simulated month.

It runs against a real Mosquitto, Chromium, and mail and webhook servers on loopback. The vehicles
are simulated. It fails if a limit is missed.
"""

import argparse
import random
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from benchmarks.measure import print_table
from harness.centre_rig import OPERATOR, SECRET, CentreRig
from harness.waiting import wait_until
from rssi_centre import broker_setup
from rssi_centre.database import open_database
from rssi_centre.fleet import FleetMonitor, VehicleMessage
from rssi_centre.settings import load_centre
from rssi_common import journal
from rssi_common.causes import Level
from rssi_common.events import Event, Position, Sighting
from rssi_guard.demo.scripted_vehicle import scripted_state
from rssi_outputs.uplink.payloads import encode, encode_state

PACKAGES = [f'Package {number}' for number in range(20)]
HEARTBEAT_S, STATE_S, EVENT_S = 5, 60, 300  # between two of each, from one vehicle

Row = tuple[str, str, bool]  # what was measured, the figure, and whether it is within its limit


class LightVehicle:
    """A source of one vehicle's payloads, with no thread and no file."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._journal = journal.Journal(Path(), journal.Head())

    def record(self, now: float, **fields: object) -> bytes:
        event = Event('armed', stamp=now, vehicle=self.name, package=PACKAGES[0])
        vars(event).update(fields)
        self._journal = journal.Journal(Path(), self._journal.head)
        self._journal.add([event])
        return self._journal.unwritten(1)[0]

    def status(self, topic: str, now: float) -> bytes:
        packages = PACKAGES if topic == 'state' else PACKAGES[:1]
        seen = Sighting(now, Position(48.123456, 9.123456))
        state = scripted_state('S-1', packages, {}, self._journal.head, seen) | {'monitoring': True}
        if topic == 'state':
            return encode_state(state, 10**6)
        lists = 'packages', 'conditions', 'last_inside'
        return encode({key: value for key, value in state.items() if key not in lists}, 10**6)


def delays(folder: Path, thefts: int = 10) -> Iterator[Row]:
    """Time from a theft's record, and from a loss of power, to the page in a browser."""
    with CentreRig(folder, ['Van 1', 'Van 2']) as rig, sync_playwright() as playwright:
        robbed, dark = (rig.start_vehicle(name, thefts) for name in rig.settings.vehicles)
        page = playwright.chromium.launch(executable_path=shutil.which('chromium')).new_page()
        page.goto(rig.url)
        token = rig.post('login', name=OPERATOR, secret=SECRET)['token']
        page.evaluate('token => { sessionStorage.token = token; }', token)

        def seconds_until(text: str, act: Callable[[], None]) -> float:
            start_s = time.monotonic()
            act()
            page.wait_for_function('text => document.body.innerText.includes(text)', arg=text)
            return time.monotonic() - start_s

        seconds_until('Secure: 2', lambda: None)
        taken = []
        for package in robbed.packages:
            time.sleep(random.uniform(0.5, 1.5))
            taken.append(seconds_until(f'{package}: outside', partial(robbed.steal, package)))
        figure = f'{statistics.median(taken):.2f} s; worst {max(taken):.2f} s'
        yield f'An alarm to the page, median of {thefts}', figure, max(taken) <= 1
        silent_s = seconds_until('Vehicle silent: Van 2', dark.close)
        yield 'A silent vehicle to the page', f'{silent_s:.1f} s', silent_s <= 20


def kills(folder: Path, times: int = 50) -> Iterator[Row]:
    """Kill the centre or the broker just after each theft, which is on a vehicle of its own."""
    rng, names = random.Random(1), [f'Van {number}' for number in range(times)]
    with CentreRig(folder, names, wait_s=5, extra='silent_s: 600\n') as rig:
        vehicles = [rig.start_vehicle(name, 3) for name in names]
        for vehicle in vehicles:
            wait_until(lambda: not rig.post('poll')['problem'])
            vehicle.steal(*vehicle.packages)
            time.sleep(rng.uniform(0, 0.4))
            vehicle.recover()  # so that only its events tell of the theft
            if rng.random() < 0.5:
                rig.kill_centre()
                rig.start_centre()
            else:
                rig.broker.kill()
                rig.broker.start()
                time.sleep(1)

        def count(is_done: Callable[[int], object]) -> int:
            try:
                wait_until(lambda: all(map(is_done, range(times))))
            except TimeoutError:
                return sum(bool(is_done(number)) for number in range(times))
            return times

        def was_told(number: int) -> bool:
            title = f'rssi-guard: Alarm: {names[number]}'
            mailed = any(mail['Subject'] == title for mail in rig.mails)
            return mailed and any(hook['title'] == title for hook in rig.hooks)

        whole = count(lambda number: rig.is_mirrored(vehicles[number]))
        verified = count(lambda n: not journal.verify_journal(rig.mirror_of(names[n])).problem)
        told = count(was_told)
        incidents = rig.post('poll')['incidents']
        losses = sum(each['loss_count'] for each in incidents)
    yield f'{times} kills: copies equal to the journal', f'{whole} of {times}', whole == times
    yield f'{times} kills: copies that verify', f'{verified} of {times}', verified == times
    yield f'{times} kills: alarms in incidents', f'{losses} of {3 * times}', losses == 3 * times
    yield f'{times} kills: both contacts told', f'{told} of {times}', told == times


def load(folder: Path, size: int, seconds: int = 60) -> Iterator[Row]:
    """Publish for a whole fleet through one extra account, with one page open."""
    vehicles = [LightVehicle(f'V{number}') for number in range(size)]
    rig = CentreRig(folder, [vehicle.name for vehicle in vehicles])
    with open(rig.folder / broker_setup.BROKER / 'acl', 'a') as acl:
        acl.write('\nuser V0\ntopic write rssi-guard/#\n')
    with rig:
        client = rig.connect('V0', rig.folder / 'vehicles/V0' / broker_setup.PASSWORD_FILE)
        wait_until(lambda: not rig.post('poll')['problem'])
        process, start_s = psutil.Process(rig.centre.pid), time.monotonic()
        used_s = sum(process.cpu_times()[:2])
        for step in range(3 * seconds):  # a page asks three times a second
            for topic, period_s in ('heartbeat', HEARTBEAT_S), ('state', STATE_S):
                for vehicle in vehicles[step % (3 * period_s) :: 3 * period_s]:
                    payload = vehicle.status(topic, time.time())
                    client.publish(f'rssi-guard/{vehicle.name}/{topic}', payload)
            for vehicle in vehicles[step % (3 * EVENT_S) :: 3 * EVENT_S]:
                client.publish(f'rssi-guard/{vehicle.name}/events', vehicle.record(time.time()), 1)
            view = rig.post('poll')
            time.sleep(max(0, start_s + (step + 1) / 3 - time.monotonic()))
        elapsed_s = time.monotonic() - start_s
        share = (sum(process.cpu_times()[:2]) - used_s) / max(seconds, elapsed_s)
        megabytes = process.memory_info().rss / 1e6
    secure = view['counts'].get('secure', 0)
    figure = f'{share:.0%} of a core, {megabytes:.0f} MB; {secure:,} secure after {elapsed_s:.0f} s'
    within = secure == size and megabytes < 300 and (share < 0.5 or size > 1000)
    yield f'{size:,} vehicles of 20 packages', figure, within


def month(folder: Path, size: int = 1000) -> Iterator[Row]:
    """Run the core alone for 30 days. Each day a vehicle sends a state and 10 events."""
    vehicles = [LightVehicle(f'V{number}') for number in range(size)]
    broker_setup.write_centre_file(folder, 'localhost', 1, [each.name for each in vehicles])
    settings, start = load_centre(folder), time.time()
    settings.data_path.mkdir()
    megabytes, seconds = [], []
    with closing(open_database(settings.data_path)) as database:
        fleet = FleetMonitor(settings, database, start)
        for day in range(30):
            now_s, used_s = day * 86_400.0, time.process_time()
            for number, vehicle in enumerate(vehicles):
                alarm = {'kind': 'raised', 'level': Level.ALARM} if number % 50 == day else {}
                sent = [('events', vehicle.record(start + now_s, **alarm)) for _ in range(10)]
                sent += [(t, vehicle.status(t, start + now_s)) for t in ('state', 'heartbeat')]
                messages = [VehicleMessage(vehicle.name, *each) for each in sent]
                fleet.receive(messages, now_s, start + now_s)
            while any(vehicle.mirror.pending for vehicle in fleet.vehicles.values()):
                fleet.tick('', lambda *_: None, now_s, start + now_s)
            with database:
                for each in fleet.incidents.all_open():
                    fleet.close_incident(each['id'], OPERATOR, 'Test', '', 1, start + now_s)
            seconds.append(time.process_time() - used_s)
            megabytes.append(psutil.Process().memory_info().rss / 1e6)
    figure = (
        f'{megabytes[1]:.0f} to {megabytes[-1]:.0f} MB; '
        f'{seconds[1]:.1f} to {seconds[-1]:.1f} s of processor a day'
    )
    yield f'{size:,} vehicles, from day 2 to day 30', figure, megabytes[-1] < megabytes[1] + 10


PARTS: dict[str, Callable[[Path], Iterator[Row]]] = {
    'delays': delays,
    'kills': kills,
    'load': lambda folder: load(folder, 1000),
    'tenfold': lambda folder: load(folder, 10_000),
    'month': month,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--parts', nargs='+', choices=PARTS, default=list(PARTS))
    rows: list[Row] = []
    for name in parser.parse_args().parts:
        with tempfile.TemporaryDirectory() as folder:
            rows += PARTS[name](Path(folder))
    print_table(
        ['', 'Measured', 'Limit'], [(a, b, 'held' if ok else 'MISSED') for a, b, ok in rows]
    )
    return int(not all(ok for _, _, ok in rows))


if __name__ == '__main__':
    sys.exit(main())
