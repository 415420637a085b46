"""Synthetic shipments made from a survey, with the truth about each round.

The survey gives the levels, their noise and their floor. `priors.py` has everything else.
"""

from dataclasses import dataclass

import numpy as np

from movement_detector.inference.mlp import Floats
from movement_detector.training import priors
from movement_detector.training.channel import ChannelModel
from movement_detector.training.disturbances import Disturbed, disturb
from movement_detector.training.planner import RoutePlanner
from movement_detector.training.radio_map import RadioMap
from movement_detector.training.routes import Routes
from movement_detector.training.sampler import NEVER_S, BatchSampler, ramp_envelope
from movement_detector.training.timeline import Scenario, Timeline, draw_timeline


@dataclass(frozen=True)
class Sequences:
    """N synthetic shipments of T rounds."""

    timeline: Timeline
    routes: Routes
    disturbed: Disturbed
    rssi: Floats  # [N, T, A]
    drift_db: Floats  # [N, segments, A] by which the levels differed in the skipped time
    out: Floats  # [N, T]; from 0 at the edge of the interior to 1 at the first place outside
    shield_db: Floats  # [N, T]
    fallen_db: Floats  # [N, T] below the interior, by place and shielding alone


class SequenceGenerator:
    """A source of synthetic shipments for one radio map, by domain randomisation."""

    def __init__(self, radio_map: RadioMap, rng: np.random.Generator) -> None:
        self.radio_map = radio_map
        self._planner = RoutePlanner(radio_map)
        self._channel = ChannelModel(radio_map, rng)

    def generate(self, rng: np.random.Generator, count: int) -> Sequences:
        """Return fresh shipments."""
        draw = BatchSampler(rng, count, self.radio_map.level.shape[1])
        timeline = draw_timeline(draw, self.radio_map.round_s)
        routes = self._planner.plan(draw, timeline)
        level, out, metres = routes.at(timeline.time_s)
        shield_db = _shield(draw, timeline)
        statistics = self.radio_map.statistics
        disturbed = disturb(draw, timeline, routes, out, statistics)
        level = level - shield_db[..., None]
        fallen_db = (statistics.centre - level) @ (statistics.weight / statistics.weight.sum())
        rssi, drift_db = self._channel.receive(draw, timeline, level, metres, disturbed)
        return Sequences(timeline, routes, disturbed, rssi, drift_db, out, shield_db, fallen_db)


def _shield(draw: BatchSampler, timeline: Timeline) -> Floats:
    wrapped_s = timeline.event_s
    lasts_s = np.where(draw.happens(priors.UNWRAPPED), draw(priors.UNWRAPPED_AFTER), NEVER_S)
    shield_db = ramp_envelope(
        timeline.time_s, wrapped_s, wrapped_s + lasts_s, draw(priors.WRAPPING)
    )
    shield_db *= (timeline.any_of(Scenario.SHIELDED) * draw(priors.SHIELD))[:, None]
    return shield_db
