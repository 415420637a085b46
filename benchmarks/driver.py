"""The driver alone: its cost and delay with many tags, and with other traffic on its port.

Every tag sends five rounds a second with two beacons of each of nine anchors. Delay runs from just
before a round is sent to its arrival at a subscriber of `scans`. Everything stays on loopback.
"""

import argparse
import multiprocessing
import socket
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.measure import print_table
from rssi_bringup.supervisor import Supervisor
from rssi_common.keys import load_keys
from rssi_common.ros import dds, topics
from rssi_common.ros.client import Client
from rssi_common.vehicle import editing, load_vehicle
from rssi_driver.client import BoardClient, ClientIdentity
from rssi_driver.settings import DriverSettings
from rssi_driver.wire import ROUND, Role
from rssi_sim.fleet import Fleet
from rssi_sim.rig import write_vehicle
from rssi_sim.truck import anchor_names

GROUPS = 8  # real tags are not in step, so a round is sent in this many parts
CALLERS = 1000

Nuisance = Callable[[Path], None]


def _address(path: Path) -> tuple[str, int]:
    return '127.0.0.1', load_vehicle(path).settings(DriverSettings).port


def _pester(path: Path, talk: bytes) -> None:
    """Hold many connections, say this on each twice a second, and call again when cut off."""
    address = _address(path)
    callers = [socket.create_connection(address) for _ in range(CALLERS)]
    while True:
        for index, caller in enumerate(callers):
            try:
                with suppress(BlockingIOError):
                    caller.send(talk, socket.MSG_DONTWAIT)
                with suppress(BlockingIOError):
                    if not caller.recv(1, socket.MSG_DONTWAIT):
                        raise ConnectionResetError
            except OSError:
                caller.close()
                callers[index] = socket.create_connection(address)
        time.sleep(0.5)


def idle(path: Path) -> None:
    """1,000 idle connections"""
    _pester(path, b'')


def slow(path: Path) -> None:
    """1,000 slow writers"""
    _pester(path, b'$')


def endless(path: Path) -> None:
    """1,000 endless lines"""
    _pester(path, b'x' * 16_384)


def garbage(path: Path) -> None:
    """1,000 streams of bad lines"""
    _pester(path, b'$x\n' * 5000)


def flood(path: Path) -> None:
    """A flood from a valid tag"""
    key = load_keys(path.with_name('keys')).tags['flood']
    identity = ClientIdentity(Role.TAG, 'flood', key, started_s=time.monotonic())
    while True:
        with suppress(OSError), socket.create_connection(_address(path)) as stream:
            end = BoardClient(identity)
            stream.sendall(end.hello)
            while not end.is_ready:
                stream.sendall(end.receive(stream.recv(4096), time.monotonic()))
            while True:
                stream.sendall(end.report(ROUND, b'', time.monotonic()))


def measure(tags: int, seconds: float, nuisance: Nuisance | None = None) -> list[object]:
    """Return a row of the table."""
    names = [f'tag{number}' for number in range(tags)]
    delays: list[float] = []

    def arrived(batch: Any) -> None:
        now = time.monotonic()
        delays.extend(now - scan.steady_s for scan in batch.scans if scan.tag != 'flood')

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        path = write_vehicle(folder, anchor_names(9), [*names, 'flood'], 'unused', packages={})
        others = folder / 'others.yaml'  # the fleet leaves one tag to the flood
        others.write_bytes(path.read_bytes())
        with editing(others) as document:
            del document['tags']['flood']
        domain = stack.enter_context(dds.spare_domain())
        system = stack.enter_context(Supervisor(path, domain=domain, nodes=['driver']))
        client = stack.enter_context(Client(domain=domain))
        client.subscribe(topics.SCANS, arrived)
        fleet = stack.enter_context(Fleet(others))
        fleet.wait_connected()
        while not client.node.count_publishers('scans'):
            time.sleep(0.1)
        if nuisance:
            helper = multiprocessing.get_context('spawn').Process(target=nuisance, args=[path])
            helper.start()
            stack.callback(helper.kill)
        time.sleep(2)
        driver = psutil.Process(system.processes['driver'].pid)
        driver.cpu_percent()
        sent = _send(fleet, seconds)
        cpu, memory_mb = driver.cpu_percent(), driver.memory_info().rss / 2**20
        time.sleep(1)
        assert not nuisance or helper.is_alive()
    median, p99, most = np.percentile(delays, [50, 99, 100]) * 1000
    return [
        tags,
        nuisance.__doc__ if nuisance else 'None',
        f'{sent - len(delays)} of {sent:,}',
        f'{median:.0f} / {p99:.0f} / {most:.0f} ms',
        f'{cpu:.0f}%',
        f'{memory_mb:.0f} MB',
    ]


def _send(fleet: Fleet, seconds: float) -> int:
    rng, start = np.random.default_rng(0), time.monotonic()
    rounds = round(seconds * 5)
    for part in range(rounds * GROUPS):
        rssi = np.full((len(fleet.tags), len(fleet.anchors)), np.nan)
        group = rssi[part % GROUPS :: GROUPS]
        group[:] = rng.integers(-80, -30, group.shape)
        time.sleep(max(0, start + part / 5 / GROUPS - time.monotonic()))
        fleet.send(rssi)
    return rounds * len(fleet.tags)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--seconds', type=float, default=10, help='of each row')
    seconds = parser.parse_args().seconds
    rows = [measure(tags, seconds) for tags in (4, 100, 250)]
    rows += [measure(100, seconds, each) for each in (idle, slow, endless, garbage, flood)]
    header = ['Tags', 'Other traffic', 'Lost', 'Delay: median / 99% / most', 'Of a core', 'Memory']
    print_table(header, rows)


if __name__ == '__main__':
    main()
