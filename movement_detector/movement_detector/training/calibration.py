"""Set the thresholds, and foresee the figures, on fresh rehearsed shipments."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from movement_detector.forecast import WATCHED_S, Forecast
from movement_detector.network import Floats, Network
from movement_detector.training.dice import Doubles
from movement_detector.training.rehearsal import Rehearsal, Shipments
from movement_detector.training.routes import DOOR, EDGE, RESTART, Stories, Story
from movement_detector.training.stage import Stage
from movement_detector.watcher import Accumulator, Thresholds

CALIBRATION_BATCHES, FORECAST_BATCHES = 80, 40

_DISTURBANCES_PER_1000_H = 10_000
_WALK_M_S = (0.6, 1.5)


class _Trial(NamedTuple):
    """What the network made of N shipments."""

    story: Stories  # [N]
    gone: Floats  # [N, T] log odds
    carried: Floats  # [N, T]
    since_sill_s: Doubles  # [N, T]
    typical: NDArray[np.bool_]  # [N] at a walk, at the survey's rate of rounds, and for good
    blinded: NDArray[np.bool_]  # [N]


def _try(stage: Stage, rehearsal: Rehearsal, network: Network, batches: int) -> _Trial:
    def digest(shipments: Shipments, inputs: Floats, _: np.random.Generator) -> _Trial:
        plot, routes = shipments.plot, shipments.routes
        odds = Accumulator(network).step(np.arange(len(plot.story)), inputs)
        return _Trial(
            plot.story,
            np.where(np.isnan(shipments.rssi).all(axis=-1), -np.inf, odds.gone),
            odds.carried,
            plot.clock_s - routes.time_s[:, [EDGE, DOOR]].mean(axis=1, keepdims=True),
            (routes.speed == routes.speed.clip(*_WALK_M_S))
            & (plot.pace_s == rehearsal.places.round_s)
            & (routes.time_s[:, RESTART] > plot.clock_s[:, -1]),
            shipments.blinded,
        )

    return _Trial(*map(np.concatenate, zip(*stage.run(rehearsal, batches, digest), strict=True)))


def _rarely_above(peaks: Floats, share: float) -> float:
    """Return a level that this share exceeds, averaged over nearby shares to steady it."""
    return float(np.quantile(peaks, 1 - share * np.linspace(0.4, 1.6, 7)).mean())


def calibrate(stage: Stage, rehearsal: Rehearsal, network: Network) -> Thresholds:
    """Set each threshold where even harsh honest shipments seldom pass it."""
    trial = _try(stage, rehearsal, network, CALIBRATION_BATCHES)
    peak, calm = trial.gone.max(axis=1), trial.story == Story.CALM
    alarm = np.clip(_rarely_above(peak[trial.story <= Story.MOVED], 0.003), 5, 10)
    doubt = np.clip(_rarely_above(peak[calm], 0.01), 1, alarm - 1)
    handled = np.clip(_rarely_above(trial.carried[calm].max(axis=1), 0.005) + 1.5, 1.5, 10)
    return Thresholds(*(round(float(level), 2) for level in (alarm, doubt, handled)))


def foresee(stage: Stage, rehearsal: Rehearsal, network: Network, alarm: float) -> Forecast:
    """Return figures with room for what a survey cannot show."""
    trial = _try(stage, rehearsal, network, FORECAST_BATCHES)
    alarmed = trial.gone > alarm
    honest = alarmed.any(axis=1)[trial.story <= Story.MOVED]
    delay_s = np.where(alarmed, trial.since_sill_s, np.inf).min(axis=1).clip(0, WATCHED_S)
    walked = delay_s[trial.typical & (trial.story == Story.CARRIED_OFF)]
    median_s, p95_s = np.quantile(walked, [0.5, 0.95]) * 1.3 + [0.4, 0.7]
    caught = delay_s < WATCHED_S
    set_down = trial.typical & (trial.story == Story.SET_DOWN)
    return Forecast(
        false_alarms_per_1000_h=round(
            float(honest.sum() + 1) / len(honest) * _DISTURBANCES_PER_1000_H
        ),
        walk_out_median_s=round(min(float(median_s), WATCHED_S), 1),
        walk_out_p95_s=round(min(float(p95_s), WATCHED_S), 1),
        set_down_caught=_at_least(caught[set_down & ~trial.blinded]),
        blinded_caught=_at_least(caught[set_down & trial.blinded]),
    )


def _at_least(caught: NDArray[np.bool_]) -> float:
    return int(100 * caught.sum() / (len(caught) + 2)) / 100
