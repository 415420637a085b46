"""Kill or freeze each process while a theft is under way, and time what a subscriber learns.

The subscriber knows once `secure` is false, or has been absent for 3 s. Under `systemd`, this
script applies the unit's restart policy to `rssi-guard run`, and strikes that process too.
"""

import argparse
import configparser
import os
import random
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from benchmarks.measure import RSSI_GUARD, print_table
from movement_detector.journal import FILE_NAME, read_journal
from movement_detector.operators import Operators
from rssi_common import dds, topics
from rssi_common.causes import Level
from rssi_common.vehicle import load_vehicle
from rssi_guard.client import Client
from rssi_guard.demo.truck import LiveTruck, write_truck
from rssi_msgs import msg
from rssi_sim.world import World

ABSENT_S = 3.0
SECRET = 'benchmark'
UNIT = Path(__file__).parents[1] / 'launch/systemd/rssi-guard.service'
BLOWS = {'kill': signal.SIGKILL, 'freeze': signal.SIGSTOP}
NODES = ('driver', 'filter', 'detector', 'recorder', 'console')


@contextmanager
def supervised(under: str, path: Path, domain: int) -> Iterator[list[psutil.Popen]]:
    """Yield a list whose last item is the supervisor that is running now."""
    launch = ['ros2', 'launch', 'rssi_bringup', 'guard.launch.py', f'vehicle:={path}']
    command = launch if under == 'launch' else [*RSSI_GUARD, 'run', str(path)]
    unit = configparser.ConfigParser(strict=False, interpolation=None)
    unit.read(UNIT)
    options = {'stdout': subprocess.DEVNULL, 'stderr': subprocess.DEVNULL}
    options_with_domain = options | {'env': os.environ | {'ROS_DOMAIN_ID': str(domain)}}
    started, done = [psutil.Popen(command, **options_with_domain)], threading.Event()

    def restart_always() -> None:
        while started[-1].wait() is not None and not done.wait(
            float(unit['Service']['RestartSec'])
        ):
            started.append(psutil.Popen(command, **options_with_domain))

    if under == 'systemd' and unit['Service']['Restart'] == 'always':
        threading.Thread(target=restart_always, daemon=True).start()
    try:
        yield started
    finally:
        done.set()
        started[-1].send_signal(signal.SIGINT)
        started[-1].wait(30)


def process_of(supervisor: psutil.Popen, node: str) -> psutil.Process:
    for child in supervisor.children():
        with suppress(psutil.Error):
            if any(part.endswith((f'{node}.node', f'/{node}')) for part in child.cmdline()):
                return child
    raise LookupError(f'{node} is not running')


class Trip:
    """One vehicle, struck again and again."""

    def __init__(self, client: Client, truck: LiveTruck) -> None:
        self.client, self.truck = client, truck
        self.alarm, self.secure = client.listen(topics.ALARM), client.listen(topics.SECURE)

    def make_secure(self) -> None:
        request = topics.ACKNOWLEDGE.type.Request()
        request.credential = msg.Credential(operator_name='driver', secret=SECRET)
        self.alarm.skip()
        while not (state := self.alarm.wait_for()).secure or state.faults:
            if state.sounding:
                self.client.call(topics.ACKNOWLEDGE, request)

    def strike(self, victim: psutil.Process, blow: str, wait_s: float) -> tuple[float, float]:
        """Return the seconds from the blow until the subscriber knows, and to the theft's alarm."""
        self.secure.skip()
        self.truck.play('steal', 'package1')
        time.sleep(wait_s)
        victim.send_signal(BLOWS[blow])
        start = time.monotonic()
        with suppress(TimeoutError):
            while self.secure.wait_for(timeout=ABSENT_S).data:
                pass
        knows_s = time.monotonic() - start
        self.alarm.wait_for(lambda state: state.packages[0].level.value == Level.ALARM, 120)
        alarm_s = time.monotonic() - start
        self.truck.play('put_back', 'package1')
        while victim.is_running():
            time.sleep(0.1)
        return knows_s, alarm_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--under', choices=['run', 'systemd', 'launch'], default='systemd')
    parser.add_argument('--times', type=int, default=3, help='of each blow to each process')
    args = parser.parse_args()
    chance, world = random.Random(1), World('A', tags=3, seed=4)
    strikes = [(node, blow) for node in NODES for blow in BLOWS]
    strikes += [('rssi-guard run', 'kill')] * (args.under == 'systemd')
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        path, domain = write_truck(folder, world), stack.enter_context(dds.spare_domain())
        Operators(folder / 'keys').add('driver', SECRET)
        client = stack.enter_context(Client(domain=domain))
        trip = Trip(client, stack.enter_context(LiveTruck(world, load_vehicle(path))))
        start = time.monotonic()
        supervisors = stack.enter_context(supervised(args.under, path, domain))
        trip.secure.wait_for(lambda secure: secure.data)
        print(f'From the start of `{args.under}` to secure: {time.monotonic() - start:.1f} s.\n')
        rows = []
        for node, blow in strikes:
            times = []
            for _ in range(args.times):
                trip.make_secure()
                victim = process_of(supervisors[-1], node) if node in NODES else supervisors[-1]
                times.append(trip.strike(victim, blow, chance.uniform(0, 2)))
            rows.append([node, blow, *(f'{max(each):.1f} s' for each in zip(*times, strict=True))])
        trip.make_secure()
        events = read_journal(folder / 'data' / FILE_NAME)
        alarms = [e.package for e in events if e.kind == 'raised' and e.level is Level.ALARM]
    print_table(['Process', 'Blow', 'A subscriber knows', "The theft's alarm"], rows)
    false = sum(package not in ('', 'package1') for package in alarms)
    print(f'The worst of {args.times} each. Alarms of the packages that stayed aboard: {false}.\n')


if __name__ == '__main__':
    main()
