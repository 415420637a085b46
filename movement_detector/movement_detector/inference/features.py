"""The temporal network's inputs: a tag's present beside its own past, at several time scales.

Time constants count rounds, not seconds, so nothing is forgotten while nothing arrives. The network
is told the pace of the rounds instead. Arrays here have anchors first and time last: [A, L, T].

A model's file holds its `FeatureSpec`. Any other change here needs a new version of that file.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from movement_detector.inference.mlp import Floats
from movement_detector.inference.recursive import Flags, ema, lagged
from rssi_common.streams import StreamIndices, StreamState

QUICK, SHORT, MEDIUM, LONG, LONGEST = range(SCALES := 5)
TRANSIENTS = 11
SILL_RISE_DB = 6  # an anchor that is this much stronger just outside than inside marks the sill

_SHARES = (QUICK, MEDIUM, LONG)
_COMPARED = ((QUICK, MEDIUM), (SHORT, MEDIUM), (SHORT, LONG), (MEDIUM, LONG), (MEDIUM, LONGEST))
_SHORTEST_S = 1e-4
_TINY = np.float32(1e-10)  # stands for 0, towards which a mean would become subnormal and slow
_TRUST = np.float32(0.01)  # a mean of less weight than this gives way to the next longer one


@dataclass(frozen=True)
class FeatureSpec:
    """The constants that define a model's features. Training uses these defaults."""

    time_constants: tuple[float, ...] = (2.0, 6.0, 24.0, 100.0, 500.0)  # [SCALES] rounds
    # [TRANSIENTS], in the order of `_transients`. A smaller change is noise.
    transient_db: tuple[float, ...] = (0.4, 1.8, 1.0, 4.0, 2.8, 1.4, 2.0, 2.0, 2.0, 4.0, 4.0)
    max_jump_db: float = 8.0  # a larger change between two rounds is an outlier, and says no more
    unheard_db: float = 5.0  # how much weaker a weak anchor is taken to be when it is not heard


@dataclass(frozen=True)
class AnchorStatistics:
    """What the survey showed of each anchor, and the receiver's floor."""

    centre: Floats  # [A] mean dBm inside
    weight: Floats  # [A] 0 to 1; high for one that is strong and even throughout the interior
    rise: Floats  # [A] dB from there to the places outside that are most like the interior
    floor: float  # dBm at which about half of the beacons are lost

    @property
    def within(self) -> Floats:
        """For each anchor, from 0 to 1, whether it seems to be in the box."""
        return (2 * self.weight).clip(max=1)

    @property
    def at_sill(self) -> Flags:
        """For each anchor, whether it is hidden from the interior and in view from the doorway."""
        return self.rise > SILL_RISE_DB


class FeatureBlock(NamedTuple):
    """The network's inputs, and the parts of them that rules use too."""

    inputs: Floats  # [F, L, T]
    heard: Flags  # [A, L, T]
    levels: Floats  # [SCALES, A, L, T] dB above the centre, when heard
    share: Floats  # [A, L, T] of rounds in which the anchor has been heard, lately
    rise_db: Floats  # [L, T] of the level that the anchors have in common, just now
    change_db: Floats  # [L, T] root mean square of the anchors' changes over the last 100 rounds
    pace_s: Floats  # [L, T] between recent rounds


def nearness_to_floor(above_floor_db: Floats) -> Floats:
    """Return 1 for a signal so weak that only its peaks are heard, falling to 0 for a clear one."""
    return (2 - above_floor_db / 5).clip(0, 1)


def feature_count(anchors: int) -> int:
    """Return F."""
    per_anchor = SCALES + len(_SHARES) + 1
    return anchors * per_anchor + 2 * SCALES + TRANSIENTS * (SCALES - 1) + 2 * len(_COMPARED) + 6


class FeatureExtractor:
    """Moving averages of many streams, and the features that are made from them."""

    def __init__(self, statistics: AnchorStatistics, round_s: float, spec: FeatureSpec) -> None:
        anchors = len(statistics.centre)
        self._spec, self._round_s = spec, round_s
        self._centre = statistics.centre[:, None, None]
        self._weight = statistics.weight[:, None, None]
        self._inner = np.flatnonzero(statistics.within == statistics.within.max())
        sill = statistics.at_sill / np.float32(max(1, statistics.at_sill.sum()))
        # Over the sill, the anchors under it rise and the others fall.
        self._outward = sill - statistics.weight / statistics.weight.sum()
        self._margin_db = self._centre - np.float32(statistics.floor)
        # Until it is first heard, a weak anchor is taken to be at the floor.
        weak = nearness_to_floor(self._margin_db - spec.unheard_db) * (spec.unheard_db > 0)
        self._unheard_db = -self._margin_db * weak
        self._noise_db = np.array(spec.transient_db, np.float32)[:, None, None]
        self._sums = StreamState((SCALES, 2 * anchors + 4), 0, np.float32)
        self._transient_means = StreamState((SCALES - 1, TRANSIENTS), 0, np.float32)
        self._last_db = StreamState((anchors,), np.nan, np.float32)
        self._last_s = StreamState((), np.nan, np.float64)

    def reset(self, streams: StreamIndices) -> None:
        """Forget these streams' past."""
        for state in (self._sums, self._transient_means, self._last_db, self._last_s):
            state.reset(streams)

    def fast_forward(
        self, streams: StreamIndices, rounds: Floats, drift_db: Floats, repeated: Flags
    ) -> None:
        """Skip so many rounds [L], as if they had differed from the recent ones by dB [L, A].

        They are calm, or else `repeated` [L]: all that happened lately happens again and again.
        """
        kept = np.exp(-rounds[:, None] / np.array(self._spec.time_constants, np.float32))[..., None]
        kept[:, :LONG] = 1
        sums, means, anchors = (
            self._sums[streams],
            self._transient_means[streams],
            drift_db.shape[1],
        )
        recent = np.where(repeated[:, None], sums[:, LONG], sums[:, MEDIUM])
        transients = repeated[:, None] * means[:, LONG - SHORT] / recent[:, -1:]
        recent /= recent[:, -1:].copy()
        recent[:, :anchors] += drift_db * recent[:, anchors : 2 * anchors]
        self._sums[streams] = sums * kept + recent[:, None] * (1 - kept)
        kept = kept[:, SHORT:]
        self._transient_means[streams] = means * kept + transients[:, None] * (1 - kept)

    def step(
        self, streams: StreamIndices, time_s: NDArray[np.float64], rssi: Floats, filtered: Floats
    ) -> FeatureBlock:
        """Take the next rounds: times [L, T] and dBm [L, T, A]."""
        db = np.subtract(rssi.transpose(2, 0, 1), self._centre, order='C')
        heard = ~np.isnan(db)
        gap = self._gap(streams, time_s)
        channels = np.concatenate(
            [
                np.where(heard, db, _TINY),
                heard + _TINY,
                self._jumps(streams, db),
                [gap, np.ones_like(gap)],
            ]
        )
        sums = ema(channels, self._spec.time_constants, self._sums[streams].transpose(1, 2, 0))
        self._sums[streams] = sums[..., -1].transpose(2, 0, 1)
        totals, weights = sums[:, : len(db)], sums[:, len(db) : -4]
        jumps, pairs, gaps, age = sums[:, -4:].swapaxes(0, 1)

        levels, shares = self._levels(totals, weights), weights / age[:, None]
        censored = nearness_to_floor(levels + self._margin_db)
        censored *= shares - 1
        censored *= np.float32(self._spec.unheard_db)
        censored += levels
        jitter = jumps / (pairs + _TRUST)
        pace = gaps[SHORT] / age[SHORT]
        steady = np.subtract(filtered.transpose(2, 0, 1), self._centre, order='C')
        weight = self._weight * weights[SHORT]
        weight /= weight.sum(axis=0)
        common = np.einsum('kalt,alt->klt', levels, weight)
        # Cargo or a weak battery changes all anchors alike. A new place changes each differently.
        changes = {(i, j): levels[i] - levels[j] for i, j in _COMPARED}
        uneven = {
            (i, j): np.einsum('alt,alt->lt', np.abs(change - (common[i] - common[j])), weight)
            for (i, j), change in changes.items()
        }
        inputs = np.concatenate(
            [
                censored.reshape(-1, *gap.shape),
                *(shares[scale] for scale in _SHARES),
                np.where(np.isnan(steady), levels[MEDIUM], steady),
                common,
                [np.einsum('alt,alt->lt', np.where(heard, db, levels[QUICK]), weight)],
                list(uneven.values()),
                jitter,
                self._transients(streams, jitter, censored, common, uneven[SHORT, MEDIUM]),
                [pace, gap - pace, age[SHORT], age[MEDIUM], age[LONGEST]],
                # Bodies block some anchors at a time. After a removal, even the best has fallen.
                [change[self._inner].max(axis=0) for change in changes.values()],
            ]
        )
        return FeatureBlock(
            inputs,
            heard,
            levels,
            np.minimum(shares[LONG], shares[MEDIUM] + 0.1),
            common[SHORT] - common[MEDIUM],
            np.sqrt(np.einsum('alt,alt->lt', changes[SHORT, LONG] ** 2, weight)),
            _SHORTEST_S * np.exp(pace),
        )

    def long_term(self, streams: StreamIndices) -> tuple[Floats, Floats]:
        """Return each anchor's dB above its centre, and its share of rounds heard, as [A, L]."""
        sums = self._sums[streams].transpose(1, 2, 0)[..., None]
        anchors = len(self._centre)
        totals, weights, age = sums[:, :anchors], sums[:, anchors:-4], sums[LONGEST, -1]
        shares = weights[LONGEST] / (age + _TINY)
        return self._levels(totals, weights)[LONGEST, ..., 0], shares[..., 0]

    def _gap(self, streams: StreamIndices, time_s: NDArray[np.float64]) -> Floats:
        """Return the logarithm of the time since the round before, which is always positive."""
        gap_s = time_s - lagged(time_s, self._last_s[streams])
        self._last_s[streams] = time_s[:, -1]
        gap_s[np.isnan(gap_s)] = self._round_s
        return np.log(gap_s.clip(min(self._round_s, 0.2), 10) / _SHORTEST_S, dtype=np.float32)

    def _jumps(self, streams: StreamIndices, db: Floats) -> Floats:
        """Return the summed change since the round before, and how many anchors it covers."""
        jump = np.abs(db - lagged(db, self._last_db[streams].T))
        self._last_db[streams] = db[..., -1].T
        paired = ~np.isnan(jump)
        size = (np.fmin(jump, self._spec.max_jump_db) * paired).sum(axis=0)
        return np.stack([size, paired.sum(axis=0, dtype=np.float32)]) + _TINY

    def _levels(self, totals: Floats, weights: Floats) -> Floats:
        """Return means over heard rounds alone. A silent anchor keeps its older level."""
        levels, spans = np.empty(totals.shape, np.float32), self._spec.time_constants
        trust = _TRUST / 100
        np.divide(totals[-1] + trust * self._unheard_db, weights[-1] + trust, out=levels[-1])
        for scale in reversed(range(SCALES - 1)):
            trust = _TRUST / np.float32(spans[scale] / spans[0])
            np.divide(
                totals[scale] + trust * levels[scale + 1], weights[scale] + trust, out=levels[scale]
            )
        return levels

    def _transients(
        self, streams: StreamIndices, jitter: Floats, levels: Floats, common: Floats, uneven: Floats
    ) -> Floats:
        """Remember sudden changes, which tell a package that was carried from one that crept."""
        abrupt, recent = levels[QUICK] - levels[SHORT], levels[SHORT] - levels[MEDIUM]
        sharp, slower = (np.einsum('a,alt->lt', self._outward, each) for each in (abrupt, recent))
        transients = np.stack(
            [
                jitter[SHORT] - jitter[LONG],  # quick fading
                np.abs(common[QUICK] - common[MEDIUM]),  # hands around it
                uneven,  # a new bearing to each anchor
                np.abs(recent).max(axis=0),  # into or out of a shadow
                np.abs(abrupt).max(axis=0),  # the same, quicker than any creeping
                _size(abrupt),
                _size(recent),
                # Over the sill and back, at once or within seconds. Fading is never so sudden.
                *(sign * outward for outward in (sharp, sharp + slower) for sign in (1, -1)),
            ]
        )
        before = self._transient_means[streams].transpose(1, 2, 0)
        excess = np.maximum(transients - self._noise_db, _TINY)
        means = ema(excess, self._spec.time_constants[SHORT:], before)
        self._transient_means[streams] = means[..., -1].transpose(2, 0, 1)
        return np.sqrt(means.reshape(-1, *means.shape[2:]))


def _size(change: Floats) -> Floats:
    """Return the root mean square over the anchors."""
    return np.sqrt(np.einsum('alt,alt->lt', change, change) / np.float32(len(change)))
