"""A guarded truck whose tags reach it from another network namespace. It needs root."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness.hosts import Host, two_hosts
from rssi_bringup.supervisor import Supervisor
from rssi_common.causes import Level
from rssi_common.ros import topics
from rssi_common.ros.client import Client, Inbox
from rssi_common.vehicle import load_vehicle
from rssi_guard.demo.truck import LiveTruck, write_truck
from rssi_msgs import msg
from rssi_sim.world import World

TAGS = 4


@dataclass(frozen=True)
class RemoteTruck:
    """A secure vehicle whose boards are on another host."""

    computer: Host
    wifi: Host
    vehicle: Path
    system: Supervisor
    events: Inbox[msg.SecurityEvent]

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
