"""Set the thresholds, and estimate the performance, on fresh synthetic sequences."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from movement_detector.inference.classifier import RegionClassifier
from movement_detector.inference.forecast import WATCHED_S, Forecast
from movement_detector.inference.mlp import Floats, Mlp
from movement_detector.inference.temporal import OddsSmoother, Thresholds, classifier_log_odds
from movement_detector.training.batches import BatchRunner, FeatureBatch
from movement_detector.training.generator import SEGMENTS, SequenceGenerator
from movement_detector.training.routes import EDGE, RESTART, SILL, STOWED, Scenario, Scenarios
from movement_detector.training.sampler import Doubles

CALIBRATION_BATCHES, FORECAST_BATCHES = 180, 50

# Shares of hard honest shipments that may raise an alarm. A move looks most like a theft.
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


class Validation(NamedTuple):
    """What the networks made of N sequences."""

    scenario: Scenarios  # [N]
    watched: Floats  # [N, T] log odds that the package is gone
    classified: Floats  # [N, T] likewise, by the region classifier
    carried: Floats  # [N, T]
    since_sill_s: Doubles  # [N, T]
    typical: NDArray[np.bool_]  # [N] at a walk, at the survey's rate of rounds, and for good
    blinded: NDArray[np.bool_]  # [N]

    @classmethod
    def run(
        cls,
        runner: BatchRunner,
        generator: SequenceGenerator,
        batches: int,
        network: Mlp,
        classifier: RegionClassifier,
    ) -> 'Validation':
        """Try the networks on fresh sequences."""

        def summarise(batch: FeatureBatch, _: np.random.Generator) -> Validation:
            sequences, timeline, routes = (
                batch.sequences,
                batch.sequences.timeline,
                batch.sequences.routes,
            )
            odds = OddsSmoother().step(np.arange(len(timeline.scenario)), network(batch.inputs))
            armed = (
                timeline.time_s > routes.time_s[:, [STOWED]] + _SETTLING * timeline.pace_s[:, None]
            )
            return cls(
                timeline.scenario,
                np.where(armed & ~np.isnan(sequences.rssi).all(axis=-1), odds.alarming, -np.inf),
                classifier_log_odds(classifier.probabilities(batch.filtered)[..., 0]),
                odds.carried,
                timeline.time_s - routes.time_s[:, [EDGE, SILL]].mean(axis=1, keepdims=True),
                (routes.speed == routes.speed.clip(*_WALK_M_S))
                & (timeline.pace_s == generator.radio_map.round_s)
                & (routes.time_s[:, RESTART] > timeline.time_s[:, -1]),
                sequences.blinded,
            )

        return cls(
            *map(np.concatenate, zip(*runner.run(generator, batches, summarise), strict=True))
        )


def calibrate(validation: Validation, sparsity: float) -> Thresholds:
    """Set each threshold where even hard honest shipments seldom pass it.

    Where inside and outside read alike, an alarm that never sounds would be the worse choice. So
    the threshold comes down until most removals pass it, and the classifier is asked as well.
    """
    trust = float(_in_time(validation, validation.watched) < _ALARM_RANGE[0])
    gone = validation.watched + trust * validation.classified
    peak, calm = gone.max(axis=1), validation.scenario == Scenario.CALM
    quiet = _MARGIN + max(
        _rarely_above(
            gone[validation.scenario == Scenario.MOVED, SEGMENTS[2]].max(axis=1), _FALSE_WHILE_MOVED
        ),
        _rarely_above(peak[validation.scenario <= Scenario.MOVED], _FALSE_AT_ALL),
    )
    quiet += np.clip((_USUAL_ALARM - quiet) / 2, -_MOST_PULL, _MOST_PULL)
    quiet += _MARGIN_IF_SPARSE * sparsity
    alarm = np.clip(min(quiet, _in_time(validation, gone)), *_ALARM_RANGE)
    doubt = np.clip(_rarely_above(peak[calm], 0.01), 0.5, alarm - 1)
    handled = np.clip(_rarely_above(validation.carried[calm].max(axis=1), 0.005) + 2.5, 2.5, 8)
    return Thresholds(*(round(float(level), 2) for level in (alarm, doubt, handled, trust)))


def _in_time(validation: Validation, gone: Floats) -> float:
    """Return the odds that most packages which are carried off soon reach."""
    soon = np.where(validation.since_sill_s < _IN_TIME_S, gone, -np.inf).max(axis=1)
    reached = soon[validation.typical & (validation.scenario == Scenario.CARRIED_OFF)]
    return float(np.quantile(reached.clip(min=-100), 1 - _IN_TIME_SHARE))


def _rarely_above(peaks: Floats, share: float) -> float:
    """Return a level that this share exceeds, averaged over nearby shares to steady it."""
    return float(np.quantile(peaks.clip(min=-100), 1 - share * np.linspace(0.4, 1.6, 7)).mean())


def estimate_performance(validation: Validation, thresholds: Thresholds) -> Forecast:
    """Return the figures of ordinary sequences, with room for what a survey cannot show."""
    alarmed = validation.watched + thresholds.trust * validation.classified > thresholds.alarm
    honest = alarmed[validation.scenario <= Scenario.MOVED, SEGMENTS[1].start :].max(
        axis=1
    )  # once armed
    delay_s = np.where(alarmed, validation.since_sill_s, np.inf).min(axis=1).clip(0, WATCHED_S)
    walked = delay_s[validation.typical & (validation.scenario == Scenario.CARRIED_OFF)]
    median_s, p95_s = (1.3 * np.quantile(walked, [0.5, 0.95]) + [0.4, 0.7]).clip(max=WATCHED_S)
    set_down = validation.typical & (validation.scenario == Scenario.SET_DOWN)
    caught, blinded = (
        (delay_s[kind] < WATCHED_S).sum() / (kind.sum() + 2)
        for kind in (set_down & ~validation.blinded, set_down & validation.blinded)
    )
    false_share = (np.count_nonzero(honest) + 1) / len(honest)
    return Forecast(
        false_alarms_per_1000_h=round(false_share * _DISTURBANCES_PER_1000_H),
        walk_out_median_s=round(float(median_s), 1),
        walk_out_p95_s=round(float(p95_s), 1),
        set_down_caught=int(100 * caught) / 100,
        blinded_caught=int(100 * blinded) / 100,
    )
