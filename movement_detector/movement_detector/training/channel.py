"""The radio channel of synthetic shipments: fading, noise, wander, blocking and lost beacons."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from movement_detector.inference.mlp import Floats
from movement_detector.inference.recursive import Flags
from movement_detector.training import priors
from movement_detector.training.disturbances import Disturbed
from movement_detector.training.radio_map import RadioMap
from movement_detector.training.sampler import BatchSampler, Doubles
from movement_detector.training.timeline import SEGMENTS, Handicap, Timeline

_ROWS = 1 << 15
_SMOOTH_ROWS = 6  # in the smooth tables, for one correlation length
_MEMORY_ROWS = 100  # in the slow tables, for one time constant
_NOISE_ROW_S = 0.2
_PEOPLE_S, _ROAD_S = 2.0, 1.0  # time constants
_PATHS = 8  # Wi-Fi is a wide signal, so its power fades like the sum of a few independent paths
_FLOOR_WIDTH_DB = 6  # over which an anchor goes from always heard to never


class ChannelModel:
    """Tables of random signals. Looking them up is far quicker than drawing them."""

    def __init__(self, radio_map: RadioMap, rng: np.random.Generator) -> None:
        self._map = radio_map
        shape = radio_map.level.shape[1], _ROWS

        def smooth() -> Doubles:
            return gaussian_filter1d(rng.normal(size=shape), _SMOOTH_ROWS, mode='wrap')

        def autoregressive(rows: float) -> Floats:
            return _table(lfilter([1], [1, -np.exp(-1 / rows)], rng.normal(size=shape)))

        self._fading = _table(np.log(sum(smooth() ** 2 for _ in range(_PATHS))))
        self._pattern = _table(smooth())
        self._slow = autoregressive(_MEMORY_ROWS)
        jumped = (rng.random(shape) < 1 / _MEMORY_ROWS).cumsum(axis=1)
        self._jumps = _table(np.take_along_axis(priors.EACH_ANCHOR.sample(rng, shape), jumped, 1))
        self._noise = autoregressive(priors.NOISE_MEMORY.low / _NOISE_ROW_S)
        outliers = rng.random(shape) < priors.OUTLIER.value
        self._noise -= (outliers * priors.OUTLIER_SIZE.sample(rng, shape)).T

    def receive(
        self,
        draw: BatchSampler,
        timeline: Timeline,
        level: Floats,
        metres: Floats,
        disturbed: Disturbed,
    ) -> tuple[Floats, Floats]:
        """Return whole dBm [N, T, A] or NaN, and the drift [N, segments, A] in skipped time."""
        time_s, doors = timeline.time_s, disturbed.doors
        rssi = level - disturbed.loss_db
        rssi += self._multipath(draw, time_s, metres, disturbed)
        rssi += _scaled(_read(draw, self._noise, time_s / _NOISE_ROW_S), self._noise_db(draw))
        sway = self._slowly(draw, time_s, np.full(draw.count, _PEOPLE_S))
        rssi += sway * (doors * draw(priors.PEOPLE_SWAY)[:, None]).astype(np.float32)[..., None]

        hit = timeline.disturbed(draw, priors.BLOCKING)
        slow = self._slowly(draw, time_s[hit], draw(priors.BLOCKING_TIME)[hit])
        depth_db = draw(priors.BLOCKING_DEPTH)[:, None] * draw.per_anchor(priors.BLOCKED_SHARE)
        blocked = slow > draw(priors.BLOCKING_LEVEL)[hit, None, None]
        rssi[hit] -= blocked * doors[hit, :, None] * depth_db[hit, None].astype(np.float32)

        hit = wanders = timeline.disturbed(draw, priors.WANDER, Handicap.KEY_DEAD)
        size_db = (hit * draw(priors.WANDER_SIZE))[:, None] * draw.per_anchor(priors.WANDER_SPREAD)
        memory_s = draw(priors.WANDER_TIME)
        wander = self._slowly(draw, time_s[hit], memory_s[hit])
        wander += self._slowly(draw, time_s[hit], draw(priors.JUMP_TIME)[hit], self._jumps)
        rssi[hit] += wander * size_db[hit, None].astype(np.float32)
        shape = draw.count, len(SEGMENTS), draw.anchors
        drift_db = size_db[:, None] * draw.rng.normal(size=shape)
        drift_db += priors.SETTLING.sample(draw.rng, shape)

        np.putmask(rssi, disturbed.dead | self._lost(draw, timeline, rssi, wanders), np.nan)
        return np.rint(rssi, out=rssi), drift_db.astype(np.float32)

    def _multipath(
        self, draw: BatchSampler, time_s: Doubles, metres: Floats, disturbed: Disturbed
    ) -> Floats:
        """People and the road change the fading as a slow movement of the tag would."""
        busy_s = (np.diff(time_s, prepend=0) * disturbed.doors).cumsum(axis=1)
        stirred_m = disturbed.shaken_m + busy_s * draw(priors.STIRRED_BY_PEOPLE)[:, None]
        shaking = self._slowly(draw, time_s, np.full(draw.count, _ROAD_S), self._slow[:, :1])
        stirred_m += _scaled(shaking, draw.happens(priors.ON_THE_ROAD) * draw(priors.VIBRATION))[
            ..., 0
        ]
        fades = (metres + stirred_m) / draw(priors.FADING_LENGTH)[:, None]
        turns = metres / draw(priors.PATTERN_LENGTH)[:, None]
        gain_db = _scaled(_read(draw, self._fading, fades * _SMOOTH_ROWS), draw(priors.FADING))
        pattern_db = self._map.fading_db * draw(priors.PATTERN)
        gain_db += _scaled(_read(draw, self._pattern, turns * _SMOOTH_ROWS), pattern_db)
        return gain_db

    def _noise_db(self, draw: BatchSampler) -> Doubles:
        """A survey that was taken on foot overstates the noise of a tag that lies still."""
        usual_db = draw(priors.USUAL_NOISE)
        noise_db = draw.between(usual_db, np.maximum(usual_db, 1.15 * self._map.noise_db))
        return noise_db * np.where(draw.happens(priors.QUIET_LINK), draw.between(0, 1), 1)

    def _lost(self, draw: BatchSampler, timeline: Timeline, rssi: Floats, wanders: Flags) -> Flags:
        floor = (self._map.statistics.floor + draw(priors.SENSITIVITY)).astype(np.float32)
        usual = (self._map.loss * draw(priors.USUAL_LOSS)).clip(max=0.7).astype(np.float32)
        heard = ((rssi - floor[:, None, None]) / _FLOOR_WIDTH_DB + 0.5).clip(0, 1)
        heard *= 1 - np.maximum(timeline.interference, usual[:, None])[..., None]
        lost = draw.rng.random(rssi.shape, np.float32) >= heard
        hit = draw.happens_unless(priors.LOSS_RUNS, wanders, priors.LOSS_RUNS_WITH_WANDER)
        slow = self._slowly(draw, timeline.time_s[hit], draw(priors.LOSS_RUN_TIME)[hit])
        lost[hit] |= slow > draw(priors.LOSS_RUN_LEVEL)[hit, None, None]
        return lost

    def _slowly(
        self, draw: BatchSampler, time_s: Doubles, memory_s: Doubles, table: Floats | None = None
    ) -> Floats:
        """Return signals [N, T, A] of sigma 1 with these time constants."""
        rows = time_s * (_MEMORY_ROWS / memory_s[:, None])
        return _read(draw, self._slow if table is None else table, rows)


def _table(series: Doubles) -> Floats:
    """Turn [A, rows] into [rows, A] of mean 0 and sigma 1."""
    return np.ascontiguousarray(((series - series.mean()) / series.std()).T, np.float32)


def _read(draw: BatchSampler, table: Floats, rows: NDArray[np.floating]) -> Floats:
    """Look up rows [N, T] from a random start for each shipment."""
    index = np.rint(rows).astype(np.intp) + draw.rng.integers(_ROWS, size=(len(rows), 1))
    return table.take(index & (_ROWS - 1), axis=0)


def _scaled(values: Floats, size: Doubles) -> Floats:
    values *= size.astype(np.float32)[:, None, None]
    return values
