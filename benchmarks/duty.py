"""What the slower modes of a tag cost in delay, on the same simulated shipments.

A duty-cycled tag gives one round in five. A scanning tag gives one every 2.6 s here, which flatters
it, since a real scan hears each anchor at another moment and reports at its end.
"""

import argparse
import math
from pathlib import Path

import numpy as np
from tqdm import tqdm

from benchmarks.measure import print_table
from movement_detector.model import load_model
from movement_detector.offline import detect
from rssi_common.boards import ROUND_S
from rssi_common.scoring import ReportedOnset, Score, score
from rssi_sim import DEMO_MODEL, generate
from rssi_sim.radio import RATE
from rssi_sim.truck import Truck

KINDS = ('walk_out', 'set_down', 'tail_lift', 'creep', 'bagged', 'dropped')


def score_modes(model_path: Path, hours: float, thefts: int, seed: int) -> dict[str, Score]:
    """Score each mode on vehicle A, with the one model."""
    model = load_model(model_path)
    kinds = [kind for kind in generate.mix(hours, thefts) if kind.__name__ != 'late_walk_out']
    shipments = generate.shipments(Truck('A'), len(model.anchors), kinds, seed)
    truths = []
    onsets: dict[str, list[ReportedOnset]] = {mode: [] for mode in ROUND_S}
    for shipment in tqdm(shipments, total=len(kinds), unit='shipment', disable=None):
        truths.append(shipment.truth)
        for mode, round_s in ROUND_S.items():
            rows = np.arange(0, len(shipment.readings.time_s), math.ceil(round_s * RATE))
            onsets[mode] += [
                ReportedOnset(*onset[:3]) for onset in detect(model, [shipment.readings.take(rows)])
            ]
    return {mode: score(truths, found) for mode, found in onsets.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--model', type=Path, default=DEMO_MODEL, help='of simulated vehicle A')
    parser.add_argument('--benign-hours', type=float, default=100)
    parser.add_argument('--thefts', type=int, default=100, help='of each kind')
    parser.add_argument('--seed', type=int, default=41)
    args = parser.parse_args()
    scores = score_modes(args.model, args.benign_hours, args.thefts, args.seed)
    rows: list[list[object]] = [
        [
            f'`{kind}`, median / 95% (missed of {args.thefts})',
            *(
                f'{theft.delay(0.5):g} / {theft.delay(0.95):g} s ({theft.missed})'
                for theft in (each.theft[kind] for each in scores.values())
            ),
        ]
        for kind in KINDS
    ]
    hours = scores['beacon'].hours
    rows.append([f'False alarms in {hours:.0f} h', *(s.false_alarms for s in scores.values())])
    print_table(['Simulated vehicle A', *scores], rows)


if __name__ == '__main__':
    main()
