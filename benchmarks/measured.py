"""Our method against the paper's on measured radio. It fails if ours falls short.

python -m benchmarks.measured
"""

import argparse
import sys
from pathlib import Path

import numpy as np

from benchmarks.detection import delays
from benchmarks.measure import print_table
from movement_detector import model
from movement_detector.training.train import train
from rssi_common.readings import read_readings
from rssi_filter.gaussian import WINDOW
from rssi_guard.evaluation.recordings import score_labelled
from rssi_guard.evaluation.survey_report import errors
from rssi_guard.evaluation.surveys import DEFAULT, PAPER, EvaluationSettings, SplitResult, compare

DATA = Path(__file__).parents[2] / 'shared' / 'real'
SURVEYS = [('tetam-ble', WINDOW), ('uci-wifi', WINDOW), ('uci-wifi', 1)]  # with rounds in a window
RECORDINGS = [  # the set, the survey to train on, and the recordings to guard
    ('sal-chamber', 'survey-a', ['walks-b']),
    ('sal-chamber', 'survey-b', ['walks-a']),
    ('crownstone-house', 'survey', ['still', 'stays', 'carried']),
    ('tetam-ble', 'survey', ['tracks']),
]


def shortfalls(results: dict[str, list[SplitResult]]) -> list[str]:
    """Hold ours to the paper's error within its spread, and to half of it with an anchor dead."""
    ours, theirs = (
        np.array([(found.error, found.error_with_a_dead_anchor) for found in results[method]]).T
        for method in (DEFAULT, PAPER)
    )
    checks = {
        'worse with all anchors': ours[0].mean() > theirs[0].mean() + theirs[0].std(ddof=1),
        'over half with one dead': ours[1].mean() > theirs[1].mean() / 2,
    }
    return [name for name, failed in checks.items() if failed]


def points(data: Path, splits: int) -> bool:
    """Print the errors on held-out points, and return whether ours are as they must be."""
    rows, passed = [], True
    for name, window in SURVEYS:
        survey = read_readings(data / name / 'survey.csv', labelled=True)
        results = compare(survey, EvaluationSettings(splits=splits, window=window))
        short = shortfalls(results)
        passed &= not short
        verdicts = {PAPER: '', DEFAULT: f'FAILS: {", ".join(short)}' if short else 'passes'}
        rows += [[name, window, m, *errors(found), verdicts[m]] for m, found in results.items()]
    print(f'# Inside/outside error: mean and spread of {splits} splits by point\n')
    print_table(['Survey', 'Window', 'Method', 'All anchors', 'One anchor dead', 'Check'], rows)
    return passed


def alarms(data: Path, method: str) -> None:
    """Print how a method guards each recording, trained on the survey of other days or runs."""
    rows = []
    for name, survey, recordings in RECORDINGS:
        readings = read_readings(data / name / f'{survey}.csv', labelled=True)
        trained = train(readings, method, progress=True).model
        for recording in recordings:
            found = score_labelled(trained, data / name / f'{recording}.csv')
            exits = found.score.theft.get('exit')
            caught = f'{len(exits.delays)}: {delays(exits)}' if exits else ''
            minutes = round(60 * found.hours_at_risk, 1)
            rows.append([name, recording, minutes, found.score.false_alarms, caught])
    print(f'# Alarms with --method {method}\n')
    print_table(['Set', 'Recording', 'Minutes guarded', 'False alarms', 'Exits: delays'], rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--data', type=Path, default=DATA, help='holds a folder for each set')
    parser.add_argument('--splits', type=int, default=10, choices=range(2, 101), metavar='N')
    args = parser.parse_args()
    if not args.data.is_dir():
        parser.error(f'{args.data} is absent; docs/measured.md says where its data come from')
    passed = points(args.data, args.splits)
    for method in model.METHODS:
        alarms(args.data, method)
    return int(not passed)


if __name__ == '__main__':
    sys.exit(main())
