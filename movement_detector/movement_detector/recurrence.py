"""Running values along the last axis, computed without a loop over time.

Each takes the value that the previous block ended with, so a stream may be cut anywhere.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from movement_detector.network import Floats

Flags = NDArray[np.bool_]

_CHUNK = 32


def running_means(values: Floats, memories: tuple[float, ...], before: Floats) -> Floats:
    """Return exponential means [K, ..., T] of [..., T], one for each memory, which is in rounds."""
    means = np.empty((len(memories), *values.shape), np.float32)
    rows = values.reshape(-1, values.shape[-1])
    for mean, memory, start in zip(means, memories, before, strict=True):
        decay = float(np.exp(-1 / memory))
        mean.reshape(rows.shape)[:] = _decaying_sum(rows, decay, 1 - decay, start.reshape(-1, 1))
    return means


def _decaying_sum(rows: Floats, decay: float, gain: float, before: Floats) -> Floats:
    """Solve y[t] = decay * y[t - 1] + gain * x[t], by one matrix product for all chunks of time."""
    count, length = rows.shape
    kernel = _kernel(decay, gain)
    if length <= _CHUNK:
        return np.concatenate([before, rows], axis=1) @ kernel[: length + 1, :length]
    if length % _CHUNK:
        rows = np.concatenate([rows, np.zeros((count, -length % _CHUNK), np.float32)], axis=1)
    chunks = rows.reshape(-1, _CHUNK)
    own = (chunks @ kernel[1:, -1]).reshape(count, -1)
    ends = _decaying_sum(own[:, :-1], decay**_CHUNK, 1.0, before)
    starts = np.concatenate([before, ends], axis=1).reshape(-1, 1)
    return (np.concatenate([starts, chunks], axis=1) @ kernel).reshape(count, -1)[:, :length]


@lru_cache
def _kernel(decay: float, gain: float) -> Floats:
    """Return how the value before a chunk (row 0) and each input weigh on each output."""
    lag = np.arange(_CHUNK) - np.arange(-1, _CHUNK)[:, None]
    kernel = np.where(lag >= 0, decay ** np.abs(lag), 0)
    kernel[1:] *= gain
    return np.where(kernel > 1e-15, kernel, 0).astype(np.float32)  # subnormal numbers are slow


def previous(values: NDArray[Any], before: NDArray[Any]) -> NDArray[Any]:
    """Return each round's predecessor."""
    return np.concatenate([before[..., None], values[..., :-1]], axis=-1)


def latest(values: NDArray[Any], where: Flags, before: NDArray[Any]) -> NDArray[Any]:
    """Return, for each round, the value at the latest round at which `where` held."""
    joined = np.concatenate([before[..., None], values], axis=-1)
    kept = np.concatenate([np.ones_like(where[..., :1]), where], axis=-1)
    index = np.maximum.accumulate(np.arange(joined.size) * kept.ravel())
    return joined.take(index).reshape(joined.shape)[..., 1:]


def latch(on: Flags, off: Flags, before: Flags) -> Flags:
    """Return a flag that `on` raises, and that stays up until `off` holds without `on`."""
    return latest(on, on | off, before)
