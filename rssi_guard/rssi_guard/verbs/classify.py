"""Print the region of each point in a readings file, as CSV.

Each point is classified from its last 20 rounds (the model's window), or from as many as it has. A
point at which nothing was heard is `unknown`.

Example:
    rssi-guard classify model.npz data/survey.csv
"""

import argparse
import csv
import sys
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('model', type=Path, metavar='MODEL', help='from `rssi-guard train`')
    parser.add_argument('readings', type=Path, metavar='READINGS', help='a readings file')


def run(args: argparse.Namespace) -> None:
    from movement_detector.inference.points import classify
    from movement_detector.model import load_model
    from rssi_common.readings import read_readings
    from rssi_common.spreadsheet import as_text

    model = load_model(args.model)
    readings = read_readings(args.readings, model.anchors)
    names = [*map(as_text, model.regions), 'unknown']
    regions = [names[index] for index in classify(model, readings).region.tolist()]
    table = csv.writer(sys.stdout, lineterminator='\n')
    table.writerow(['point', 'region'])
    table.writerows(zip(map(as_text, readings.points), regions, strict=True))
