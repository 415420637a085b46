"""The radio channel of synthetic shipments: fading, noise and lost beacons."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from movement_detector.inference.mlp import Floats
from movement_detector.training.radio_map import NOISE_MEMORY_S, USUAL_NOISE_DB, RadioMap
from movement_detector.training.sampler import BatchSampler, Doubles

_FADE_M, _PATTERN_M = 0.03, 0.4  # how far a tag moves before its fading, or its bearing, changes
_ROWS = 1 << 16
_SMOOTH_ROWS = 6  # stand for either distance
_ROW_S = 0.2


class ChannelModel:
    """Tables of random signals. Looking them up is far quicker than drawing them."""

    def __init__(self, radio_map: RadioMap, rng: np.random.Generator) -> None:
        self._radio_map = radio_map
        shape = radio_map.level.shape[1], _ROWS

        def smooth() -> Doubles:
            return gaussian_filter1d(rng.normal(size=shape), _SMOOTH_ROWS, mode='wrap')

        def wander(memory_s: float) -> Floats:
            return _table(lfilter([1], [1, -np.exp(-_ROW_S / memory_s)], rng.normal(size=shape)))

        # Wi-Fi is a wide signal, so its power fades like the sum of a few independent paths.
        self._fading = _table(np.log(sum(smooth() ** 2 for _ in range(8))))
        self._pattern = _table(smooth())
        self._people = wander(2)
        self._noise = wander(NOISE_MEMORY_S)
        self._noise -= (rng.random(shape) < 0.015).T * rng.uniform(2, 7, shape).T  # dropouts

    def report(
        self,
        draw: BatchSampler,
        level: Floats,
        clock_s: Doubles,
        metres: Floats,
        busy: Floats,
        jam: Floats,
    ) -> Floats:
        """Return whole dBm [N, T, A], or NaN. `busy` is 1 while people are about."""
        radio_map, ticks = self._radio_map, clock_s / _ROW_S
        # People and the road change the fading as a slow movement of the tag would.
        stirred_m = (np.diff(clock_s, prepend=0) * busy).cumsum(axis=1) * draw.uniform(0.04, 0.14)[
            :, None
        ]
        road = draw.bernoulli(0.4) * draw.uniform(0, 0.035)
        stirred_m += _read(draw, self._people[:, :1], 2 * ticks, road)[..., 0]
        # A survey that was taken on foot overstates the noise of a tag that lies still.
        noise_db = draw.log_uniform(
            0.8 * min(radio_map.noise_db, USUAL_NOISE_DB), 1.15 * radio_map.noise_db
        )
        noise_db *= np.where(draw.bernoulli(0.04), draw.uniform(0, 1), 1)
        pattern_db = radio_map.fading_db * draw.uniform(0.7, 0.95)

        rssi = _read(draw, self._people, ticks, draw.uniform(0.5, 2.2)) * busy[..., None] + level
        rssi += _read(
            draw,
            self._fading,
            (metres + stirred_m) * (_SMOOTH_ROWS / _FADE_M),
            draw.uniform(2, 2.7),
        )
        rssi += _read(draw, self._pattern, metres * (_SMOOTH_ROWS / _PATTERN_M), pattern_db)
        rssi += _read(draw, self._noise, ticks, noise_db)

        floor = (radio_map.statistics.floor + 1 + draw.normal(1)).astype(np.float32)[:, None, None]
        usual_loss = (radio_map.loss * draw.log_uniform(0.6, 2)).clip(max=0.7).astype(np.float32)
        chance = ((rssi - floor) / 6 + 0.5).clip(0, 1)
        chance *= 1 - np.maximum(jam, usual_loss[:, None])[..., None]
        np.putmask(rssi, draw.rng.random(rssi.shape, np.float32) >= chance, np.nan)
        return np.rint(rssi, out=rssi)


def _table(series: Doubles) -> Floats:
    """Turn [A, rows] into [rows, A] of mean 0 and sigma 1."""
    return np.ascontiguousarray(((series - series.mean()) / series.std()).T, np.float32)


def _read(draw: BatchSampler, table: Floats, rows: NDArray[np.floating], size: Doubles) -> Floats:
    """Look up rows [N, T] from a random start for each shipment, and scale them."""
    index = np.rint(rows).astype(np.intp) + draw.integers(0, _ROWS)[:, None]
    values = table.take(index & (_ROWS - 1), axis=0)
    values *= size.astype(np.float32)[:, None, None]
    return values
