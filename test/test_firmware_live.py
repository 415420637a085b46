"""The unchanged firmware against the real nodes, in real time, over TCP and a pseudo-terminal."""

import os
import threading
import time
from contextlib import closing, contextmanager

import numpy as np
import pytest

from firmware.test.bench import BoardSet, plug_in
from rssi_bringup.supervisor import Supervisor
from rssi_common.causes import Cause, Custody, Level
from rssi_common.ros import topics
from rssi_driver.wire import Role
from rssi_sim import DEMO_MODEL
from rssi_sim.rig import write_vehicle
from rssi_sim.world import ROUND_S, World

pytestmark = pytest.mark.slow


@contextmanager
def running(boards, world):
    """Keep the boards going. Both tags are on the world's one package."""
    stop = threading.Event()

    def run():
        start = time.monotonic()
        while not stop.wait(0.02):
            elapsed_s = time.monotonic() - start
            while world.rounds * ROUND_S < elapsed_s:
                heard = zip(world.anchors, world.step()[0], strict=True)
                boards.dbm = {name: int(dbm) for name, dbm in heard if not np.isnan(dbm)}
            boards.step(round(elapsed_s * 1000))

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def causes(conditions):
    return {condition.cause.name for condition in conditions}


def test_a_restart_raises_nothing_but_a_theft_and_a_broken_seal_do(tmp_path, domain, client):
    world, port = World(tags=1, seed=1), tmp_path / 'port'
    world.place(0, [1.8, 0.1, 1.0])
    tags = {'wifi': {'seal': 1}, 'wired': {'serial': str(port)}}
    path = write_vehicle(tmp_path, world.anchors, tags, DEMO_MODEL)
    alarm, scans = client.listen(topics.ALARM), client.listen(topics.SCANS)
    ends = plug_in(port)
    with (
        closing(BoardSet(path)) as boards,
        Supervisor(path, domain=domain, nodes=['driver', 'filter', 'detector']) as system,
    ):
        wifi = boards.add(Role.TAG, 'wifi')
        boards.add(Role.TAG, 'wired', console=ends[0]).environment.battery_mv = 3300
        with running(boards, world):
            alarm.wait_for(
                lambda state: [p.custody.value for p in state.packages] == [Custody.GUARDED] * 2
            )
            alarm.wait_for(lambda state: Cause.LOW_BATTERY in causes(state.packages[1].faults))

            old_run = scans.wait_for().stream.run
            system.processes['driver'].kill()
            for name in tags:
                batch = scans.wait_for(
                    lambda batch, name=name: (
                        batch.stream.run != old_run
                        and any(scan.tag == name and not scan.backlog for scan in batch.scans)
                    )
                )
            alarm.wait_for(lambda state: state.secure and state.steady_s > batch.stream.steady_s)
            for state in list(alarm.messages):
                assert all(package.level.value != Level.ALARM for package in state.packages)

            world.steal(0)
            # If a busy computer holds up the boards, they hear the walk as a sudden drop.
            removal = {Cause.OUTSIDE.value, Cause.SHIELDED.value}
            alarm.wait_for(
                lambda state: all(removal & causes(p.conditions) for p in state.packages)
            )
            world.put_back(0)
            wifi.environment.seal_open = True
            alarm.wait_for(lambda state: Cause.SEAL_BROKEN in causes(state.packages[0].conditions))
    for end in ends:
        os.close(end)
