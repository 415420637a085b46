"""Print each warning, alarm and fault that a recording would have raised, as CSV.

Each point is one shipment of one package, armed 15 s after its first row wherever it is. Alarms
latch, so each cause of one appears once. The region column is never read. A point that ends before
it is armed is named on standard error.

Example:
    rssi-guard detect model.npz data/shipments.csv > events.csv
"""

import argparse
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rssi_common.readings import Readings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('model', type=Path, metavar='MODEL', help='from `rssi-guard train`')
    parser.add_argument('readings', type=Path, metavar='READINGS', help='a timed readings file')
    parser.add_argument(
        '--vehicle', type=Path, help="use the timeouts of this vehicle file's detector section"
    )


def run(args: argparse.Namespace) -> None:
    from itertools import chain

    from movement_detector.model import load_model
    from movement_detector.offline import detect
    from movement_detector.settings import DetectorSettings
    from rssi_common.readings import stream_readings
    from rssi_guard.onset_csv import print_onsets

    settings = None
    if args.vehicle:
        from rssi_common.vehicle import load_vehicle

        settings = load_vehicle(args.vehicle).settings(DetectorSettings)
    model = load_model(args.model)
    blocks = _report_unarmed(stream_readings(args.readings, model.anchors, timed=True))
    first = next(blocks)  # a file that is refused prints nothing, not even a header
    print_onsets(detect(model, chain([first], blocks), settings), decimals=3)


def _report_unarmed(blocks: Iterable['Readings']) -> Iterator['Readings']:
    """Yield the blocks. Then name the points that were never armed: they could raise no alarm."""
    import numpy as np

    from movement_detector.offline import ARM_AFTER_S

    first_s, last_s = dict[str, float](), dict[str, float]()
    for block in blocks:
        points, firsts = np.unique(block.point, return_index=True)
        _, lasts = np.unique(block.point[::-1], return_index=True)
        for point, first, last in zip(points, firsts, lasts, strict=True):
            first_s.setdefault(block.points[point], block.time_s[first])
            last_s[block.points[point]] = block.time_s[-1 - last]
        yield block
    if short := [repr(name) for name in first_s if last_s[name] < first_s[name] + ARM_AFTER_S]:
        print(
            f'Never guarded, so no alarm was possible: {len(short)} of {len(first_s)} points '
            f'({", ".join(short[:10])}{", ..." * (len(short) > 10)}). '
            f'A point is armed {ARM_AFTER_S:g} s after its first row.',
            file=sys.stderr,
        )
