"""The temporal network's inputs: a tag's present beside its own past, at several time scales.

Time constants count rounds, not seconds, so nothing is forgotten while nothing arrives. The network
is told the pace of the rounds instead. Arrays here have anchors first and time last: [A, L, T].
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from movement_detector.inference.mlp import Floats
from movement_detector.inference.recursive import Flags, ema, lagged
from rssi_common.streams import StreamIndices, StreamState

TIME_CONSTANTS = (2.0, 6.0, 24.0, 100.0, 500.0)  # rounds
QUICK, SHORT, MEDIUM, LONG, LONGEST = range(len(TIME_CONSTANTS))

_SHARES = (QUICK, MEDIUM, LONG)
_COMPARED = ((QUICK, MEDIUM), (SHORT, MEDIUM), (SHORT, LONG), (MEDIUM, LONG), (MEDIUM, LONGEST))
_MAX_JUMP_DB = 8  # a larger change between two rounds is an outlier, and says no more
_TRANSIENT_DB = np.array([0.4, 1.8, 1, 4, 2.8, 1.4, 2], np.float32)[
    :, None, None
]  # less is no transient
_SHORTEST_S = 1e-4
_TINY = np.float32(1e-10)  # stands for 0, towards which a mean would become subnormal and slow
_TRUST = np.float32(0.01)  # a mean of less weight than this gives way to the next longer one


@dataclass(frozen=True)
class AnchorStatistics:
    """The mean level and the weight of each anchor inside the vehicle, and the receiver's floor."""

    centre: Floats  # [A] dBm
    weight: Floats  # [A] 0 to 1; high for one that is strong and even throughout the interior
    floor: float  # dBm at which about half of the beacons are lost


class FeatureBlock(NamedTuple):
    """The network's inputs, and the parts of them that rules use too."""

    inputs: Floats  # [F, L, T]
    heard: Flags  # [A, L, T]
    level: Floats  # [A, L, T] dB above the centre, just now
    share: Floats  # [A, L, T] of rounds in which the anchor has been heard, lately
    rise_db: Floats  # [L, T] of the level that the anchors have in common, just now
    pace_s: Floats  # [L, T] between recent rounds


def feature_count(anchors: int) -> int:
    """Return F."""
    scales = len(TIME_CONSTANTS)
    return (
        anchors * (scales + len(_SHARES) + 1)
        + 2 * scales
        + len(_TRANSIENT_DB) * (scales - 1)
        + len(_COMPARED)
        + 6
    )


class FeatureExtractor:
    """Running statistics of many streams."""

    def __init__(self, statistics: AnchorStatistics, round_s: float) -> None:
        anchors = len(statistics.centre)
        self._centre = statistics.centre[:, None, None]
        self._weight = statistics.weight[:, None, None]
        self._round_s = round_s
        self._sums = StreamState((len(TIME_CONSTANTS), 2 * anchors + 4), 0, np.float32)
        self._transient_means = StreamState(
            (len(TIME_CONSTANTS) - 1, len(_TRANSIENT_DB)), 0, np.float32
        )
        self._last_db = StreamState((anchors,), np.nan, np.float32)
        self._last_s = StreamState((), np.nan, np.float64)

    def reset(self, streams: StreamIndices) -> None:
        """Forget these streams' past."""
        for state in (self._sums, self._transient_means, self._last_db, self._last_s):
            state.reset(streams)

    def fast_forward(self, streams: StreamIndices, rounds: Floats) -> None:
        """Skip ahead, as if each stream's recent readings had lasted so many more rounds."""
        kept = np.exp(-rounds[:, None] / np.array(TIME_CONSTANTS, np.float32))
        kept[:, :LONG] = 1
        sums = self._sums[streams]
        recent = sums[:, MEDIUM] / sums[:, MEDIUM, -1:]
        self._sums[streams] = sums * kept[..., None] + recent[:, None] * (1 - kept[..., None])
        self._transient_means[streams] *= kept[:, SHORT:, None]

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
        sums = ema(channels, TIME_CONSTANTS, self._sums[streams].transpose(1, 2, 0))
        self._sums[streams] = sums[..., -1].transpose(2, 0, 1)
        totals, weights = sums[:, : len(db)], sums[:, len(db) : -4]
        jumps, pairs, gaps, age = sums[:, -4:].swapaxes(0, 1)

        levels = _levels(totals, weights)
        shares = [weights[scale] / age[scale] for scale in _SHARES]
        jitter = jumps / (pairs + _TRUST)
        pace = gaps[SHORT] / age[SHORT]
        steady = np.subtract(filtered.transpose(2, 0, 1), self._centre, order='C')
        pooled = self._pooled(levels, np.where(heard, db, levels[QUICK]), weights[SHORT])
        inputs = np.concatenate(
            [
                *levels,
                *shares,
                np.where(np.isnan(steady), levels[MEDIUM], steady),
                pooled,
                jitter,
                self._transients(streams, jitter, levels, pooled),
                [pace, gap - pace, age[SHORT], age[MEDIUM], age[LONGEST]],
            ]
        )
        share = np.minimum(shares[-1], shares[-2] + 0.1)
        return FeatureBlock(
            inputs,
            heard,
            levels[SHORT],
            share,
            pooled[SHORT] - pooled[MEDIUM],
            _SHORTEST_S * np.exp(pace),
        )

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
        size = (np.fmin(jump, _MAX_JUMP_DB) * paired).sum(axis=0)
        return np.stack([size, paired.sum(axis=0, dtype=np.float32)]) + _TINY

    def _pooled(self, levels: Floats, newest: Floats, heard: Floats) -> Floats:
        """Return the level common to the live anchors, and how unevenly they have changed.

        Cargo or a weak battery changes all anchors alike. A new place changes each differently.
        """
        weight = self._weight * heard
        weight /= weight.sum(axis=0)
        common = np.einsum('kalt,alt->klt', levels, weight)
        uneven = [
            np.einsum(
                'alt,alt->lt', np.abs(levels[i] - levels[j] - (common[i] - common[j])), weight
            )
            for i, j in _COMPARED
        ]
        return np.concatenate([common, [np.einsum('alt,alt->lt', newest, weight), *uneven]])

    def _transients(
        self, streams: StreamIndices, jitter: Floats, levels: Floats, pooled: Floats
    ) -> Floats:
        """Remember sudden changes, which tell a package that was carried from one that crept."""
        abrupt, recent = levels[QUICK] - levels[SHORT], levels[SHORT] - levels[MEDIUM]
        transients = np.stack(
            [
                jitter[SHORT] - jitter[LONG],  # quick fading
                np.abs(pooled[QUICK] - pooled[MEDIUM]),  # hands around it
                pooled[len(TIME_CONSTANTS) + 2],  # a new bearing to each anchor
                np.abs(recent).max(axis=0),  # into or out of a shadow
                np.abs(abrupt).max(axis=0),  # the same, quicker than any creeping
                _size(abrupt),
                _size(recent),
            ]
        )
        before = self._transient_means[streams].transpose(1, 2, 0)
        means = ema(np.maximum(transients - _TRANSIENT_DB, _TINY), TIME_CONSTANTS[SHORT:], before)
        self._transient_means[streams] = means[..., -1].transpose(2, 0, 1)
        return np.sqrt(means.reshape(-1, *means.shape[2:]))


def _size(change: Floats) -> Floats:
    """Return the root mean square over the anchors."""
    return np.sqrt(np.einsum('alt,alt->lt', change, change) / np.float32(len(change)))


def _levels(totals: Floats, weights: Floats) -> Floats:
    """Return means over heard rounds alone. An anchor that falls silent keeps its older level."""
    levels = np.empty(totals.shape, np.float32)
    np.divide(totals[-1], weights[-1] + _TRUST / 100, out=levels[-1])
    for scale in reversed(range(len(levels) - 1)):
        trust = _TRUST / np.float32(TIME_CONSTANTS[scale] / TIME_CONSTANTS[0])
        np.divide(
            totals[scale] + trust * levels[scale + 1], weights[scale] + trust, out=levels[scale]
        )
    return levels
