"""Set the thresholds, and foresee the figures, on fresh rehearsed shipments."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from movement_detector.classifier import Classifier
from movement_detector.forecast import WATCHED_S, Forecast
from movement_detector.network import Floats, Network
from movement_detector.training.dice import Doubles
from movement_detector.training.rehearsal import SCENES, Rehearsal
from movement_detector.training.routes import EDGE, RESTART, SILL, STOWED, Stories, Story
from movement_detector.training.stage import Played, Stage
from movement_detector.watcher import Accumulator, Thresholds, second_opinion

CALIBRATION_BATCHES, FORECAST_BATCHES = 180, 50

# Shares of harsh honest shipments that may raise an alarm. A move looks most like a theft.
_FALSE_WHILE_MOVED, _FALSE_AT_ALL = 0.004, 0.01
# Log odds. A real shipment is longer and offers chance more tries, and a sparse survey hides some.
_MARGIN, _MARGIN_IF_SPARSE = 0.58, 0.4
# That estimate rests on a few dozen peaks, and the network's odds mean much the same in any
# vehicle. So it is pulled half-way to the usual level, though no further than its own error.
_USUAL_ALARM, _MOST_PULL = 4.05, 0.3
_ALARM_RANGE = (2, 8)  # log odds
_IN_TIME_S, _IN_TIME_SHARE = 5, 0.8  # so many removals must raise one, whatever it costs
_SETTLING = 40  # rounds for which a package that was just loaded is not yet guarded
_WALK_M_S = (0.6, 1.5)
_DISTURBANCES_PER_1000_H = 10_000


class Trial(NamedTuple):
    """What the networks made of N shipments."""

    story: Stories  # [N]
    watched: Floats  # [N, T] log odds that the package is gone
    classified: Floats  # [N, T] likewise, by the region classifier
    carried: Floats  # [N, T]
    since_sill_s: Doubles  # [N, T]
    typical: NDArray[np.bool_]  # [N] at a walk, at the survey's rate of rounds, and for good
    blinded: NDArray[np.bool_]  # [N]

    @classmethod
    def run(
        cls,
        stage: Stage,
        rehearsal: Rehearsal,
        batches: int,
        network: Network,
        classifier: Classifier,
    ) -> 'Trial':
        """Try the networks on fresh shipments."""

        def digest(played: Played, _: np.random.Generator) -> Trial:
            shipments, plot, routes = (
                played.shipments,
                played.shipments.plot,
                played.shipments.routes,
            )
            odds = Accumulator(network).step(np.arange(len(plot.story)), played.inputs)
            armed = plot.time_s > routes.time_s[:, [STOWED]] + _SETTLING * plot.pace_s[:, None]
            return cls(
                plot.story,
                np.where(armed & ~np.isnan(shipments.rssi).all(axis=-1), odds.alarming, -np.inf),
                second_opinion(classifier.probabilities(played.filtered)[..., 0]),
                odds.carried,
                plot.time_s - routes.time_s[:, [EDGE, SILL]].mean(axis=1, keepdims=True),
                (routes.speed == routes.speed.clip(*_WALK_M_S))
                & (plot.pace_s == rehearsal.places.round_s)
                & (routes.time_s[:, RESTART] > plot.time_s[:, -1]),
                shipments.blinded,
            )

        return cls(*map(np.concatenate, zip(*stage.run(rehearsal, batches, digest), strict=True)))


def calibrate(trial: Trial, sparsity: float) -> Thresholds:
    """Set each threshold where even harsh honest shipments seldom pass it.

    Where inside and outside read alike, an alarm that never sounds would be the worse choice. So
    the threshold comes down until most removals pass it, and the classifier is asked as well.
    """
    trust = float(_in_time(trial, trial.watched) < _ALARM_RANGE[0])
    gone = trial.watched + trust * trial.classified
    peak, calm = gone.max(axis=1), trial.story == Story.CALM
    quiet = _MARGIN + max(
        _rarely_above(gone[trial.story == Story.MOVED, SCENES[2]].max(axis=1), _FALSE_WHILE_MOVED),
        _rarely_above(peak[trial.story <= Story.MOVED], _FALSE_AT_ALL),
    )
    quiet += np.clip((_USUAL_ALARM - quiet) / 2, -_MOST_PULL, _MOST_PULL)
    quiet += _MARGIN_IF_SPARSE * sparsity
    alarm = np.clip(min(quiet, _in_time(trial, gone)), *_ALARM_RANGE)
    doubt = np.clip(_rarely_above(peak[calm], 0.01), 0.5, alarm - 1)
    handled = np.clip(_rarely_above(trial.carried[calm].max(axis=1), 0.005) + 2.5, 2.5, 8)
    return Thresholds(*(round(float(level), 2) for level in (alarm, doubt, handled, trust)))


def _in_time(trial: Trial, gone: Floats) -> float:
    """Return the odds that most packages which are carried off soon reach."""
    soon = np.where(trial.since_sill_s < _IN_TIME_S, gone, -np.inf).max(axis=1)
    reached = soon[trial.typical & (trial.story == Story.CARRIED_OFF)]
    return float(np.quantile(reached.clip(min=-100), 1 - _IN_TIME_SHARE))


def _rarely_above(peaks: Floats, share: float) -> float:
    """Return a level that this share exceeds, averaged over nearby shares to steady it."""
    return float(np.quantile(peaks.clip(min=-100), 1 - share * np.linspace(0.4, 1.6, 7)).mean())


def foresee(trial: Trial, thresholds: Thresholds) -> Forecast:
    """Return the figures of ordinary shipments, with room for what a survey cannot show."""
    alarmed = trial.watched + thresholds.trust * trial.classified > thresholds.alarm
    honest = alarmed[trial.story <= Story.MOVED, SCENES[1].start :].max(axis=1)  # once armed
    delay_s = np.where(alarmed, trial.since_sill_s, np.inf).min(axis=1).clip(0, WATCHED_S)
    walked = delay_s[trial.typical & (trial.story == Story.CARRIED_OFF)]
    median_s, p95_s = (1.3 * np.quantile(walked, [0.5, 0.95]) + [0.4, 0.7]).clip(max=WATCHED_S)
    set_down = trial.typical & (trial.story == Story.SET_DOWN)
    caught, blinded = (
        (delay_s[kind] < WATCHED_S).sum() / (kind.sum() + 2)
        for kind in (set_down & ~trial.blinded, set_down & trial.blinded)
    )
    false_share = (np.count_nonzero(honest) + 1) / len(honest)
    return Forecast(
        false_alarms_per_1000_h=round(false_share * _DISTURBANCES_PER_1000_H),
        walk_out_median_s=round(float(median_s), 1),
        walk_out_p95_s=round(float(p95_s), 1),
        set_down_caught=int(100 * caught) / 100,
        blinded_caught=int(100 * blinded) / 100,
    )
