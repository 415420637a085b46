"""Train on a simulated survey, and score the alarm on fresh shipments.

A layout is a vehicle (A to D), its anchors (6, 9, +walls, +sill, +sills) and, after a colon, the
survey's points if they are not the paper's 7,079. For example:

python -m benchmarks.detection --layouts A9 B9 B6 A9:300 --hours 1000 --thefts 200
"""

import argparse
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from tqdm import tqdm

from benchmarks.measure import print_table
from movement_detector.model import Model
from movement_detector.training.train import train
from rssi_common.readings import Readings
from rssi_common.scoring import Score, TheftScore, score
from rssi_guard.evaluation.recordings import onsets_of
from rssi_sim import generate
from rssi_sim.truck import SILL_ANCHOR, Floats, Truck

CALM = ('parked', 'driving')
SPARE = SILL_ANCHOR - 1
MOUNTED = {
    '6': [*range(6)],
    '9': [*range(9)],
    '+walls': [*range(8)],
    '+sill': [*range(6), SILL_ANCHOR],
    '+sills': [*range(6), SPARE, SILL_ANCHOR],
}


class TwoSills(Truck):
    """A wall's anchor is moved under the sill. It shares that map, but fades and dies by itself."""

    def path_loss(self, position: Floats, doors: Floats) -> Floats:
        loss = super().path_loss(position, doors)
        loss[:, SPARE] = loss[:, SILL_ANCHOR]
        return loss


class Layout(NamedTuple):
    name: str
    vehicle: str
    anchors: str
    points: int

    def hears(self, readings: Readings) -> Readings:
        """Leave out the anchors that are not mounted."""
        kept = MOUNTED[self.anchors]
        names = tuple(readings.anchors[index] for index in kept)
        return replace(readings, anchors=names, rssi=readings.rssi[:, kept])


@dataclass(frozen=True)
class Result:
    model: Model
    score: Score
    training_s: float


def layout(text: str) -> Layout:
    """Parse `B6`, `A+sill` or `A9:300`, as an argparse type."""
    match = re.fullmatch(r'([A-D])([^:]+)(?::(\d+))?', text)
    if not match or match[2] not in MOUNTED:
        raise ValueError(text)
    return Layout(text, match[1], match[2], int(match[3] or generate.PAPER_POINTS))


def run(layout: Layout, hours: float, thefts: int, seed: int, every: int) -> Result:
    """Score one layout. In the shipments, tags report only `every` so many rounds."""
    truck = (TwoSills if layout.anchors == '+sills' else Truck)(layout.vehicle)
    anchors = 6 if layout.anchors == '6' else 9
    survey = layout.hears(generate.survey(truck, anchors, layout.points, seed))
    start = time.perf_counter()
    model = train(survey, progress=True).model
    training_s = time.perf_counter() - start
    kinds = generate.mix(hours, thefts)
    shipments = generate.shipments(truck, anchors, kinds, seed + 1)
    truths, onsets = [], []
    for shipment in tqdm(shipments, layout.name, len(kinds), leave=False, mininterval=1):
        readings = layout.hears(shipment.readings)
        truths.append(shipment.truth)
        onsets += onsets_of(model, [readings.take((readings.time_s * 5).round() % every == 0)])
    return Result(model, score(truths, onsets), training_s)


def delays(thefts: TheftScore) -> str:
    """Return the median and 95th percentile, and the misses."""
    text = f'{thefts.delay(0.5):g} / {thefts.delay(0.95):g}'.replace('inf', '-')
    return f'{text}, {thefts.missed} missed' if thefts.missed else text


def figures(result: Result) -> Iterator[tuple[str, object]]:
    """Yield the name and value of each row."""
    found, forecast = result.score, result.model.forecast
    assert forecast
    yield f'False alarms in {found.hours:,.0f} h', found.false_alarms
    for kind, thefts in found.theft.items():
        yield f'`{kind}`', delays(thefts)
    near = [found.theft[kind] for kind in ('set_down', 'tail_lift')]
    yield (
        '`set_down`, `tail_lift` without even a warning',
        ', '.join(f'{t.unnoticed}' for t in near),
    )
    calm = [found.benign[kind] for kind in CALM]
    yield (
        f'Warnings, faults in {sum(kind.hours for kind in calm):,.0f} h parked or driving',
        f'{sum(kind.warnings for kind in calm)}, {sum(kind.faults for kind in calm)}',
    )
    most = max(kind.warnings / kind.shipments for kind in found.benign.values())
    yield 'Warnings a shipment, in the worst kind', f'{most:.2f}'
    yield 'Foreseen false alarms in 1,000 h', forecast.false_alarms_per_1000_h
    yield 'Foreseen `walk_out`', f'{forecast.walk_out_median_s:g} / {forecast.walk_out_p95_s:g}'
    yield 'Foreseen alarms just outside', f'{forecast.set_down_caught:.0%}'
    yield 'Foreseen to be guarded well', 'yes' if forecast.guards_well else 'no'
    yield 'Seconds to train', round(result.training_s)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument('--layouts', nargs='+', type=layout, default=[layout('A9')])
    parser.add_argument('--hours', type=float, default=200, help='without a theft')
    parser.add_argument('--thefts', type=int, default=100, help='of each kind')
    parser.add_argument('--every', type=int, default=1, help='5 gives a round each second')
    parser.add_argument('--seed', type=int, default=7300)
    args = parser.parse_args()
    results = [run(one, args.hours, args.thefts, args.seed, args.every) for one in args.layouts]
    columns = [dict(figures(result)) for result in results]
    print('Simulated. Delays are the median / 95th percentile, in seconds.\n')
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    print_table(['', *(one.name for one in args.layouts)], rows)


if __name__ == '__main__':
    main()
