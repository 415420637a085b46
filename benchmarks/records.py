"""Measure the recorder, `report`, `export`, `replay` and the reader of consignments."""

import argparse
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import date
from pathlib import Path

import openpyxl
import psutil

from benchmarks.measure import RSSI_GUARD, measure, print_table
from benchmarks.records_shipment import write_shipment
from benchmarks.years import SHIPMENT_RECORDS, write_journal
from harness.kill_audit import NODES, PacedFleet, kill_and_audit
from rssi_bringup.supervisor import Supervisor
from rssi_common import journal
from rssi_common.ros import dds
from rssi_common.shipment import MAX_PACKAGES
from rssi_common.vehicle import load_vehicle
from rssi_guard.demo.truck import write_truck
from rssi_records.bags.writing import BAGS, is_finalized, mcap_of
from rssi_records.recorder.bag_store import BagStore
from rssi_sim.fleet import Fleet
from rssi_sim.world import World

SPLIT_S = 10


def verbs(folder: Path, hours: float) -> Iterator[list[object]]:
    """Yield a row for each verb, at a size and at a tenth of it."""
    for minutes, names in [(hours * 60, ['report', 'export']), (3, ['replay'])]:
        sizes = {n: write_shipment(folder / f'{names[0]}{n}', n) for n in (minutes / 10, minutes)}
        for verb in names:
            for size, data in sizes.items():
                out = [] if verb == 'replay' else ['--out', data.with_name(verb)]
                cost = measure(*RSSI_GUARD, verb, data, *out)
                yield [f'`{verb}`', f'{size:g}', f'{cost.seconds:.1f}', f'{cost.peak_mb:.0f}']


def last_shipment(folder: Path, records: int, bags: int) -> list[object]:
    """Report the last shipment of a long journal. The bags are links to one of a short trip."""
    data = write_shipment(folder, minutes=0.1)
    (first,) = BagStore(data / BAGS).bags()
    for number in range(2, bags + 1):
        (bag := first.with_name(f'{number:06}{first.name[6:]}')).mkdir()
        mcap_of(bag).hardlink_to(mcap_of(first))
    write_journal(data / journal.FILE_NAME, records)
    name = f'S{records // SHIPMENT_RECORDS}'
    cost = measure(*RSSI_GUARD, 'report', data, '--shipment', name, '--out', folder / 'last.html')
    return [f'{records:,}', f'{bags:,}', f'{cost.seconds:.1f}', f'{cost.peak_mb:.0f}']


def consignments(folder: Path) -> Iterator[list[object]]:
    """Read 1,000 packages in a new process, as CSV and as a workbook."""
    header = 'Package,Tag,UN,Nuclide,Activity (GBq),Reference date,Consignee,Stop,Due,Weight (kg)'
    rows: list[list[object]] = [[*header.split(',')]]
    for n in range(MAX_PACKAGES):
        contents = 'UN2915', 'Mo-99', n / 4, date(2027, 1, 1 + n % 28)
        rows.append([f'{n:04}', f'tag{n}', *contents, f'Clinic {n // 5}', n // 10, '9:30', 14.5])
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(folder / 'day.xlsx')
    (folder / 'day.csv').write_text(''.join(','.join(map(str, row)) + '\n' for row in rows))
    script = 'from rssi_common.tables.consignment import *; read_consignment(Path(input_path))'
    for name in 'day.csv', 'day.xlsx':
        cost = measure(sys.executable, '-c', f'input_path = {str(folder / name)!r}; {script}')
        yield [name, f'{cost.seconds:.2f}', f'{cost.peak_mb:.0f}']


def recording(folder: Path, tags: int) -> list[object]:
    """Watch a live recorder over two splits, their finalizing included."""
    world = World(tags=tags)
    path = write_truck(folder, world, recorder={'split_s': SPLIT_S})
    store = BagStore(load_vehicle(path).data_path / BAGS)
    with (
        dds.spare_domain() as domain,
        Supervisor(path, domain=domain, nodes=NODES) as system,
        Fleet(path) as fleet,
    ):
        trip = PacedFleet(world, fleet)
        trip.until(store.bags)
        trip.go_on(SPLIT_S / 2)
        recorder = psutil.Process(system.processes['recorder'].pid)
        started_s, used_s = time.monotonic(), sum(recorder.cpu_times()[:2])
        trip.go_on(2 * SPLIT_S)
        share = (sum(recorder.cpu_times()[:2]) - used_s) / (time.monotonic() - started_s)
        memory_mb = recorder.memory_info().rss / 2**20
        trip.until(lambda: is_finalized(store.bags()[1]))
        size = sum(file.stat().st_size for file in store.bags()[1].iterdir())
    return [tags, f'{share:.1%}', f'{memory_mb:.0f}', f'{size / SPLIT_S * 3600 / 1e6:.0f}']


def kills(folder: Path, count: int) -> list[object]:
    """Return the audit as a row."""
    audit = kill_and_audit(folder, count, seed=1)
    journal = audit.journal_problem or 'verifies'
    loss = f'{audit.longest_loss_s:.2f}'
    return [count, audit.alarms, audit.alarms_missing, journal, audit.bags, loss]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--hours', type=float, default=24, help='of the long shipment; 0 for none')
    parser.add_argument('--tags', type=int, default=100, help='of the live recorder; 0 for none')
    parser.add_argument('--kills', type=int, default=10, help='of each node; the full trial is 100')
    parser.add_argument('--records', type=int, default=100_000, help='of the journal; 0 for none')
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print_table(['1,000 packages', 'Seconds', 'Peak MB'], list(consignments(folder)))
        if args.hours:
            header = ['Verb', 'Minutes of 20 packages', 'Seconds', 'Peak MB']
            print_table(header, list(verbs(folder, args.hours)))
        if args.records:
            header = [
                'Journal records',
                'Bags',
                "Seconds for the last shipment's report",
                'Peak MB',
            ]
            print_table(
                header, [last_shipment(folder / 'years', args.records, args.records // 500)]
            )
        if args.tags:
            header = ['Tags', "Recorder's share of a core", 'MB of memory', 'MB an hour']
            print_table(header, [recording(folder / 'live', args.tags)])
        if args.kills:
            header = ['Kills of each node', 'Alarms published', 'Not in the journal', 'Journal']
            header += ['Bags, all opened', 'Longest loss of scans, s']
            print_table(header, [kills(folder / 'kills', args.kills)])


if __name__ == '__main__':
    main()
