"""What `train --trips` tells its user: the old model beside the new one, and the verdict."""

import math
import textwrap
from collections.abc import Iterator, Sequence

import numpy as np

from movement_detector.training.recorded import AWAY_S
from rssi_common.scoring import TheftScore
from rssi_common.words import counted
from rssi_guard.markdown import markdown_table
from rssi_guard.trips.comparison import SIGNIFICANCE, SignTest, TripScore
from rssi_guard.trips.learning import HOLD_OUT_ONE_IN, TripCounts, TripOutcome

_MAX_SLOWER_S = 0.5  # on average
_MAX_SET_DOWN_LOST = 0.04  # two forecasts of one model differ by about 0.01
_MAX_NAMED, _QUICK_S = 5, 3.0


def summary(outcome: TripOutcome, old_name: str) -> str:
    """Return the comparison in plain words."""
    parts = [f'Learned from {_counts(outcome.learned)}.']
    if not outcome.held_out.trips:
        parts.append(
            'The new model is not shown to be better: with only one trip, none could be held out. '
            f'Record more trips, for at least {outcome.learned.inside_h:.1f} more hours.'
        )
        return '\n'.join(textwrap.fill(part, 100) for part in parts)
    parts += [f'Held out {_counts(outcome.held_out)}.', f'The old model is {old_name}.']
    rows = zip(_figures(outcome.old), _figures(outcome.new), strict=True)
    table = markdown_table(
        ['On the held-out trips', 'Old', 'New'],
        [(name, old, new) for (name, old), (_, new) in rows],
    )
    verdict = (textwrap.fill(part, 100) for part in (_changes(outcome), _verdict(outcome)))
    return '\n'.join([*parts, '', table, *verdict])


def _counts(counts: TripCounts) -> str:
    hours = f'{counts.inside_h:,.{1 if counts.inside_h >= 1 else 2}f} hours inside'
    return f'{counted(len(counts.trips), "trip")}: {hours}, and {counted(counts.exits, "exit")}'


def _figures(score: TripScore) -> Iterator[tuple[str, object]]:
    yield 'False alarms', score.false_alarms.total()
    for name, delays_s in (
        ('Delay of {} recorded exits', score.exit_delays_s),
        ("Delay of {} deliveries, after the old model's alarm", score.delivery_delays_s),
    ):
        if delays_s:
            yield f'{name.format(len(delays_s))}, median / 95%', _delays(delays_s)
    if score.exit_delays_s or score.delivery_delays_s:
        yield 'Exits and deliveries with no alarm', score.missed
    if spliced_s := score.spliced_delays_s:
        median_s, quick = np.median(spliced_s), np.mean(np.less_equal(spliced_s, _QUICK_S))
        median = f'{median_s:.1f} s' if median_s < AWAY_S else f'over {AWAY_S:g} s'
        name = f'Delay of {len(spliced_s)} simulated exits, median / share within {_QUICK_S:g} s'
        yield name, f'{median} / {quick:.0%}'


def _delays(delays_s: list[float]) -> str:
    found = (TheftScore(delays_s).delay(share) for share in (0.5, 0.95))
    return ' / '.join('no alarm' if math.isinf(delay) else f'{delay:.1f} s' for delay in found)


def _changes(outcome: TripOutcome) -> str:
    old, new = outcome.old.false_alarms, outcome.new.false_alarms
    fewer, more = _named(sorted(old - new)), _named(sorted(new - old))
    return f'What changed: fewer false alarms on {fewer}, and more on {more}.'


def _named(trips: Sequence[str]) -> str:
    names = [*map(repr, trips[:_MAX_NAMED]), *['...'] * (len(trips) > _MAX_NAMED)]
    return f'{counted(len(trips), "trip")} ({", ".join(names)})' if trips else 'no trip'


def _verdict(outcome: TripOutcome) -> str:
    old, new = outcome.old, outcome.new
    test = SignTest.of(old, new)
    if SignTest.of(new, old).p_value <= SIGNIFICANCE:
        return 'The new model is worse: it raises more false alarms. Keep the old one.'
    if new.missed > old.missed:
        return 'The new model is not shown to be better: it misses more exits. Keep the old one.'
    if (slower_s := _slower_s(old, new)) > _MAX_SLOWER_S:
        return (
            f'The new model is not shown to be better: its alarm comes {slower_s:.1f} s later on '
            'average. Keep the old one, unless fewer false alarms are worth that delay.'
        )
    if outcome.set_down_lost > _MAX_SET_DOWN_LOST:
        return (
            'The new model is not shown to be better: the trips look like removals. It misses '
            f'{100 * outcome.set_down_lost:.0f} more in 100 simulated packages that are left just '
            'outside. Keep the old one, and add an anchor under the sill.'
        )
    chance = f'sign test on trips, p = {test.p_value:.2g}'
    if test.p_value <= SIGNIFICANCE:
        return f'The new model is better: it raises fewer false alarms ({chance}).'
    hours = max(1, math.ceil(HOLD_OUT_ONE_IN * test.more_hours(outcome.held_out.inside_h)))
    why = 'the difference may be chance' if old.false_alarms else 'the old one had no false alarm'
    return (
        f'The new model is not shown to be better: {why} ({chance}). That needs at least '
        f'{hours:,} more hours of trips. Keep the old one until then.'
    )


def _slower_s(old: TripScore, new: TripScore) -> float:
    """Return the mean delay that the new model adds, for the kind of exit where that is most."""
    added = [0.0]
    for before, after in (
        (old.exit_delays_s, new.exit_delays_s),
        (old.delivery_delays_s, new.delivery_delays_s),
        (old.spliced_delays_s, new.spliced_delays_s),
    ):
        if caught := [b - a for a, b in zip(before, after, strict=True) if math.isfinite(a + b)]:
            added.append(float(np.mean(caught)))
    return max(added)
