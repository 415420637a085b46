"""Recursive filters along the last axis, computed without a loop over time.

Each takes the value that the lagged block ended with, so a stream may be cut anywhere.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from movement_detector.inference.mlp import Floats
from rssi_common.streams import StreamIndices, StreamState

Flags = NDArray[np.bool_]

_CHUNK = 32
_CHUNKS = 128
MAX_ROUNDS = _CHUNK * _CHUNKS


def ema(values: Floats, time_constants: tuple[float, ...], before: Floats) -> Floats:
    """Return exponential moving averages [K, ..., T] of [..., T], for K time constants in rounds.

    Time is cut into chunks. One matrix product finds the means before each chunk, and another
    those within it. T is at most `MAX_ROUNDS`.
    """
    *shape, length = values.shape
    if length == 1:  # a live round
        decay = _decay(time_constants).reshape(-1, *[1] * values.ndim)
        return before[..., None] * decay + values * (1 - decay)
    scales, size, chunks = len(time_constants), min(length, _CHUNK), -(-length // _CHUNK)
    within, across = _kernels(time_constants)
    rows = values.reshape(-1, length)
    if length % size:
        rows = np.concatenate([rows, np.zeros((len(rows), -length % size), np.float32)], axis=1)
    starts = before.reshape(scales, len(rows), 1)
    if chunks > 1:
        own = within[:, scales:, -1] @ rows.reshape(-1, size).T
        own = own.reshape(scales, len(rows), chunks)[..., :-1]
        starts = np.concatenate([starts, own], axis=-1) @ across[:, :chunks, :chunks]
    terms = np.concatenate([starts.reshape(scales, -1).T, rows.reshape(-1, size)], axis=1)
    means = terms @ within[:, : scales + size, :size]
    return means.reshape(scales, *shape, -1)[..., :length]


@lru_cache
def _decay(time_constants: tuple[float, ...]) -> Floats:
    return np.exp(-1 / np.array(time_constants)).astype(np.float32)


@lru_cache
def _kernels(time_constants: tuple[float, ...]) -> tuple[Floats, Floats]:
    """Return the weights of earlier means and values on a chunk, and of chunks on later chunks."""
    decay = np.exp(-1 / np.array(time_constants))[:, None, None]

    def fading(steps: int, stride: int) -> NDArray[np.float64]:
        lag = np.arange(steps) - np.arange(steps)[:, None]
        return (lag >= 0) * decay ** (stride * np.abs(lag))

    earlier = np.eye(len(time_constants))[..., None] * decay ** np.arange(1, _CHUNK + 1)
    kernels = np.hstack([earlier, (1 - decay) * fading(_CHUNK, 1)]), fading(_CHUNKS, _CHUNK)
    # Subnormal numbers are slow, so what has faded is dropped.
    within, across = (np.where(kernel > 1e-15, kernel, 0).astype(np.float32) for kernel in kernels)
    return within, across


def lagged(values: NDArray[Any], before: NDArray[Any]) -> NDArray[Any]:
    """Return each round's predecessor."""
    return np.concatenate([before[..., None], values[..., :-1]], axis=-1)


def forward_fill(values: NDArray[Any], where: Flags, before: NDArray[Any]) -> NDArray[Any]:
    """Return, for each round, the value at the latest round at which `where` held."""
    if values.shape[-1] == 1:  # a live round
        return np.where(where, values, before[..., None])
    joined = np.concatenate([before[..., None], values], axis=-1)
    kept = np.concatenate([np.ones_like(where[..., :1]), where], axis=-1)
    index = np.maximum.accumulate(np.arange(joined.size) * kept.ravel())
    return joined.take(index).reshape(joined.shape)[..., 1:]


class Latch:
    """Flags [..., L, T] that `on` raises, and that stay up until `off` holds without `on`."""

    def __init__(self, *shape: int) -> None:
        self._state = StreamState(shape, False, np.bool_)

    def reset(self, streams: StreamIndices) -> None:
        """Lower these streams' flags."""
        self._state.reset(streams)

    def last(self, streams: StreamIndices) -> Flags:
        """Return the flags [..., L] after the latest round."""
        return self._state[streams].T

    def __call__(self, streams: StreamIndices, on: Flags, off: Flags) -> Flags:
        flags = forward_fill(on, on | off, self.last(streams))
        self._state[streams] = flags[..., -1].T
        return flags


class Timer:
    """The seconds [L, T] since something held in each stream. It stops while no round arrives."""

    def __init__(self) -> None:
        self._state = StreamState((), np.inf, np.float64)

    def reset(self, streams: StreamIndices) -> None:
        """Forget that anything held in these streams."""
        self._state.reset(streams)

    def __call__(self, streams: StreamIndices, step_s: Floats, held: Flags) -> NDArray[np.float64]:
        clock_s = step_s.cumsum(axis=1, dtype=np.float64)
        since_s = clock_s - forward_fill(clock_s, held, -self._state[streams])
        self._state[streams] = since_s[:, -1]
        return since_s
