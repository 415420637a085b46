"""How long `rssi-guard load` takes for 1,000 packages, and how long it holds up the detector."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path

from rclpy.serialization import serialize_message

from benchmarks.measure import RSSI_GUARD, print_table
from rssi_bringup.supervisor import Supervisor
from rssi_common.operators import Operators
from rssi_common.ros import dds, topics
from rssi_common.ros.client import Client
from rssi_common.vehicle import editing
from rssi_guard.demo.truck import LiveTruck, write_truck
from rssi_sim.world import World

LIMIT_S = 2.0
_SECRET = 'open sesame'
_HEADER = 'Package,Tag,UN No.,Nuclide,Activity (GBq),Reference date,Consignee,Stop,Due,Weight\n'


def measure_loading(packages: int, repeats: int = 3) -> tuple[float, float, int]:
    """Return the quickest load, the longest pause in `region` during it, and the size of `alarm`.

    Four tags report. The others are in the vehicle file, but are switched off.
    """
    world = World(tags=4)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        path, table = write_truck(folder, world, packages={}), folder / 'consignment.csv'
        domain = stack.enter_context(dds.spare_domain())
        nodes = 'driver', 'filter', 'detector'
        system = stack.enter_context(Supervisor(path, domain=domain, nodes=nodes, log_level='warn'))
        stack.enter_context(LiveTruck(world, system.vehicle))
        Operators(system.vehicle.keys_path).add('driver', _SECRET)
        client = stack.enter_context(Client(domain=domain))
        arrivals: list[float] = []
        client.subscribe(topics.REGION, lambda _: arrivals.append(time.monotonic()), raw=True)
        client.listen(topics.SCANS, keep=1).wait_for(lambda batch: batch.scans)
        with editing(path) as document:
            document['tags'].update({f'tag{n}': {} for n in range(5, packages + 1)})
        rows = (
            f'drum-{n},tag{n},UN2915,Mo-99,{n},2027-01-02,Clinic {n % 50},Stop {n % 50},09:30,14\n'
            for n in range(1, packages + 1)
        )
        table.write_text(_HEADER + ''.join(rows))
        runs = []
        for number in range(repeats):
            time.sleep(3)
            arrivals[:] = [began := time.monotonic()]
            subprocess.run(
                [*RSSI_GUARD, 'load', table, '--shipment', f'S{number}', '--operator', 'driver'],
                input=_SECRET.encode(),
                env=os.environ | {'ROS_DOMAIN_ID': str(domain)},
                stdout=subprocess.DEVNULL,
                check=True,
            )
            seconds = time.monotonic() - began
            time.sleep(1)
            runs.append((seconds, max(after - before for before, after in pairwise(arrivals))))
        state = client.listen(topics.ALARM).wait_for(lambda each: len(each.packages) == packages)
    return *min(runs), len(serialize_message(state))


def main() -> int:
    results = {packages: measure_loading(packages) for packages in (20, 1000)}
    print_table(
        ['Packages', '`load`, s', 'Longest pause of the detector, s', '`alarm`, kB'],
        [[n, f'{s:.2f}', f'{pause:.2f}', size // 1000] for n, (s, pause, size) in results.items()],
    )
    return int(results[1000][0] >= LIMIT_S)


if __name__ == '__main__':
    sys.exit(main())
