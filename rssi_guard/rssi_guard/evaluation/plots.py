"""The paper's plots, as PNG."""

import io
from collections.abc import Callable, Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rssi_guard.evaluation.confusion import ConfusionMatrix
from rssi_guard.evaluation.survey_report import Curves
from rssi_guard.evaluation.surveys import Epoch

_METRICS: dict[str, Callable[[Epoch], float]] = {
    'Training loss': lambda epoch: epoch.loss,
    'Errors on held-out points': lambda epoch: epoch.confusion.errors,
    'Accuracy': lambda epoch: epoch.confusion.accuracy,
    'Macro F1': lambda epoch: epoch.confusion.macro_f1,
}
_STYLES = ('--', '-', '-.', ':', (0, (5, 1, 1, 1, 1, 1)))  # for those who do not see colour
_MAX_LABELLED = 12  # regions; in a larger matrix the counts would overlap


def plot_curves(curves: Curves) -> bytes:
    """Plot each measure by epoch, with a line for each optimiser."""
    figure = Figure(figsize=(10, 6.5), constrained_layout=True)
    for place, (title, measure) in enumerate(_METRICS.items(), start=1):
        axes = figure.add_subplot(2, 2, place, title=title, xlabel='Epoch')
        for (name, epochs), style in zip(curves.items(), _STYLES, strict=True):
            values = [measure(epoch) for epoch in epochs]
            axes.plot(range(1, len(values) + 1), values, linestyle=style, label=name)
        axes.grid(alpha=0.3)
    axes.legend()
    return _png(figure)


def plot_confusions(confusions: Mapping[str, ConfusionMatrix]) -> bytes:
    """Plot each matrix by region, and below it by side."""
    figure = Figure(figsize=(4 * len(confusions), 6.5), constrained_layout=True)
    grid = figure.add_gridspec(2, len(confusions), height_ratios=[3, 2])
    for place, (title, confusion) in enumerate(confusions.items()):
        _draw(figure.add_subplot(grid[0, place], title=title), confusion)
        _draw(figure.add_subplot(grid[1, place]), confusion.sides())
    return _png(figure)


def _draw(axes: Axes, confusion: ConfusionMatrix) -> None:
    shares = confusion.counts / confusion.counts.sum(axis=1, keepdims=True).clip(min=1)
    axes.imshow(shares, cmap='Blues', vmin=0, vmax=1)
    names = [name[:20].replace('$', r'\$') for name in confusion.names]  # $ would start a formula
    axes.set_xticks(range(len(names)), names, rotation=30, ha='right')
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel='Called', ylabel='Really')
    if len(names) <= _MAX_LABELLED:
        for (row, column), count in np.ndenumerate(confusion.counts):
            colour = 'white' if shares[row, column] > 0.6 else 'black'
            axes.text(column, row, str(count), ha='center', va='center', color=colour)


def _png(figure: Figure) -> bytes:
    figure.savefig(file := io.BytesIO(), format='png', dpi=100)
    return file.getvalue()
