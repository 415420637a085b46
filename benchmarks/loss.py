"""Packet loss between the tags and the vehicle computer, in network namespaces. It needs root.

The simulated tags use Linux's TCP, whose timeouts are shorter than those of an ESP32.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.hosts import Host, two_hosts
from benchmarks.measure import print_table
from rssi_bringup.supervisor import Supervisor
from rssi_common.causes import Level
from rssi_common.ros import topics
from rssi_common.ros.client import Client, Inbox
from rssi_common.vehicle import load_vehicle
from rssi_guard.demo.truck import LiveTruck, write_truck
from rssi_sim.world import World

TAGS = 4


@dataclass(frozen=True)
class RemoteTruck:
    """A secure vehicle whose boards are on another host."""

    computer: Host
    wifi: Host
    vehicle: Path
    system: Supervisor
    events: Inbox

    def lose(self, percent: int) -> None:
        """Lose this share of the packets in each direction."""
        self.computer.lose(percent)
        self.wifi.lose(percent)

    def raised(self, level: Level) -> int:
        return sum(e.kind == 'raised' and e.level.value == level for e in self.events.messages)


@contextmanager
def remote_truck(domain: int, **sections: object) -> Iterator[RemoteTruck]:
    with ExitStack() as stack:
        computer, wifi = stack.enter_context(two_hosts())
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        world = World('A', tags=TAGS, seed=4)
        path = write_truck(folder, world, network={'address': computer.address}, **sections)
        with computer.entered():
            system = Supervisor(path, domain=domain, composed=True, log_level='error')
            stack.enter_context(system)
            client = stack.enter_context(Client(domain=domain))
        with wifi.entered():
            stack.enter_context(LiveTruck(world, load_vehicle(path)))
        events = client.listen(topics.EVENTS)
        client.listen(topics.SECURE, keep=10).wait_for(lambda secure: secure.data)
        yield RemoteTruck(computer, wifi, path, system, events)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--seconds', type=float, default=600)
    parser.add_argument('--percent', type=int, nargs='+', default=[10, 20, 30, 40, 100])
    args = parser.parse_args()
    with ExitStack() as stack:
        trucks = [stack.enter_context(remote_truck(n)) for n, _ in enumerate(args.percent)]
        for truck, percent in zip(trucks, args.percent, strict=True):
            truck.lose(percent)
        start = time.monotonic()
        time.sleep(args.seconds)
        rows = []
        for truck, percent in zip(trucks, args.percent, strict=True):
            alarms = [e.steady_s for e in truck.events.messages if e.level.value == Level.ALARM]
            first = f'{alarms[0] - start:.0f} s' if alarms else 'none'
            rows.append([f'{percent}%', truck.raised(Level.WARNING), len(alarms), first])
    print(f'{TAGS} tags for {args.seconds:g} s.\n')
    print_table(['Loss each way', 'Warnings', 'Alarms', 'First alarm'], rows)


if __name__ == '__main__':
    main()
