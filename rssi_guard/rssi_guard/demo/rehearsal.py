"""A delivery day for a crew to rehearse: the real nodes, in front of the simulated day."""

import queue
import secrets
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from rssi_bringup.supervisor import Supervisor
from rssi_common.from_messages import shipment_from_message
from rssi_common.operators import Operators
from rssi_common.overview import overview_of
from rssi_common.ros import topics
from rssi_common.ros.client import Client
from rssi_common.shipment import Shipment
from rssi_console.web.settings import ConsoleSettings
from rssi_guard.demo.main import SEED, choose_domain, data_folder, wait_for_console
from rssi_guard.demo.truck import LiveTruck, write_truck
from rssi_guard.ros import demo_controls
from rssi_guard.ros.demo_crew import RehearsalPublisher
from rssi_sim import RECOMMENDED_ANCHORS
from rssi_sim.day import SAMPLE_CONSIGNMENT, TAGS, DeliveryDay
from rssi_sim.rig import free_port
from rssi_sim.world import ROUND_S, World

OPERATORS = ('driver', 'relief')
AFTER_THE_DAY_S = 3.0  # in which the page shows that it is over


class Rehearsal:
    """A running rehearsal. `logins` has each operator's secret."""

    def __init__(self, stack: ExitStack, host: str, drive_s: float, record: Path | None) -> None:
        world, self.domain = World('A', TAGS, RECOMMENDED_ANCHORS, seed=SEED), choose_domain(stack)
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix='rssi-guard-day-')))
        path = write_truck(
            folder,
            world,
            data=data_folder(record),
            packages={},
            console={'host': host, 'port': free_port(), 'demo': True},
            recorder={'enabled': bool(record)},
        )
        self.system = Supervisor(
            path, domain=self.domain, modules=demo_controls.MODULES, log_level='error'
        )
        vehicle = self.system.vehicle
        console = vehicle.settings(ConsoleSettings)
        self.url = console.url(console.port)
        self.logins = {name: secrets.token_hex(5) for name in OPERATORS}
        for name, secret in self.logins.items():
            Operators(vehicle.keys_path).add(name, secret)
        self._day = DeliveryDay(world, list(vehicle.tags), drive_s)
        self._truck = stack.enter_context(LiveTruck(world, vehicle))
        self._client = stack.enter_context(Client(domain=self.domain))
        self._publisher = RehearsalPublisher(self._client)
        self._states = self._client.listen(topics.ALARM, keep=1)
        self._shipments = self._client.listen(topics.SHIPMENT, keep=1)
        self._actions: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._client.subscribe(topics.OPERATOR_ACTIONS, lambda done: self._actions.put(done.kind))
        stack.enter_context(self.system)  # last, so that it stops before the tags fall silent
        wait_for_console(self._client)

    def instructions(self) -> Iterator[str]:
        """Play the day until it is over, and yield each new instruction for the crew."""
        self._states.wait_for()
        while not self._day.finished:
            before = self._day.instruction
            self._step()
            if self._day.instruction != before:
                self._publisher.publish_instruction(self._day.instruction)
                yield self._day.instruction
            time.sleep(ROUND_S)

    def _step(self) -> None:
        while not self._actions.empty():
            self._day.on_action(self._actions.get())
        listed = self._shipments.latest
        shipment = shipment_from_message(listed) if listed else Shipment()
        overview = overview_of(self._states.messages[-1], shipment)
        with self._truck.paused() as world:
            self._day.step(overview, shipment)
            self._truck.battery_v[:] = self._day.battery_v
            self._publisher.publish_sensors(world.doors_open, self._day.position)


def run_rehearsal(host: str, drive_s: float, record: Path | None) -> None:
    """Run a rehearsal until its shipment is closed."""
    with ExitStack() as stack:
        rehearsal = Rehearsal(stack, host, drive_s, record)
        print(f'A simulated truck reports to the real nodes, in ROS domain {rehearsal.domain}.\n')
        print(f'  Console:      {rehearsal.url}')
        for name, secret in rehearsal.logins.items():
            print(f'  Operator:     {name}, with the secret {secret}')
        print(f'  Consignment:  {SAMPLE_CONSIGNMENT}\n', flush=True)
        for instruction in rehearsal.instructions():
            print(instruction, flush=True)
        time.sleep(AFTER_THE_DAY_S)
    if record:
        print(f'The record is in {record}; `rssi-guard report` takes that folder.')
