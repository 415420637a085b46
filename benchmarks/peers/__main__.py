"""Race our detector against its peers. It fails unless ours is twice as fast as the best
of those that learn from the survey alone.

python -m benchmarks.peers --layouts A9 A6 --suites usual events wander --hours 150 --thefts 200
"""

import argparse
import math
import sys
from pathlib import Path

from benchmarks.layouts import add_arguments
from benchmarks.measure import print_table
from benchmarks.peers.methods import PAPER, SYNTHETIC
from benchmarks.peers.plot import plot
from benchmarks.peers.race import KIND, QUANTILES, Result, races
from rssi_guard.evaluation.alarm_report import delays, seconds
from rssi_sim.suites import SUITES


def report(result: Result) -> None:
    """Print one vehicle's table and verdicts."""
    count, untuned = result.false_alarms, result.paper_untuned
    rows = [['rssi-guard, as shipped', count, *map(seconds, result.delays_s), '']]
    at_ours = {method: curve[count] for method, curve in result.peers.items()}
    for method, bests in sorted(at_ours.items(), key=lambda item: item[1]):
        settings = '; '.join(dict.fromkeys(best.setting for best in bests))
        rows.append([method, f'at most {count}', *(seconds(b.delay_s) for b in bests), settings])
    rows.append([f'{PAPER}, untuned', untuned.false_alarms, *delays(untuned.theft[KIND]), ''])
    print(f'## {result.name} (simulated)\n')
    alarms = f'False alarms in {result.hours:,.0f} h'
    print_table(['Method', alarms, *(f'{KIND}, {q}' for q in QUANTILES), 'Best setting'], rows)
    for place, quantile in enumerate(QUANTILES):
        (theirs, method), ours = result.best_peer(place), result.delays_s[place]
        factor = theirs / ours if ours else math.inf
        verdict = 'passes' if result.passes(place) else 'FAILS'
        print(f'- At the {quantile}, {factor:.1f} times as fast as {method}: {verdict}.')
        factor = result.delay_s(SYNTHETIC, place) / ours if ours else math.inf
        print(f'- At the {quantile}, {factor:.1f} times as fast as {SYNTHETIC}.')
    print(flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument('--suites', nargs='+', choices=SUITES, default=['usual'])
    parser.add_argument('--hours', type=float, default=60, help='without a theft')
    parser.add_argument('--thefts', type=int, default=100)
    parser.add_argument('--plot', type=Path, default=Path('build/peers.png'))
    args, results = parser.parse_args(), []
    for layout in args.layouts:
        for result in races(layout, args):
            report(result)
            results.append(result)
    plot(results, args.plot)
    print(f'Wrote {args.plot}', file=sys.stderr)
    return int(not all(r.passes(place) for r in results for place in range(len(QUANTILES))))


if __name__ == '__main__':
    sys.exit(main())
