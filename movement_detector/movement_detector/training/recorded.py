"""Recorded rounds, and simulated exits that are spliced into them. Its numbers are estimates."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from movement_detector.inference.mlp import Floats
from movement_detector.inference.recursive import Flags
from movement_detector.training.radio_map import RadioMap

AWAY_S = 4.0  # for which a spliced exit goes on after the sill
_PAST_ROUNDS = 600  # that are kept before a spliced exit, for the features
_LEVEL_ROUNDS = 25  # that give the level before the package is touched
_NOTICED_AFTER = 8  # rounds from the first touch until the network notices it
_FADING_ROUNDS = 11  # a change that is quicker than this is fading, and not a change of place
_TO_THE_SILL_S = (2.0, 6.0)
_LIFT_S, _SILL_S = 1.0, 0.4  # to pick it up, and to cross half of the sill
_NEAR_SHARE, _FAR_SHARE = 1 / 15, 1 / 3  # of the points outside, from those most like the interior
_CLEAR_DB = 10  # above the floor; a weaker anchor is heard only at the peaks of its fading


class Rounds(NamedTuple):
    """Consecutive usable rounds of one tag."""

    time_s: NDArray[np.float64]  # [T], rising
    rssi: Floats  # [T, A] dBm in the order of the survey's anchors; NaN where not heard

    def take(self, rows: slice | Flags) -> 'Rounds':
        """Return these rounds alone."""
        return Rounds(self.time_s[rows], self.rssi[rows])


class LabelledRounds(NamedTuple):
    """Rounds and their truth. One that is neither inside nor outside only feeds the features."""

    rounds: Rounds
    inside: Flags  # [T]
    outside: Flags  # [T]


def before_handling(handled: Flags, rng: np.random.Generator) -> int:
    """Choose a round just before one of the times that a package is picked up."""
    rows = np.flatnonzero(handled)
    firsts = rows[np.diff(rows, prepend=-_PAST_ROUNDS) > _LEVEL_ROUNDS]
    return max(0, int(rng.choice(firsts)) - _NOTICED_AFTER)


def splice_exit(
    rounds: Rounds, start: int, radio_map: RadioMap, rng: np.random.Generator
) -> tuple[Rounds, float]:
    """Return the rounds as if the package were carried off from this one on, and when it leaves.

    The levels go to those of surveyed points outside. The past, the fading and the noise stay real.
    """
    floor, centre = radio_map.statistics.floor, radio_map.statistics.centre
    start_s = rounds.time_s[start]
    sill_s = start_s + rng.uniform(*_TO_THE_SILL_S)
    end = int(np.searchsorted(rounds.time_s, sill_s + AWAY_S)) + 1
    before = np.nan_to_num(rounds.rssi[max(0, start - _LEVEL_ROUNDS) : start + 1], nan=floor - 3)
    here = before.mean(axis=0)
    gain_db = np.average(here - centre, weights=radio_map.statistics.weight) / 2  # half is place
    inside, outside = radio_map.level[radio_map.inside], radio_map.level[~radio_map.inside]
    near, far = (outside[int(len(outside) * s * rng.random())] for s in (_NEAR_SHARE, _FAR_SHARE))
    stops = np.array([here, here, rng.choice(inside) + gain_db, near + gain_db, far + gain_db])
    times = start_s, start_s + _LIFT_S, sill_s - _SILL_S, sill_s + _SILL_S, sill_s + AWAY_S
    level = np.stack([np.interp(rounds.time_s[start:end], times, dbm) for dbm in stops.T], axis=1)
    moved = (level + _fading(rounds.rssi[start:end], floor, rng)).round().astype(np.float32)
    moved[moved <= floor] = np.nan
    first = max(0, start - _PAST_ROUNDS)
    spliced = Rounds(rounds.time_s[first:end], np.concatenate([rounds.rssi[first:start], moved]))
    return spliced.take(np.asarray(~np.isnan(spliced.rssi).all(axis=1))), sill_s


def _fading(rssi: Floats, floor: float, rng: np.random.Generator) -> Floats:
    """Return each reading's distance from its local mean. A weak anchor gets a clear one's."""
    heard = ~np.isnan(rssi)
    total, share = (
        uniform_filter1d(values, _FADING_ROUNDS, axis=0)
        for values in (np.nan_to_num(rssi - floor), heard.astype(np.float32))
    )
    margin_db = total / share.clip(min=0.01)
    fading = rssi - floor - margin_db
    anchors = rssi.shape[1]
    clearest = np.argsort(-total.mean(axis=0))[: (anchors + 1) // 2]
    borrowed = np.nan_to_num(fading[:, rng.choice(clearest, anchors)])
    return np.where(margin_db > _CLEAR_DB, fading, borrowed)
