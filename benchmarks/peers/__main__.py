"""Race our detector against its peers. It fails unless ours is twice as fast as the best.

python -m benchmarks.peers --layouts A9 B9 A6 --hours 150 --thefts 200
"""

import argparse
import math
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from benchmarks.measure import print_table
from benchmarks.peers.methods import PAPER
from benchmarks.peers.plot import plot
from benchmarks.peers.race import KIND, QUANTILES, Result, race_on
from rssi_guard.evaluation.alarm_report import delays, seconds
from rssi_sim import generate

LAYOUTS = [f'{vehicle}{anchors}' for anchors in (9, 6) for vehicle in 'ABCD']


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
    print(flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--layouts', nargs='+', choices=LAYOUTS, default=['A9'])
    parser.add_argument('--hours', type=float, default=60, help='without a theft')
    parser.add_argument('--thefts', type=int, default=100)
    parser.add_argument('--points', type=int, default=generate.PAPER_POINTS, help='in the survey')
    parser.add_argument('--seed', type=int, default=4100)
    parser.add_argument('--plot', type=Path, default=Path('build/peers.png'))
    args = parser.parse_args()
    with ProcessPoolExecutor(len(args.layouts), get_context('spawn')) as pool:
        run = partial(
            race_on, points=args.points, hours=args.hours, thefts=args.thefts, seed=args.seed
        )
        results = list(pool.map(run, args.layouts))
    for result in results:
        report(result)
    plot(results, args.plot)
    print(f'Wrote {args.plot}', file=sys.stderr)
    return int(not all(r.passes(place) for r in results for place in range(len(QUANTILES))))


if __name__ == '__main__':
    sys.exit(main())
