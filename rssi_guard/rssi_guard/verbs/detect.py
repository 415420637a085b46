"""Print each warning, alarm and fault that a recording would have raised, as CSV.

Each point is one shipment of one package, armed 15 s after its first row wherever it is. Alarms
latch, so each cause of one appears once. The region column is never read.

Example:
    rssi-guard detect model.npz data/shipments.csv > events.csv
"""

import argparse
import csv
import sys
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('model', type=Path, metavar='MODEL', help='from `rssi-guard train`')
    parser.add_argument('readings', type=Path, metavar='READINGS', help='a timed readings file')
    parser.add_argument(
        '--vehicle', type=Path, help="use the timeouts of this vehicle file's detector section"
    )


def run(args: argparse.Namespace) -> None:
    from itertools import chain

    from movement_detector.model import load_model
    from movement_detector.offline import Onset, detect
    from movement_detector.settings import DetectorSettings
    from rssi_common.readings import stream_readings
    from rssi_common.spreadsheet import as_text

    settings = None
    if args.vehicle:
        from rssi_common.vehicle import load_vehicle

        settings = load_vehicle(args.vehicle).settings(DetectorSettings)
    model = load_model(args.model)
    blocks = stream_readings(args.readings, model.anchors, timed=True)
    first = next(blocks)  # a file that is refused prints nothing, not even a header
    table = csv.writer(sys.stdout, lineterminator='\n')
    table.writerow(Onset._fields)
    table.writerows(
        (as_text(point), round(time_s, 3), level, cause)
        for point, time_s, level, cause in detect(model, chain([first], blocks), settings)
    )
