"""Kill, freeze or slow each process, or the disk, during a theft. Time what a subscriber learns.

The subscriber knows once `secure` is false, or has been absent for 3 s. Under `systemd`, this
script applies the unit's restart policy to `rssi-guard run`, and kills that process too.
"""

import argparse
import configparser
import itertools
import math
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
from std_msgs.msg import Bool

from benchmarks.measure import RSSI_GUARD, print_table
from harness.injection import Injection, slowed
from rssi_bringup.processes import plan_processes
from rssi_common.causes import Level
from rssi_common.clock import steady_time
from rssi_common.journal import FILE_NAME, read_journal
from rssi_common.operators import Operators
from rssi_common.ros import dds, topics
from rssi_common.ros.client import Client
from rssi_common.vehicle import load_vehicle
from rssi_guard.demo.truck import LiveTruck, write_truck
from rssi_msgs import msg
from rssi_sim.world import World

ABSENT_S = 3.0
SECRET = 'benchmark'
UNIT = Path(__file__).parents[1] / 'launch/systemd/rssi-guard.service'
SIGNALS = {'kill': signal.SIGKILL, 'freeze': signal.SIGSTOP}
NODES = ('driver', 'filter', 'detector', 'recorder', 'console')
PARTS = ('stop', 'disk', 'slow')
SYNCS_S = (0, 1, 5, 20)
TURNS_S = ((0.2, 0.002), (0.95, 0.02), (1.7, 0.002), (4, 0.05))  # stopped, and then running
SLOW_BEFORE_S, SLOW_AFTER_S = 4.0, 8.0  # the theft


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
    module = plan_processes([node], composed=False)[0].module
    for child in supervisor.children():
        with suppress(psutil.Error):
            if any(part == module or part.endswith(f'/{node}') for part in child.cmdline()):
                return child
    raise LookupError(f'{node} is not running')


class Trip:
    """One vehicle, with one fault after another."""

    def __init__(self, client: Client, truck: LiveTruck) -> None:
        self.client, self.truck = client, truck
        self.secure_at = -math.inf
        client.node.create_subscription(Bool, topics.SECURE.name, self._on_secure, 10)
        self.alarm, self.secure = client.listen(topics.ALARM), client.listen(topics.SECURE)

    def _on_secure(self, secure: Bool) -> None:
        if secure.data:
            self.secure_at = time.monotonic()

    def steal(self) -> float:
        """Return the time at which the package passes the sill."""
        self.truck.play('steal', 'package1')
        while not self.truck.outside():
            time.sleep(0.01)
        return time.monotonic()

    def wait_for_alarm(self) -> msg.AlarmState:
        return self.alarm.wait_for(lambda state: state.packages[0].level.value == Level.ALARM, 120)

    def make_secure(self, with_faults: bool = False) -> None:
        request = topics.ACKNOWLEDGE.type.Request()
        request.credential = msg.Credential(operator_name='driver', secret=SECRET)
        self.alarm.skip()
        while not (state := self.alarm.wait_for()).secure or (state.faults and not with_faults):
            if state.sounding:
                self.client.call(topics.ACKNOWLEDGE, request)

    def inject(self, process: psutil.Process, fault: str, wait_s: float) -> tuple[float, float]:
        """Return the seconds until the subscriber knows of a fault, and to the theft's alarm."""
        self.secure.skip()
        self.truck.play('steal', 'package1')
        time.sleep(wait_s)
        process.send_signal(SIGNALS[fault])
        start = time.monotonic()
        with suppress(TimeoutError):
            while self.secure.wait_for(timeout=ABSENT_S).data:
                pass
        knows_s = time.monotonic() - start
        self.wait_for_alarm()
        alarm_s = time.monotonic() - start
        self.truck.play('put_back', 'package1')
        while process.is_running():
            time.sleep(0.1)
        return knows_s, alarm_s


def stop_nodes(trip: Trip, supervisors: list[psutil.Popen], args: argparse.Namespace) -> None:
    rng, rows = random.Random(1), []
    cases = [(node, fault) for node in args.nodes for fault in SIGNALS]
    cases += [('rssi-guard run', 'kill')] * (args.under == 'systemd')
    for node, fault in cases:
        times = []
        for _ in range(args.times):
            trip.make_secure()
            process = process_of(supervisors[-1], node) if node in NODES else supervisors[-1]
            times.append(trip.inject(process, fault, rng.uniform(0, 2)))
        rows.append([node, fault, *(f'{max(each):.1f} s' for each in zip(*times, strict=True))])
    print_table(['Process', 'Fault', 'A subscriber knows', "The theft's alarm"], rows)
    print(f'The worst of {args.times} each.\n')


def slow_disk(trip: Trip, supervisor: psutil.Popen, injection: Injection, times: int) -> None:
    """The deciding round varies from theft to theft, so the delay from it is given too."""
    rows, events = [], trip.client.listen(topics.EVENTS, keep=1000)
    for sync_s in SYNCS_S:
        trip.make_secure()
        nodes, delays, faults = supervisor.children(), [], set()
        injection.slow_disk(sync_s)
        for _ in range(times):
            trip.make_secure(with_faults=True)
            events.skip()
            sill_at = trip.steal()
            raised = events.wait_for(lambda e: (e.kind, e.cause.name) == ('raised', 'outside'))
            state = trip.wait_for_alarm()
            delays.append((time.monotonic() - sill_at, steady_time() - raised.steady_s))
            faults |= {fault.cause.name for fault in state.faults}
            trip.truck.play('put_back', 'package1')
        injection.slow_disk(0)
        worst = [f'{max(each):.2f} s' for each in zip(*delays, strict=True)]
        killed = sum(not node.is_running() for node in nodes)
        rows.append([f'{sync_s} s', *worst, killed, ', '.join(sorted(faults))])
    header = ['A sync takes', 'Sill to alarm', 'Deciding round to alarm', 'Nodes killed', 'Faults']
    print_table(header, rows)
    print(f'The worst of {times} each.\n')


def slow_nodes(trip: Trip, supervisor: psutil.Popen, nodes: list[str]) -> None:
    """The package is put back before the node is let go, so the theft lies in the backlog."""
    rows = []
    for node, (stop_s, run_s) in itertools.product(nodes, TURNS_S):
        trip.make_secure()
        with slowed(process_of(supervisor, node).pid, stop_s, run_s):
            time.sleep(SLOW_BEFORE_S)
            sill_at = trip.steal()
            time.sleep(SLOW_AFTER_S)
            secure_s = trip.secure_at - sill_at
            trip.truck.play('put_back', 'package1')
            while trip.truck.outside():
                time.sleep(0.1)
        freed_at = time.monotonic()
        trip.alarm.skip()
        state = trip.alarm.wait_for(
            lambda state: (
                state.steady_s > steady_time() - 1
                and not any(each.level.value == Level.WARNING for each in state.conditions)
            )
        )
        caught_up_s = time.monotonic() - freed_at
        rows.append(
            [
                node,
                f'{stop_s} / {run_s} s',
                f'{secure_s:.1f} s' if secure_s > 0 else 'never',
                f'{caught_up_s:.1f} s',
                'yes' if state.packages[0].level.value == Level.ALARM else 'NO',
            ]
        )
    header = ['Process', 'Stopped / running', 'Last secure after the sill', 'Caught up in']
    print_table([*header, "The theft's alarm"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--under', choices=['run', 'systemd', 'launch'], default='systemd')
    parser.add_argument('--times', type=int, default=3, help='of each fault, and of each sync')
    parser.add_argument('--parts', nargs='+', choices=PARTS, default=PARTS)
    parser.add_argument('--nodes', nargs='+', choices=NODES, default=NODES)
    parser.add_argument('--tags', type=int, default=3)
    args = parser.parse_args()
    world = World('A', tags=args.tags, seed=4)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        path, domain = write_truck(folder, world), stack.enter_context(dds.spare_domain())
        Operators(folder / 'keys').add('driver', SECRET)
        injection = Injection(folder)
        os.environ.update(injection.environment)
        client = stack.enter_context(Client(domain=domain))
        trip = Trip(client, stack.enter_context(LiveTruck(world, load_vehicle(path))))
        start = time.monotonic()
        supervisors = stack.enter_context(supervised(args.under, path, domain))
        trip.secure.wait_for(lambda secure: secure.data)
        print(f'From the start of `{args.under}` to secure: {time.monotonic() - start:.1f} s.\n')
        if 'stop' in args.parts:
            stop_nodes(trip, supervisors, args)
        if 'disk' in args.parts:
            slow_disk(trip, supervisors[-1], injection, args.times)
        if 'slow' in args.parts:
            slow_nodes(trip, supervisors[-1], args.nodes)
        trip.make_secure()
        events = read_journal(folder / 'data' / FILE_NAME)
        alarms = [e.package for e in events if e.kind == 'raised' and e.level is Level.ALARM]
    false = sum(package not in ('', 'package1') for package in alarms)
    print(f'Alarms of the packages that stayed aboard: {false}.\n')


if __name__ == '__main__':
    main()
