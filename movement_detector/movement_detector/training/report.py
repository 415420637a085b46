"""What `train` tells its user about a model."""

import textwrap

import numpy as np

from movement_detector.inference.features import AnchorStatistics
from movement_detector.inference.forecast import WATCHED_S, Forecast
from movement_detector.training.survey import FEW_POINTS, Survey

PAPER_REPORT = (
    "The paper's method classifies single points. As an alarm it is slow, and it raises false "
    'alarms whenever cargo is handled or an anchor fails. To guard, use the default method.'
)


def describe(survey: Survey, statistics: AnchorStatistics, forecast: Forecast) -> str:
    """Return the verdict, the expected figures and what to change, in plain words."""
    inside = int(np.count_nonzero(survey.region == 0))
    outside = len(survey.region) - inside
    small = min(inside, outside) < FEW_POINTS
    if not forecast.guards_well:
        verdict = 'This vehicle cannot be guarded well with these anchors and this survey.'
    elif small:
        verdict = 'This survey is too small to show whether the vehicle can be guarded well.'
    else:
        verdict = 'This vehicle can be guarded well.'
    figures = [
        _walk_out(forecast),
        f'A package left just outside raises an alarm {forecast.set_down_caught:.0%} of the time, '
        f'or {forecast.blinded_caught:.0%} if the most useful anchor is disabled first.',
        f'False alarms: up to about {forecast.false_alarms_per_1000_h:,.0f} in 1,000 hours, if the '
        'package is handled, covered or worked around ten times an hour.',
    ]
    parts = [
        f'{verdict} The survey has {inside:,} points inside and {outside:,} outside.',
        'What to expect, from difficult shipments that were simulated from the survey:',
        *(f'- {figure}' for figure in figures),
    ]
    if advice := _advice(survey, statistics, forecast, small):
        parts += [
            'To improve it:' if forecast.guards_well else 'What to change:',
            *(f'- {change}' for change in advice),
        ]
    return '\n'.join(textwrap.fill(part, 100, subsequent_indent='  ') for part in parts)


def _walk_out(forecast: Forecast) -> str:
    median_s, p95_s = forecast.walk_out_median_s, forecast.walk_out_p95_s
    if median_s >= WATCHED_S:
        return 'Most packages that are carried off raise no alarm until their signal is lost.'
    slowest = 'Some raise none until their signal is lost.'
    if p95_s < WATCHED_S:
        slowest = f'19 in 20 do within {p95_s:g} s.'
    return (
        f'Half of the packages that are carried off raise an alarm within {median_s:g} s. {slowest}'
    )


def _advice(
    survey: Survey, statistics: AnchorStatistics, forecast: Forecast, small: bool
) -> list[str]:
    advice = []
    if unheard := [
        a for a, dbm in zip(survey.anchors, survey.rssi.T, strict=True) if np.isnan(dbm).all()
    ]:
        advice.append(f'Check {", ".join(map(repr, unheard))}: not heard anywhere in the survey.')
    if small:
        advice.append(
            f'Survey at least {FEW_POINTS} points inside and as many outside, most of them within '
            '2 m of the open doors.'
        )
    at_sill = [name for name, at in zip(survey.anchors, statistics.at_sill, strict=True) if at]
    if not forecast.guards_well and not at_sill:
        advice.append(
            'No anchor is much stronger just outside the doors than inside. Mount two under the '
            'sill of each door, where steel hides them from the whole interior (a wooden floor '
            'needs a metal plate above them). If they are there, check that they work. Then survey '
            'again, with many points on both sides of the sill.'
        )
    elif not forecast.guards_well:
        advice.append(
            f'The sill is marked by {", ".join(map(repr, at_sill))}, but inside and outside still '
            'read too much alike. Radio may pass through the walls or the floor. Add an anchor '
            'under the sill, put metal above each one there, and survey again.'
        )
    elif len(at_sill) == 1:
        advice.append(
            f'Only {at_sill[0]!r} marks the sill, and dirt or a thief could disable it. A second '
            'anchor under the sill makes the alarm quicker and more certain.'
        )
    return advice
