"""The paper's Gaussian filter: drop the outliers of a window of readings, and average the rest.

Readings are in dBm, so their mean is the geometric mean of the power. NaN stands for "not heard".
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from rssi_common.streams import StreamIndices, StreamState

WINDOW = 20
SIGMAS = 1.0
WINDOW_LIMITS = (1, 1000)
SIGMAS_LIMITS = (0.1, 100)

# A reading exactly at the limit is kept, whichever way rounding falls. Whole dBm often are.
_SLACK_DB = np.float32(1e-3)
# Arrays of about this many numbers stay in the processor's cache.
_BLOCK = 200_000


def gaussian_mean(window: NDArray[np.float32], sigmas: float = SIGMAS) -> NDArray[np.float32]:
    """Filter windows [..., W, A] to [..., A]: the mean of readings within `sigmas` of the mean."""
    rounds = np.moveaxis(np.asarray(window, np.float32), -2, 0)
    heard = ~np.isnan(rounds)
    return _filter(np.where(heard, rounds, np.float32(0)), heard.astype(np.float32), sigmas)


def _filter(
    dbm: NDArray[np.float32], heard: NDArray[np.float32], sigmas: float
) -> NDArray[np.float32]:
    """Reduce the first axis. Where `heard` is 0, so is `dbm`."""
    with np.errstate(invalid='ignore'):
        count = heard.sum(axis=0)
        mean = dbm.sum(axis=0) / count
        distance = np.subtract(dbm, mean, order='C')
        np.abs(distance, out=distance)
        distance *= heard
        spread = np.sqrt(np.einsum('w...,w...->...', distance, distance) / count)
        kept = np.less_equal(distance, np.float32(sigmas) * spread + _SLACK_DB, out=distance)
        kept *= heard
        filtered = np.einsum('w...,w...->...', kept, dbm) / kept.sum(axis=0)
    return np.where(np.isnan(filtered), mean, filtered)  # under one sigma, none may be left


class SlidingFilter:
    """The filter over each stream's latest rounds. A window that is not yet full is shorter."""

    def __init__(self, anchors: int, window: int = WINDOW, sigmas: float = SIGMAS) -> None:
        self.window = window
        self.sigmas = sigmas
        self._past = StreamState((window - 1, anchors), np.nan, np.float32)

    def reset(self, streams: StreamIndices) -> None:
        """Empty these streams' windows."""
        self._past.reset(streams)

    def step(self, streams: StreamIndices, rssi: NDArray[np.float32]) -> NDArray[np.float32]:
        """Take the next rounds [L, T, A] of distinct streams, and return the filter after each."""
        count, length, anchors = rssi.shape
        rounds = np.concatenate([self._past[streams], rssi], axis=1, dtype=np.float32)
        self._past[streams] = rounds[:, length:]
        # With time first, each place in the window is one contiguous slice.
        rounds = rounds.transpose(1, 0, 2).reshape(rounds.shape[1], count * anchors)
        heard = ~np.isnan(rounds)
        dbm, weight = np.where(heard, rounds, np.float32(0)), heard.astype(np.float32)
        filtered = np.empty((length, count * anchors), np.float32)
        stride = max(1, _BLOCK // max(1, self.window * count * anchors))
        for start in range(0, length, stride):
            size = min(stride, length - start)
            part = slice(start, start + size + self.window - 1)
            filtered[start : start + size] = _filter(
                _windows(dbm[part], size), _windows(weight[part], size), self.sigmas
            )
        return filtered.reshape(length, count, anchors).transpose(1, 0, 2)


def _windows(rounds: NDArray[np.float32], count: int) -> NDArray[np.float32]:
    """View [count + W - 1, N] as [W, count, N]."""
    return sliding_window_view(rounds, count, axis=0).transpose(0, 2, 1)
