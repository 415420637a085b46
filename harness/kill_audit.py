"""Kill the recorder and the detector at random moments, and audit what they left."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader

from rssi_bringup.supervisor import Supervisor
from rssi_common import journal
from rssi_common.causes import Custody, Level
from rssi_common.events import Kind
from rssi_common.ros import dds, topics
from rssi_common.ros.client import Client
from rssi_common.vehicle import load_vehicle
from rssi_guard.demo.truck import write_truck
from rssi_records.bags.writing import BAGS
from rssi_records.recorder.bag_store import BagStore
from rssi_sim.fleet import Fleet
from rssi_sim.world import ROUND_S, World

NODES = ('driver', 'filter', 'detector', 'recorder')
PATIENCE_S = 90.0


@dataclass(frozen=True)
class Audit:
    """What was published, against what is on the disk."""

    alarms: int
    alarms_missing: int
    journal_problem: str
    bags: int
    batches: int
    batches_twice: int
    longest_loss_s: float


class PacedFleet:
    """Tags that report in real time while the caller waits."""

    def __init__(self, world: World, fleet: Fleet) -> None:
        self._world, self._fleet = world, fleet
        self._due_s = time.monotonic()

    def until(self, condition: Callable[[], object]) -> None:
        deadline_s = time.monotonic() + PATIENCE_S
        while not condition():
            if time.monotonic() > deadline_s:
                raise TimeoutError
            if time.monotonic() >= self._due_s:
                self._due_s = max(self._due_s + ROUND_S, time.monotonic())
                self._fleet.send(self._world.step())
            time.sleep(0.005)

    def go_on(self, seconds: float) -> None:
        end_s = time.monotonic() + seconds
        self.until(lambda: time.monotonic() >= end_s)


def kill_and_audit(folder: Path, kills: int, seed: int) -> Audit:
    """Each time, a seal is broken and both nodes get SIGKILL, at moments of their own."""
    rng, world = random.Random(seed), World(tags=kills, seed=seed)
    path = write_truck(folder, world, recorder={'split_s': 1}, detector={'arm_after_s': 0.5})
    data = load_vehicle(path).data_path
    store = BagStore(data / BAGS)
    with dds.spare_domain() as domain, Client(domain=domain) as client:
        events, states = client.listen(topics.EVENTS), client.listen(topics.ALARM, keep=1)
        with Supervisor(path, domain=domain, nodes=NODES) as system, Fleet(path) as fleet:
            trip = PacedFleet(world, fleet)

            def starts() -> int:
                return sum(event.kind == Kind.MONITORING for event in events.messages)

            def kill_both(tag: int) -> None:
                started = starts()
                trip.go_on(rng.uniform(0, 1))
                fleet.seal_broken[tag] = True
                for name in rng.sample(['recorder', 'detector'], 2):
                    trip.go_on(rng.uniform(0, 0.3))
                    system.processes[name].kill()
                    system.processes[name].wait()
                newest = store.bags()[-1]
                trip.until(lambda: starts() > started and store.bags()[-1:] > [newest])

            trip.until(lambda: store.bags() and _all_guarded(states.latest))
            for tag in range(kills):
                kill_both(tag)
            trip.until(
                lambda: all(p.level.value == Level.ALARM for p in states.messages[-1].packages)
            )
    published = {e.id for e in events.messages if e.level.value == Level.ALARM}
    return _audit(data, published)


def _all_guarded(state: Any) -> bool:
    return bool(state) and all(p.custody.value == Custody.GUARDED for p in state.packages)


def _audit(data: Path, published: set[str]) -> Audit:
    """The bags are read with `rosbags` alone, which raises if one does not open."""
    bags = sorted((data / BAGS).iterdir())
    streams = []
    for bag in bags:
        with AnyReader([bag]) as reader:
            for connection, _, raw in reader.messages():
                if connection.topic == '/scans':
                    batch: Any = reader.deserialize(raw, connection.msgtype)
                    streams.append((batch.stream.sequence, batch.stream.steady_s))
    once = sorted(set(streams))
    losses = [b[1] - a[1] for a, b in pairwise(once) if b[0] > a[0] + 1]
    path = data / journal.FILE_NAME
    return Audit(
        alarms=len(published),
        alarms_missing=len(published - {event.id for event in journal.read_journal(path)}),
        journal_problem=journal.verify_journal(path).problem,
        bags=len(bags),
        batches=len(once),
        batches_twice=len(streams) - len(once),
        longest_loss_s=max(losses, default=0),
    )
