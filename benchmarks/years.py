"""Time the start of guarding with a journal of many years, and with damaged files beside it."""

import argparse
import hashlib
import json
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import datetime, timezone
from pathlib import Path

from benchmarks.faults import supervised
from benchmarks.measure import print_table
from movement_detector.persistence import snapshot
from rssi_common import journal
from rssi_common.causes import Level
from rssi_common.events import Event
from rssi_common.ros import dds, topics
from rssi_common.ros.client import Client
from rssi_common.vehicle import load_vehicle
from rssi_guard.demo.truck import LiveTruck, write_truck
from rssi_sim.world import World

SHIPMENT_RECORDS = 1000
PACKAGES = 3
STEP_S = 10.0
END = 1_798_000_000.0
DAMAGED_BYTES = 4_000_000
DAMAGE = {
    'No snapshot yet': (),
    'Nothing': (),
    '`state.json`': (snapshot.FILE_NAME,),
    'Both snapshots': (snapshot.FILE_NAME, snapshot.RESERVE_NAME),
    'The journal': (journal.FILE_NAME,),
    'The journal and `state.json`': (journal.FILE_NAME, snapshot.FILE_NAME),
    'All three': (journal.FILE_NAME, snapshot.FILE_NAME, snapshot.RESERVE_NAME),
}


def shipment_events(last: bool) -> Iterator[Event]:
    """Yield a shipment that is mostly warnings. The last one is still under way."""

    def of_each(kind: str) -> list[Event]:
        return [Event(kind, package=f'package{n + 1}', tag=f'tag{n + 1}') for n in range(PACKAGES)]

    first = [Event('started'), Event('monitoring'), *of_each('listed'), *of_each('armed')]
    end = [] if last else [*of_each('delivered'), *of_each('unlisted')]
    yield from first
    for index in range(SHIPMENT_RECORDS - len(first) - len(end)):
        kind = 'cleared' if index % 2 else 'raised'
        yield Event(kind, package='package1', tag='tag1', level=Level.WARNING, cause='handled')
    yield from end


def write_journal(path: Path, records: int) -> None:
    """Write shipments S1, S2... from templates, since `Journal` would take many minutes."""

    def templates(last: bool) -> list[str]:
        slots = {'steady_s': '#f', 'stamp': '#f', 'shipment': 'S%d', 'id': '%032x'}
        slots |= {'vehicle': 'Simulated truck', 'sequence': '#d', 'previous': '%s'}
        lines = []
        for event in shipment_events(last):
            record = {'version': 1, 'time': '%s'} | event.as_dict() | slots
            del record['hash']
            lines.append(json.dumps(record)[:-1].replace('"#f"', '%d.0').replace('"#d"', '%d'))
        return lines

    count, number, digest = records // SHIPMENT_RECORDS, 0, ''
    usual = templates(last=False)
    with open(path, 'w') as file:
        for shipment in range(1, count + 1):
            for template in usual if shipment < count else templates(last=True):
                number += 1
                stamp = END - (records - number) * STEP_S
                when = datetime.fromtimestamp(stamp, timezone.utc).isoformat('T', 'milliseconds')
                covered = template % (when, number, stamp, shipment, number, number, digest)
                digest = hashlib.sha256(covered.encode()).hexdigest()
                file.write(f'{covered}, "hash": "{digest}"}}\n')


def zero_end(path: Path) -> None:
    size = path.stat().st_size
    with open(path, 'r+b') as file:
        file.write(bytes(size - file.seek(max(0, size - DAMAGED_BYTES))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--records', type=int, default=10_000_000, help='each takes 570 bytes')
    parser.add_argument('--journal', type=Path, help='copy this one, in place of making one')
    args, world, rows = parser.parse_args(), World('A', tags=PACKAGES, seed=4), []
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        shipment = f'S{args.records // SHIPMENT_RECORDS}'
        vehicle = load_vehicle(write_truck(folder, world, shipment=shipment))
        vehicle.data_path.mkdir()
        if args.journal:
            shutil.copyfile(args.journal, vehicle.data_path / journal.FILE_NAME)
        else:
            write_journal(vehicle.data_path / journal.FILE_NAME, args.records)
        os.sync()
        stack.enter_context(LiveTruck(world, vehicle))
        for label, names in DAMAGE.items():
            for name in names:
                zero_end(vehicle.data_path / name)
            with dds.spare_domain() as domain, Client(domain=domain) as client:
                alarm, start = client.listen(topics.ALARM), time.monotonic()
                with supervised('run', vehicle.path, domain):
                    state = alarm.wait_for(lambda state: state.secure, 300)
                    faults = ', '.join(sorted({fault.cause.name for fault in state.faults}))
                    rows.append([label, f'{time.monotonic() - start:.1f} s', faults])
    print_table(['Damaged', 'From the start to secure', 'Faults'], rows)


if __name__ == '__main__':
    main()
