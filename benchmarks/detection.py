"""Train on a simulated survey, and score the alarm on fresh shipments.

python -m benchmarks.detection --layouts A9 A10 B6 A9:300 --suites usual events --hours 1000
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence

from tqdm import tqdm

from benchmarks.layouts import CandidateLayout, add_arguments
from benchmarks.measure import print_table
from movement_detector.model import Model
from rssi_common.scoring import ReportedOnset, Score, TheftScore, score
from rssi_guard.evaluation.recordings import onsets_of
from rssi_sim import generate
from rssi_sim.radio import RATE
from rssi_sim.suites import SUITES
from rssi_sim.truck import Truck

CALM = ('parked', 'driving')
NEAR = ('set_down', 'tail_lift')


def run(
    layouts: Sequence[CandidateLayout],
    models: dict[str, Model],
    suite: str,
    args: argparse.Namespace,
) -> dict[str, Score]:
    """Score layouts of one vehicle on the same shipments."""
    kinds = generate.mix(args.hours, args.thefts, SUITES[suite])
    anchors, seed = max(one.simulated for one in layouts), args.seed + 1 + list(SUITES).index(suite)
    shipments = generate.shipments(
        Truck(layouts[0].vehicle), anchors, kinds, seed, SUITES[suite].overlay
    )
    truths, onsets = [], defaultdict[str, list[ReportedOnset]](list)
    for shipment in tqdm(shipments, suite, len(kinds), leave=False, mininterval=1):
        readings = shipment.readings
        readings = readings.rows((readings.time_s * RATE).round() % args.every == 0)
        truths.append(shipment.truth)
        for one in layouts:
            onsets[one.name] += onsets_of(models[one.name], [one.hears(readings)])
    return {one.name: score(truths, onsets[one.name]) for one in layouts}


def delays(thefts: TheftScore) -> str:
    """Return the median and 95th percentile, and the misses."""
    text = f'{thefts.delay(0.5):g} / {thefts.delay(0.95):g}'.replace('inf', '-')
    return f'{text}, {thefts.missed} missed' if thefts.missed else text


def figures(found: Score) -> Iterator[tuple[str, object]]:
    """Yield the name and value of each row."""
    yield f'False alarms in {found.hours:,.0f} h', found.false_alarms
    yield 'Of those', ', '.join(f'{k} {v.alarmed}' for k, v in found.benign.items() if v.alarmed)
    for kind, thefts in found.theft.items():
        yield f'`{kind}`', delays(thefts)
    if NEAR[0] in found.theft:
        unnoticed = ', '.join(str(found.theft[kind].unnoticed) for kind in NEAR)
        yield '`set_down`, `tail_lift` without even a warning', unnoticed
    if CALM[0] in found.benign:
        calm = [found.benign[kind] for kind in CALM]
        yield (
            f'Warnings, faults in {sum(kind.hours for kind in calm):,.0f} h parked or driving',
            f'{sum(kind.warnings for kind in calm)}, {sum(kind.faults for kind in calm)}',
        )
    most = max(kind.warnings / kind.shipments for kind in found.benign.values())
    yield 'Warnings a shipment, in the worst kind', f'{most:.2f}'
    faults = (v.faults / v.shipments for k, v in found.benign.items() if k != 'anchor_dead')
    yield 'False faults in 100 shipments, in the worst kind', f'{100 * max(faults):.1f}'


def forecast(model: Model) -> Iterator[tuple[str, object]]:
    """Yield the name and value of each figure that `train` printed."""
    expected = model.forecast
    assert expected
    yield 'Can be guarded well', 'yes' if expected.guards_well else 'no'
    yield 'False alarms in 1,000 h', expected.false_alarms_per_1000_h
    yield 'Carried off', f'{expected.walk_out_median_s:g} / {expected.walk_out_p95_s:g}'
    yield 'Alarms for a package left just outside', f'{expected.set_down_caught:.0%}'


def show(title: str, columns: dict[str, dict[str, object]]) -> None:
    """Print a table with a column for each layout."""
    names = next(iter(columns.values()))
    print_table([title, *columns], [[n, *(c[n] for c in columns.values())] for n in names])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument('--suites', nargs='+', choices=SUITES, default=list(SUITES))
    parser.add_argument('--hours', type=float, default=200, help='without a theft')
    parser.add_argument('--thefts', type=int, default=100, help='of each kind')
    parser.add_argument('--every', type=int, default=1, help='5 gives a round each second')
    args = parser.parse_args()
    models = {one.name: one.model(args) for one in args.layouts}
    # With six anchors a thief disables another one, so those shipments cannot be shared.
    alike = defaultdict(list)
    for one in args.layouts:
        alike[one.vehicle, one.simulated == 6].append(one)
    print('Simulated. Delays are the median / 95th percentile, in seconds.\n')
    show('Forecast', {name: dict(forecast(model)) for name, model in models.items()})
    for suite in args.suites:
        scores: dict[str, Score] = {}
        for layouts in alike.values():
            scores |= run(layouts, models, suite, args)
        show(f'`{suite}`', {name: dict(figures(scores[name])) for name in models})


if __name__ == '__main__':
    main()
