"""A survey's figures as Markdown, and its learning curves as CSV."""

from collections.abc import Mapping, Sequence

import numpy as np

from rssi_guard.evaluation.confusion import ConfusionMatrix
from rssi_guard.evaluation.surveys import DEFAULT, Epoch, Split, SplitResult
from rssi_guard.markdown import markdown_table

Curves = Mapping[str, Sequence[Epoch]]
SplitResults = Mapping[str, Sequence[SplitResult]]

TABLE_ROWS = 6  # epochs that the table shows


def final_confusions(curves: Curves, results: SplitResults) -> dict[str, ConfusionMatrix]:
    """Return the two networks that the paper compares, and the default, all on the first split."""
    return {
        "the paper's, SGD": curves['SGD'][-1].confusion,
        "the paper's, Adam": curves['Adam'][-1].confusion,
        DEFAULT: results[DEFAULT][0].confusion,
    }


def survey_report(split: Split, curves: Curves, results: SplitResults) -> str:
    """Return the report. `split` is the first one, which the curves come from."""
    confusions = final_confusions(curves, results)
    parts = [
        f'# Held-out points\n\nEach split learns from {len(split.training.points):,} points and '
        f'tests on {len(split.test.points):,} others. A sample is one filtered window.\n',
        f'## Inside/outside error: mean and spread (splits: {len(results[DEFAULT])})\n',
        markdown_table(
            ['Method', 'All anchors', 'One anchor dead'],
            [[method, *errors(found)] for method, found in results.items()],
        ),
        'These are errors per decision, and a guarded package gets several decisions a second.\n'
        'For false alarms an hour, evaluate a recorded trip with --model.\n',
        f'## Missed and false: first split, {confusions[DEFAULT].samples:,} samples\n',
        _rates(confusions),
        '## Errors, accuracy and macro F1 by epoch: first split\n',
        _by_epoch(curves),
    ]
    for name, confusion in confusions.items():
        parts += [f'## Confusion: {name}\n', _matrix(confusion), _matrix(confusion.sides())]
    return '\n'.join(parts)


def errors(results: Sequence[SplitResult]) -> list[str]:
    """Return the error with all anchors and with one dead, each with its standard deviation."""
    shares = np.array([(found.error, found.error_with_a_dead_anchor) for found in results])
    if len(results) == 1:
        return [f'{share:.2%}' for share in shares[0]]
    return [f'{column.mean():.2%} +/- {100 * column.std(ddof=1):.2f}' for column in shares.T]


def curves_csv(curves: Curves) -> bytes:
    """Return a row for each optimiser and epoch."""
    rows = (
        f'{name},{number},{loss:.6f},{found.errors},{found.accuracy:.6f},{found.macro_f1:.6f}\n'
        for name, epochs in curves.items()
        for number, (loss, found) in enumerate(epochs, start=1)
    )
    return ('optimiser,epoch,loss,errors,accuracy,macro_f1\n' + ''.join(rows)).encode()


def _rates(confusions: Mapping[str, ConfusionMatrix]) -> str:
    header = ['Method', 'Right side', 'Missed, of all', 'False, of all']
    rows = []
    for name, confusion in confusions.items():
        shares = (
            confusion.sides().accuracy,
            *confusion.missed_and_false(per_class=False),
            *confusion.missed_and_false(per_class=True),
        )
        rows.append([name, *(f'{share:.2%}' for share in shares)])
    table = markdown_table([*header, 'Missed, of outside', 'False, of inside'], rows)
    return f'{table}\n"Of all" is the arithmetic of the paper.\n'


def _by_epoch(curves: Curves) -> str:
    count = len(curves['Adam'])
    rows = []
    for stop in sorted({-(-count * part // TABLE_ROWS) for part in range(1, TABLE_ROWS + 1)}):
        found = [epochs[stop - 1].confusion for epochs in curves.values()]
        rows.append([stop, *(f'{c.errors}, {c.accuracy:.1%}, {c.macro_f1:.3f}' for c in found)])
    return markdown_table(['Epoch', *curves], rows)


def _matrix(confusion: ConfusionMatrix) -> str:
    rows = zip(confusion.names, confusion.counts.tolist(), strict=True)
    header = ['Really', *(f'called {name}' for name in confusion.names)]
    return markdown_table(header, [[name, *counts] for name, counts in rows])
