"""The whole live system under load: cost, loss, and the delay from a deciding round to `alarm`.

Simulated tags on vehicle A send five rounds a second over authenticated TCP, each with two beacons
of nine anchors. The recorder and the console run. Every few seconds a package is carried out, and
put back after its alarm. Delay runs from just before the deciding round is written to its socket
until `alarm` reaches a subscriber in another process. Loss compares the rounds sent with the bag's.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from rclpy.serialization import deserialize_message

from benchmarks.measure import RSSI_GUARD, print_table
from rssi_bringup.supervisor import Supervisor
from rssi_common.causes import Cause, Level
from rssi_common.clock import steady_time
from rssi_common.journal import FILE_NAME, read_journal
from rssi_common.operators import Operators
from rssi_common.readings import read_readings
from rssi_common.ros import dds, topics
from rssi_common.ros.client import Client
from rssi_driver.settings import DriverSettings
from rssi_guard.demo.truck import write_truck
from rssi_msgs import msg
from rssi_sim.fleet import Fleet
from rssi_sim.world import ROUND_S, World

# Real tags are not in step, so each round is sent in parts, at these uneven shares of its time.
PHASES = (0.0, 0.04, 0.13, 0.3, 0.35, 0.52, 0.6, 0.77, 0.93)
GROUPS = len(PHASES)
THEFT_EVERY_S = 2.0
AWAY_S = 12.0
ACKNOWLEDGE_EVERY_S = 30.0
SECRET = 'benchmark'


@dataclass
class LoadRun:
    """What one run has seen."""

    sent: int = 0
    sent_at: dict[int, list[float]] = field(default_factory=lambda: defaultdict(list))  # by group
    states: list[tuple[float, bytes]] = field(default_factory=list)  # each `alarm`, as it arrived


def drive(world: World, fleet: Fleet, client: Client, trial: LoadRun, seconds: float) -> None:
    """Send rounds in real time, steal packages in turn, and acknowledge now and then."""
    acknowledge = client.node.create_client(topics.ACKNOWLEDGE.type, topics.ACKNOWLEDGE.name)
    request = topics.ACKNOWLEDGE.type.Request()
    request.credential = msg.Credential(operator_name='driver', secret=SECRET)
    every = round(max(THEFT_EVERY_S, 2 * ACKNOWLEDGE_EVERY_S / world.tags) / ROUND_S)
    start, away = time.monotonic(), {}
    for count in range(round(seconds / ROUND_S)):
        if count * ROUND_S > 10 and count % every == 0:
            tag = count // every % world.tags
            world.steal(tag)
            away[count + round(AWAY_S / ROUND_S)] = tag
        if count in away:
            world.put_back(away.pop(count))
        if count % round(ACKNOWLEDGE_EVERY_S / ROUND_S) == 0:
            acknowledge.call_async(request)
        rssi = world.step()
        trial.sent += int((~np.isnan(rssi).all(axis=1)).sum())
        for group, phase in enumerate(PHASES):
            part = np.full_like(rssi, np.nan)
            part[group::GROUPS] = rssi[group::GROUPS]
            time.sleep(max(0, start + (count + phase) * ROUND_S - time.monotonic()))
            trial.sent_at[group].append(steady_time())
            fleet.send(part)
    if time.monotonic() - start > seconds + 1:
        raise RuntimeError('the tags fell behind five rounds a second')


def delays_ms(trial: LoadRun, data: Path) -> list[float]:
    arrivals = [
        (deserialize_message(raw, msg.AlarmState).journal_sequence, at) for at, raw in trial.states
    ]
    delays = []
    for event in read_journal(data / FILE_NAME):
        if (event.kind, event.level, event.cause) == ('raised', Level.ALARM, Cause.OUTSIDE):
            group = trial.sent_at[(int(event.tag.removeprefix('tag')) - 1) % GROUPS]
            sent = min(group, key=lambda at: abs(at - event.steady_s))
            arrived = next((at for number, at in arrivals if number >= event.sequence), np.inf)
            delays.append(1000 * (arrived - sent))
    return delays


def start_baseline(stack: ExitStack, path: Path, domain: int) -> dict[str, Any]:
    processes = {}
    for node in ('driver', 'detector'):
        command = ['env', f'ROS_DOMAIN_ID={domain}', sys.executable, '-m', 'benchmarks.baseline']
        arguments = ['--ros-args', '-p', f'vehicle:={path}', '-p', 'watchdog_s:=0']
        process = subprocess.Popen([*command, node, *arguments, '--log-level', 'error'])
        processes[node] = stack.enter_context(process)
        stack.callback(process.terminate)
    return processes


def measure(folder: Path, tags: int, seconds: float, way: str, batch_hz: float) -> list[object]:
    """Return a row of the table."""
    world, trial = World('A', tags=tags, seed=7), LoadRun()
    path = write_truck(folder, world, driver={'max_batch_hz': batch_hz})
    Operators(folder / 'keys').add('driver', SECRET)
    with ExitStack() as stack:
        domain = stack.enter_context(dds.spare_domain())
        nodes = ['filter', 'recorder', 'console'] if way == 'baseline' else None
        system = Supervisor(
            path, domain=domain, composed=way == 'composed', nodes=nodes, log_level='error'
        )
        started = dict(stack.enter_context(system).processes)
        started |= start_baseline(stack, path, domain) if way == 'baseline' else {}
        client = stack.enter_context(Client(domain=domain))
        client.node.create_subscription(
            msg.AlarmState,
            topics.ALARM.name,
            lambda raw: trial.states.append((steady_time(), raw)),
            topics.STREAM,
            raw=True,
        )
        fleet = stack.enter_context(Fleet(path))
        fleet.wait_connected()
        client.listen(topics.EVENTS, keep=1000).wait_for(lambda event: event.kind == 'monitoring')
        time.sleep(3)
        processes = [psutil.Process(process.pid) for process in started.values()]
        for process in processes:
            process.cpu_percent()
        drive(world, fleet, client, trial, seconds)
        if ended := [name for name, process in started.items() if process.poll() is not None]:
            raise RuntimeError(f'these nodes ended: {ended}')
        cpu = sum(process.cpu_percent() for process in processes)
        memory_mb = [process.memory_info().rss / 2**20 for process in processes]
        time.sleep(2)

    exported = folder / 'exported.csv'
    subprocess.run([*RSSI_GUARD, 'export', folder / 'data', '--out', exported], check=True)
    lost = trial.sent - int((~np.isnan(read_readings(exported).rssi).all(axis=1)).sum())
    gaps = sum(event.kind == 'gap' for event in read_journal(folder / 'data' / FILE_NAME))
    delays = delays_ms(trial, folder / 'data')
    delay = '{:.0f} / {:.0f} ms'.format(*np.percentile(delays, [50, 99])) if delays else 'no alarm'
    return [
        way,
        tags,
        f'{seconds:g} s',
        f'{lost:,} of {trial.sent:,}' + f'; {gaps} gaps at the detector' * bool(gaps),
        f'{cpu:.0f}%',
        f'{max(memory_mb):.0f} / {sum(memory_mb):.0f} MB',
        f'{delay} ({len(delays)})',
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        'trials',
        nargs='*',
        metavar='WAY:TAGS:SECONDS',
        default=['separate:100:600', 'composed:100:120', 'baseline:100:60', 'composed:250:120'],
        help='the way is separate, composed or baseline',
    )
    parser.add_argument('--batch-hz', type=float, default=DriverSettings.max_batch_hz)
    args, rows = parser.parse_args(), []
    for way, tags, seconds in (trial.split(':') for trial in args.trials):
        with tempfile.TemporaryDirectory() as folder:
            rows.append(measure(Path(folder), int(tags), float(seconds), way, args.batch_hz))
    header = ['Nodes', 'Tags', 'For', 'Rounds lost', 'Of one core', 'Memory: most / all']
    print_table([*header, 'Delay: median / 99% (alarms)'], rows)


if __name__ == '__main__':
    main()
