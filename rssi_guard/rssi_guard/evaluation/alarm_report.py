"""An alarm's figures as Markdown."""

import math

from scipy.special import gammaincinv

from rssi_common.scoring import TheftScore
from rssi_guard.evaluation.recordings import AlarmFigures
from rssi_guard.markdown import markdown_table

CONFIDENCE = 0.95


def seconds(delay_s: float) -> str:
    """Return a delay, which is infinite if it falls among the misses."""
    return f'{delay_s:.1f} s' if math.isfinite(delay_s) else 'missed'


def delays(thefts: TheftScore) -> list[str]:
    """Return the median and the 95th percentile."""
    return [seconds(thefts.delay(share)) for share in (0.5, 0.95)]


def alarm_report(figures: AlarmFigures) -> str:
    """Return the report."""
    score, hours = figures.score, figures.hours_at_risk
    parts = [f'# As an alarm\n\nFalse alarms: {score.false_alarms} in {hours:.4g} guarded hours.']
    if hours:
        most = gammaincinv(score.false_alarms + 1, CONFIDENCE)  # of a Poisson mean
        parts.append(
            f'That is {score.false_alarms / hours:.3g} an hour, '
            f'and under {most / hours:.3g} with {CONFIDENCE:.0%} confidence.'
        )
    exits = sum(len(kind.delays) for kind in score.theft.values())
    parts.append(f'Exits missed: {sum(kind.missed for kind in score.theft.values())} of {exits}.')
    if figures.unscored:
        parts.append(f'Not scored: {figures.unscored} stays inside that ended before arming.')
    if score.benign:
        header = ['Should stay quiet', 'Shipments', 'Hours', 'Alarms', 'Warnings', 'Faults']
        rows: list[list[object]] = [
            [name, kind.shipments, f'{kind.hours:.2f}', kind.alarmed, kind.warnings, kind.faults]
            for name, kind in score.benign.items()
        ]
        parts += ['', markdown_table(header, rows).rstrip()]
    if score.theft:
        header = ['Should alarm', 'Exits', 'Missed', 'by a false alarm first', 'without a warning']
        rows = [
            [name, len(kind.delays), kind.missed, kind.early, kind.unnoticed, *delays(kind)]
            for name, kind in score.theft.items()
        ]
        parts += ['', markdown_table([*header, 'Median delay', '95% within'], rows).rstrip()]
    return '\n'.join(parts) + '\n'
