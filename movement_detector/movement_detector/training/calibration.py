"""Set the thresholds, and estimate the performance, on fresh synthetic shipments."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from movement_detector.inference.classifier import RegionClassifier
from movement_detector.inference.forecast import WATCHED_S, Forecast
from movement_detector.inference.mlp import Floats, Mlp
from movement_detector.inference.recursive import Flags
from movement_detector.inference.temporal import (
    OddsSmoother,
    Smoothing,
    Thresholds,
    classifier_log_odds,
)
from movement_detector.training.batches import BatchRunner, FeatureBatch
from movement_detector.training.generator import SequenceGenerator
from movement_detector.training.routes import EDGE, RESTART, SILL
from movement_detector.training.sampler import Doubles
from movement_detector.training.timeline import SEGMENTS, Handicap, Scenario

# The alarm threshold is the score that this share of honest shipments exceeds, and a margin in log
# odds. A rarer share would rest on too few. It is no lower than the usual log odds, whatever these
# shipments would allow. All were tuned on simulated vehicles A and B.
_FALSE_SHARE, _MARGIN, _MARGIN_IF_SPARSE, _USUAL = 0.01, 0.8, 0.3, 5.15
_ALARM_RANGE = (2, 7)  # log odds
# Seconds, and a share of the packages that are carried off.
_IN_TIME = 5, 0.8  # so many must raise an alarm, whatever it costs
_QUICK_ENOUGH = 2.3, 0.95  # a layout that is quicker than this gets fewer false alarms instead
_MOST_IF_QUICK = 5.8  # log odds; with more, it would miss packages past muddy sill anchors
_WARNED_SHARE = 0.01  # of calm shipments, which may pass the threshold of each warning
_DOUBT_LEAST, _HANDLED_MARGIN, _HANDLED_RANGE = 0.5, 2.0, (2.5, 8)  # log odds
_SETTLING = 40  # rounds for which a package that was just loaded is not yet guarded
_WALK_M_S = (0.6, 1.5)
_DISTURBANCES_PER_1000_H = 10_000


class Validation(NamedTuple):
    """What the networks made of N shipments."""

    scenario: NDArray[np.intp]  # [N]
    scores: Floats  # [N, 2, T] of the alarm rule, without and with trust in the region classifier
    carried: Floats  # [N, T] log odds
    since_sill_s: Doubles  # [N, T]
    typical: Flags  # [N] at a walk, at the survey's rate of rounds, and for good
    key_dead: Flags  # [N]
    key_weak: Flags  # [N]


def validate(
    runner: BatchRunner,
    generator: SequenceGenerator,
    batches: int,
    network: Mlp,
    smoothing: Smoothing,
    classifier: RegionClassifier,
) -> Validation:
    """Run the networks and the alarm rule over fresh shipments."""

    def summarise(batch: FeatureBatch, _: np.random.Generator) -> Validation:
        sequences = batch.sequences
        timeline, routes, time_s = sequences.timeline, sequences.routes, sequences.timeline.time_s
        logits = np.concatenate([network(inputs) for inputs in batch.inputs], axis=-1)
        pace_s = np.broadcast_to(timeline.pace_s[:, None].astype(np.float32), time_s.shape)
        classified = classifier_log_odds(classifier.probabilities(batch.filtered)[..., 0])
        alone, trusting = (
            OddsSmoother(smoothing).step(np.arange(len(time_s)), logits, pace_s, added)
            for added in (np.zeros_like(classified), classified)
        )
        guarded = routes.since_stowed_s(time_s) > _SETTLING * pace_s
        guarded &= ~np.isnan(sequences.rssi).all(axis=-1)
        guarded[:, SEGMENTS[0]] = False
        return Validation(
            timeline.scenario,
            np.where(guarded[:, None], np.stack([alone.score, trusting.score], axis=1), -100),
            alone.carried,
            time_s - routes.time_s[:, [EDGE, SILL]].mean(axis=1, keepdims=True),
            (routes.speed == routes.speed.clip(*_WALK_M_S))
            & (timeline.pace_s == generator.radio_map.round_s)
            & (routes.time_s[:, RESTART] > time_s[:, -1]),
            timeline.handicaps[Handicap.KEY_DEAD],
            timeline.handicaps[Handicap.KEY_WEAK],
        )

    parts = runner.run(generator, batches, summarise)
    return Validation(*map(np.concatenate, zip(*parts, strict=True)))


def calibrate(validation: Validation, sparsity: float) -> Thresholds:
    """Set each threshold where honest shipments seldom pass it.

    Where inside and outside read alike, an alarm that never sounds would be the worse choice. So
    the threshold comes down until most removals pass it, and the classifier is asked as well.
    """
    trust = int(_reached(validation, validation.scores[:, 0], *_IN_TIME) < _ALARM_RANGE[0])
    scores, calm = validation.scores[:, trust], validation.scenario == Scenario.CALM
    peaks = scores.max(axis=1)
    quiet = _rarely_above(peaks[validation.scenario <= Scenario.MOVED], _FALSE_SHARE)
    quiet = max(quiet + _MARGIN, _USUAL) + _MARGIN_IF_SPARSE * sparsity
    quiet = max(quiet, min(_reached(validation, scores, *_QUICK_ENOUGH), _MOST_IF_QUICK))
    alarm = np.clip(min(quiet, _reached(validation, scores, *_IN_TIME)), *_ALARM_RANGE)
    doubt = np.clip(_rarely_above(peaks[calm], _WARNED_SHARE), _DOUBT_LEAST, alarm - 1)
    handled = _rarely_above(validation.carried[calm].max(axis=1), _WARNED_SHARE) + _HANDLED_MARGIN
    levels = alarm, doubt, np.clip(handled, *_HANDLED_RANGE), trust
    return Thresholds(*(round(float(level), 2) for level in levels))


def _reached(validation: Validation, scores: Floats, seconds: float, share: float) -> float:
    """Return the score that this share of the packages carried off reach within these seconds."""
    soon = np.where(validation.since_sill_s < seconds, scores, -100).max(axis=1)
    reached = soon[validation.typical & (validation.scenario == Scenario.CARRIED_OFF)]
    return float(np.quantile(reached, 1 - share))


def _rarely_above(peaks: Floats, share: float) -> float:
    """Return a level that this share exceeds, averaged over nearby shares to steady it."""
    return float(np.quantile(peaks, 1 - share * np.linspace(0.4, 1.6, 7)).mean())


def estimate_performance(validation: Validation, thresholds: Thresholds) -> Forecast:
    """Return the figures of the synthetic shipments at these thresholds."""
    alarmed = validation.scores[:, round(thresholds.trust)] > thresholds.alarm
    false = alarmed[validation.scenario <= Scenario.MOVED].any(axis=1)
    delay_s = np.where(alarmed, validation.since_sill_s, np.inf).min(axis=1).clip(0, WATCHED_S)
    plain = validation.typical & ~validation.key_weak
    walked = delay_s[plain & ~validation.key_dead & (validation.scenario == Scenario.CARRIED_OFF)]
    median_s, p95_s = np.quantile(walked, [0.5, 0.95])
    set_down = plain & (validation.scenario == Scenario.SET_DOWN)
    caught, blinded = (
        (delay_s[kind] < WATCHED_S).sum() / (kind.sum() + 1)
        for kind in (set_down & ~validation.key_dead, set_down & validation.key_dead)
    )
    false_share = (np.count_nonzero(false) + 1) / false.size
    return Forecast(
        false_alarms_per_1000_h=round(false_share * _DISTURBANCES_PER_1000_H),
        walk_out_median_s=round(float(median_s), 1),
        walk_out_p95_s=round(float(p95_s), 1),
        set_down_caught=int(100 * caught) / 100,
        blinded_caught=int(100 * blinded) / 100,
    )
