"""Delay against false alarms."""

from collections.abc import Sequence
from itertools import cycle
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, ScalarFormatter

from benchmarks.peers.race import QUANTILES, Result


def plot(results: Sequence[Result], path: Path) -> None:
    """Draw a row for each race, and a column for each quantile."""
    figure = Figure(figsize=(10, 1 + 3.2 * len(results)), constrained_layout=True)
    grid = figure.subplots(len(results), len(QUANTILES), squeeze=False, sharey=True)
    for result, row in zip(results, grid, strict=True):
        for place, (quantile, axes) in enumerate(zip(QUANTILES, row, strict=True)):
            for (method, curve), marker in zip(result.peers.items(), cycle('osvP^Dx')):
                delays = [best[place].delay_s for best in curve.values()]
                axes.plot(list(curve), delays, marker=marker, markersize=4, label=method)
            ours = result.false_alarms, result.delays_s[place]
            axes.plot(*ours, '*', color='black', markersize=14, label='rssi-guard, as shipped')
            axes.set_xscale('symlog', linthresh=1, linscale=0.4)
            axes.set_yscale('symlog', linthresh=1, linscale=0.4)
            axes.set(
                title=f'{result.name}: {quantile}',
                xlabel=f'False alarms in {result.hours:,.0f} simulated hours',
                xlim=(-0.3, None),
                yticks=[0, 1, 2, 5, 10, 20, 50],
            )
            for axis in (axes.xaxis, axes.yaxis):
                axis.set(major_formatter=ScalarFormatter(), minor_locator=NullLocator())
            axes.grid(alpha=0.3)
        row[0].set_ylabel('Seconds from the sill to the alarm')
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc='outside lower center', ncols=3)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=100)
