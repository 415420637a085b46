"""The scenario and the timing of each synthetic shipment."""

from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from movement_detector.inference.mlp import Floats
from movement_detector.inference.recursive import Flags
from movement_detector.training import priors
from movement_detector.training.sampler import NEVER_S, BatchSampler, Chance, Doubles, ramp_envelope

# A shipment has four segments, and minutes may be skipped after each. The event is in the third.
SEGMENTS = tuple(slice(*ends) for ends in pairwise((0, 32, 96, 256, 296)))
ROUNDS = SEGMENTS[-1].stop
EVENT_ROUND = SEGMENTS[2].start
_LATEST_EVENT, _LATEST_LOADING = 70, 20  # rounds into their segments


class Scenario(IntEnum):
    """What happens to a package. The first four must raise no alarm."""

    CALM = 0  # parked, or on the road
    BUSY = 1  # the doors are open, and people move around it
    CHANGED = 2  # it stays where it is, and its signals step
    MOVED = 3
    CARRIED_OFF = 4
    SET_DOWN = 5  # taken out, and left near by
    SHIELDED = 6
    ON_THE_DOCK = 7  # outside from the start


class Handicap(IntEnum):
    """What makes a removal hard to see. The last two mask the signals at the sill."""

    NONE = 0
    CREEPING = 1
    KEY_DEAD = 2  # the anchor that shows a removal best is disabled
    KEY_WEAK = 3


@dataclass(frozen=True)
class Timeline:
    """What happens in N shipments, and when."""

    scenario: NDArray[np.intp]  # [N]
    handicaps: Flags  # [Handicap, N]
    pace_s: Doubles  # [N] between rounds
    skipped: Floats  # [N, segments] rounds that are skipped after each segment
    repeated: Flags  # [N] whether the rounds skipped before the event were as busy as the others
    time_s: Doubles  # [N, T], which leaves those out: a package that moved in them would leap
    event_s: Doubles  # [N]
    loaded_s: Doubles  # [N] when it was carried in; for most, long before the start
    interference: Floats  # [N, T] share of beacons that it destroys

    def any_of(self, *scenarios: Scenario) -> Flags:
        """Say which shipments have one of these scenarios."""
        return np.isin(self.scenario, scenarios)

    @property
    def honest(self) -> Flags:
        """Which shipments must raise no alarm."""
        return self.scenario <= Scenario.MOVED

    def disturbed(
        self, draw: BatchSampler, chance: Chance, first: Handicap = Handicap.CREEPING
    ) -> Flags:
        """Draw which shipments have a disturbance.

        A removal with the handicap `first`, or a later one, seldom has a disturbance too. So the
        network needs more evidence for such a faint removal where the links are not calm.
        """
        spared = self.handicaps[first:].any(axis=0) & ~self.honest
        return draw.happens(chance) & (draw.happens(priors.ALSO_DISTURBED) | ~spared)


def draw_timeline(draw: BatchSampler, round_s: float) -> Timeline:
    """Return the timeline of a batch, mostly with rounds `round_s` apart."""
    rows = np.arange(draw.count)
    scenario = draw.choice({one.name: priors.SCENARIOS[one.name] for one in Scenario})
    pace_s = np.where(draw.happens(priors.OTHER_PACE), draw(priors.PACE), round_s)
    begins = draw.between(0, ROUNDS)
    rounds = np.arange(ROUNDS, dtype=float)
    interference = ramp_envelope(rounds, begins, begins + draw(priors.INTERFERENCE_TIME), 1)
    interference *= (draw.happens(priors.INTERFERENCE) * draw(priors.INTERFERENCE_LOSS))[:, None]
    steps_s = pace_s[:, None] * (1 + (draw.rng.random(interference.shape) < interference / 2))
    event = EVENT_ROUND + draw.integers(5, _LATEST_EVENT)
    jammed = (scenario == Scenario.SET_DOWN) & draw.happens(priors.JAMMED)
    outage = np.where(
        jammed, event + draw(priors.JAMMED_AFTER).astype(int), draw.integers(0, ROUNDS)
    )
    steps_s[rows, outage] += (jammed | draw.happens(priors.RECONNECT)) * draw(priors.RECONNECT_TIME)
    time_s = steps_s.cumsum(axis=1)

    skipped = np.zeros((draw.count, len(SEGMENTS)), np.float32)
    for segment, prior in enumerate(priors.SKIPPED):
        skipped[:, segment] = draw.happens(priors.SKIP) * draw(prior)
    fresh = draw.happens(priors.JUST_LOADED)
    handicaps = _handicaps(draw, scenario)
    fresh &= ~np.isin(scenario, (Scenario.CALM, Scenario.ON_THE_DOCK))
    fresh &= ~handicaps[Handicap.CREEPING] | draw.happens(priors.ALSO_DISTURBED)
    loading = rows, SEGMENTS[1].start + draw.integers(0, _LATEST_LOADING)
    loaded_s = np.where(fresh, time_s[loading], -2 * NEVER_S)
    event_s = time_s[rows, event]
    repeated = draw.happens_unless(priors.REPEATED, fresh, priors.REPEATED_IF_JUST_LOADED)
    return Timeline(
        scenario, handicaps, pace_s, skipped, repeated, time_s, event_s, loaded_s, interference
    )


def _handicaps(draw: BatchSampler, scenario: NDArray[np.int64]) -> Flags:
    main = draw.choice({one.name: priors.HANDICAPS[one.name] for one in Handicap})
    main[scenario != Scenario.SET_DOWN] = Handicap.NONE
    handicaps = main == np.arange(len(Handicap))[:, None]
    for masking in handicaps[Handicap.KEY_DEAD :]:
        masking |= draw.happens(priors.FURTHER_HANDICAP)
    return handicaps
