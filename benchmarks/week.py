"""Each node's memory over a simulated week, sent on `scans` as fast as the nodes take it.

To fit a week into minutes, a batch stands for 1.9 s and four tags report in every tenth. One is
moved each hour. The driver runs on the real clock, so it cannot be hurried and is left out.
"""

import argparse
import tempfile
import time
from array import array
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import psutil
from tqdm import trange

from benchmarks.measure import print_table
from rssi_bringup.supervisor import Supervisor
from rssi_common.ros import dds, topics
from rssi_common.ros.client import Client
from rssi_common.ros.to_messages import as_time
from rssi_msgs import msg
from rssi_sim import DEMO_MODEL
from rssi_sim.rig import write_vehicle
from rssi_sim.world import World

BATCH_S = 1.9  # any slower is an outage
IN_FLIGHT = 300
NODES = ['filter', 'detector', 'recorder', 'console']


def batch_of(world: World, number: int, epoch: float) -> Any:
    steady_s = number * BATCH_S
    stream = msg.Stream(run='week', sequence=number, steady_s=steady_s, anchors=list(world.anchors))
    stream.heartbeat_age_s = array('f', [0.5] * len(world.anchors))
    batch = msg.RssiScanArray(stream=stream)
    batch.header.stamp = as_time(epoch + steady_s)
    if number % round(3600 / BATCH_S) == 100:
        world.restack(number % world.tags)
    if number % 10 == 0:
        for tag, rssi in enumerate(world.step(), 1):
            scan = msg.RssiScan(tag=f'tag{tag}', steady_s=steady_s, battery_v=4.0)
            scan.rssi_dbm = array('f', rssi.tobytes())
            scan.status = array('B', [scan.HEARD if dbm < 0 else scan.NOT_HEARD for dbm in rssi])
            batch.scans = [*batch.scans, scan]
    return batch


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--days', type=float, default=7)
    days = parser.parse_args().days
    world, count = World('A', tags=4, seed=4), round(days * 86400 / BATCH_S)
    marks = {round(count * share) - 1: f'Day {days * share:g}' for share in (1 / 7, 4 / 7, 1)}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        patient = {'silence_warning_s': 60, 'silence_alarm_s': 120}
        path = write_vehicle(folder, world.anchors, world.tags, DEMO_MODEL, detector=patient)
        domain = stack.enter_context(dds.spare_domain())
        system = stack.enter_context(
            Supervisor(path, domain=domain, nodes=NODES, log_level='error')
        )
        processes = [psutil.Process(system.processes[node].pid) for node in NODES]
        client = stack.enter_context(Client(domain=domain))
        scans = client.publisher(topics.SCANS)
        done: list[bytes] = []
        client.subscribe(topics.REGION, done.append, raw=True)
        client.listen(topics.SECURE, keep=1).wait_for()
        time.sleep(3)
        columns, epoch, answered = [], time.time(), 0
        for number in trange(count, disable=None, leave=False):
            scans.publish(batch_of(world, number, epoch))
            while number - answered > IN_FLIGHT:
                time.sleep(0.01)
                while done:
                    answered += bool(done.pop())
            if number in marks:
                columns.append([f'{p.memory_info().rss / 2**20:.1f} MB' for p in processes])
    print_table(['Node', *marks.values()], zip(NODES, *columns, strict=True))


if __name__ == '__main__':
    main()
