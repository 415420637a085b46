"""Write a survey, or shipments with thefts, from a simulated truck.

`survey` writes survey.csv, for `train`. `shipments` writes shipments.csv, for `detect`, and
episodes.csv, which says what happened in each. The same seed gives the same files.

Example:
    rssi-guard simulate survey --vehicle A --seed 1 --out data
    rssi-guard simulate shipments --vehicle A --seed 2 --out data --benign-hours 100
"""

import argparse
from pathlib import Path

from rssi_common.errors import UserError
from rssi_common.storage import replacing
from rssi_guard.options import check_new, number
from rssi_sim import RECOMMENDED_ANCHORS

FILES = {'survey': ['survey.csv'], 'shipments': ['shipments.csv', 'episodes.csv']}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add('what', choices=FILES, help='what to simulate')
    add('--out', type=Path, required=True, metavar='FOLDER', help='where to write')
    add('--force', action='store_true', help='replace files that are already there')
    add('--vehicle', default='A', help='A (the default), B, C, D, or a maps file')
    add(
        '--anchors',
        type=int,
        choices=[6, 9, 10],
        default=RECOMMENDED_ANCHORS,
        help='6 inside; 9 adds two on the walls and one under the sill; 10, the default, adds a '
        'second under the sill',
    )
    add(
        '--suite',
        choices=['usual', 'events', 'wander', 'held_out'],
        default='usual',
        help='the set of shipments; see docs/simulator.md (default: %(default)s)',
    )
    add('--seed', type=number(int, 0, 2**63), default=0, help='default: %(default)s')
    add(
        '--points',
        type=number(int, 1, 100_000),
        default=7079,
        help='survey points (default: %(default)s, as many as the paper trains on)',
    )
    add(
        '--benign-hours',
        type=number(float, 0, 10_000),
        default=12,
        metavar='HOURS',
        help='of shipments without a theft (default: %(default)s)',
    )
    add(
        '--thefts',
        type=number(int, 0, 10_000),
        default=10,
        help='of each kind (default: %(default)s)',
    )


def run(args: argparse.Namespace) -> None:
    from tqdm import tqdm

    from rssi_common.readings import write_readings
    from rssi_common.scoring import Truth
    from rssi_common.truth_file import write_truths
    from rssi_sim import generate
    from rssi_sim.suites import SUITES
    from rssi_sim.truck import Truck

    paths = [args.out / name for name in FILES[args.what]]
    for path in paths:
        check_new(path, args.force)
    truck = Truck(args.vehicle)
    if args.what == 'survey':
        with replacing(paths[0]) as file:
            write_readings(file, generate.survey(truck, args.anchors, args.points, args.seed))
    else:
        suite = SUITES[args.suite]
        kinds = generate.mix(args.benign_hours, args.thefts, suite)
        if not kinds:
            raise UserError('there is nothing to simulate with --benign-hours 0 and --thefts 0')
        shipments = generate.shipments(truck, args.anchors, kinds, args.seed, suite.overlay)
        with replacing(paths[1]) as truth_file, replacing(paths[0]) as file:
            truths: list[Truth] = []
            for shipment in tqdm(shipments, total=len(kinds), unit='shipment', delay=2):
                write_readings(file, shipment.readings, header=not truths)
                truths.append(shipment.truth)
            write_truths(truth_file, truths)
    print(*paths, sep='\n')
