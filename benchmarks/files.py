"""Time and memory of the commands that read files, at the usual size and at ten times that.

python -m benchmarks.files
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.measure import RSSI_GUARD, Cost, measure, print_table
from rssi_common.readings import stream_readings
from rssi_sim import DEMO_MODEL

SCALE = 10
_CSV = 'import csv, sys\nfor row in csv.reader(open(sys.argv[1], newline="")): pass'
_READER = (
    'import sys; from rssi_common.readings import stream_readings\n'
    'for block in stream_readings(sys.argv[1], timed=True): pass'
)

Heard = list[tuple[str, int]]


def netassist_log(time_s: float, heard: Heard) -> str:
    """Return a scan as ESP-AT prints it, with a packet header in the middle of a line."""
    stamp = (datetime(2024, 1, 1) + timedelta(seconds=time_s)).isoformat(' ', 'milliseconds')
    header = f'[{stamp}]# RECV ASCII FROM 192.0.2.7 :5000>\r\n'
    lines = (f'+CWLAP:(3,"{name}",{dbm},"02:00:00:00:00:0{name[-1]}",6)\r\n' for name, dbm in heard)
    text = ''.join(lines) + '\r\nOK\r\n'
    return f'{header}{text[:100]}\r\n{header}{text[100:]}\r\n'


def long_table(time_s: float, heard: Heard) -> str:
    """Return a row for each reading."""
    rows = ''.join(f'{time_s:.1f},{name},{dbm}\n' for name, dbm in heard)
    return rows if time_s else f'time,anchor,rssi\n{rows}'


def rewrite(readings: Path, hours: float, form: Callable[[float, Heard], str]) -> Path:
    """Write the first hours of a readings file in another form, as one long recording."""

    def rounds() -> Iterator[Heard]:
        for block in stream_readings(readings):
            for row in np.nan_to_num(block.rssi).astype(int).tolist():
                yield [(name, dbm) for name, dbm in zip(block.anchors, row, strict=True) if dbm]

    path = readings.with_name(f'{form.__name__}_{hours}.txt')
    with open(path, 'w', newline='') as file:
        times = np.arange(0, hours * 3600, 0.2).tolist()
        file.writelines(map(form, times, rounds()))
    return path


def simulate(folder: Path, what: str, *options: object) -> Path:
    """Return a simulated file of vehicle A with nine anchors."""
    out = folder / '_'.join(map(str, (what, *options)))
    measure(*RSSI_GUARD, 'simulate', what, '--anchors', 9, '--seed', 77, '--out', out, *options)
    return out / f'{what}.csv'


def cells(cost: Cost) -> list[str]:
    """Return a cost as it is shown."""
    return [f'{cost.seconds:.2f}', f'{cost.peak_mb:.0f}']


def against_csv(shipments: Path, hours: float) -> None:
    """Print `detect`, and its reader alone, beside Python's csv merely reading the same file."""
    commands = {
        "Python's csv, reading only": (sys.executable, '-c', _CSV),
        'our reader, with its imports': (sys.executable, '-c', _READER),
        'rssi-guard detect': (*RSSI_GUARD, 'detect', DEMO_MODEL),
    }
    costs = {name: measure(*command, shipments, repeats=3) for name, command in commands.items()}
    plain_s = next(iter(costs.values())).seconds
    print_table(
        [f'{hours:g} hours, {shipments.stat().st_size / 1e6:.0f} MB', 's', 'MB', 'Times csv'],
        [[name, *cells(cost), f'{cost.seconds / plain_s:.2f}'] for name, cost in costs.items()],
    )


def scaling(shipments: list[Path], hours: float) -> None:
    """Print the streaming commands at two sizes."""
    logged = [hours / SCALE**2, hours / SCALE]
    jobs: dict[str, tuple[list[object], list[Path]]] = {
        f'detect, {hours / SCALE:g} h': (['detect', DEMO_MODEL], shipments),
        f'evaluate --model, {hours / SCALE:g} h': (['evaluate', '--model', DEMO_MODEL], shipments),
    }
    for form in (netassist_log, long_table):
        files = [rewrite(shipments[-1], length, form) for length in logged]
        jobs[f'import, {form.__name__.replace("_", " ")} of {logged[0]:g} h'] = ['import'], files
    rows = []
    for name, (arguments, files) in jobs.items():
        usual, large = (measure(*RSSI_GUARD, *arguments, path) for path in files)
        rows.append([name, *cells(usual), *cells(large), f'{large.seconds / usual.seconds:.1f}'])
    print_table(['Command', 's', 'MB', f's at {SCALE} times', 'MB there', 'Times as long'], rows)


def single_runs(folder: Path, points: int) -> None:
    """Print the commands that hold a whole survey, and the help."""
    survey, model = simulate(folder, 'survey', '--points', points), folder / 'model.npz'
    jobs: dict[str, list[object]] = {
        'train': ['train', survey, '--out', model],
        'train --method paper': ['train', survey, '--out', model, '--method', 'paper'],
        'classify': ['classify', DEMO_MODEL, survey],
        'evaluate': ['evaluate', survey, '--out', folder / 'plots'],
    }
    rows = [[name, *cells(measure(*RSSI_GUARD, *arguments))] for name, arguments in jobs.items()]
    rows.append(['--help', *cells(measure(*RSSI_GUARD, '--help', repeats=5))])
    print_table([f'Command, on {points:,} points', 's', 'MB'], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--hours', type=float, default=100, help='of the larger shipments file')
    parser.add_argument('--points', type=int, default=7079, help='in the survey; 0 for none')
    args = parser.parse_args()
    with TemporaryDirectory() as name:
        shipments = [
            simulate(Path(name), 'shipments', '--thefts', 0, '--benign-hours', hours)
            for hours in (args.hours / SCALE, args.hours)
        ]
        against_csv(shipments[-1], args.hours)
        scaling(shipments, args.hours)
        if args.points:
            single_runs(Path(name), args.points)


if __name__ == '__main__':
    main()
