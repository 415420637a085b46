"""What a tag reports, given where it is and what happens around it.

Published figures depend on the order of the random draws here, and a test pins it.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from rssi_sim.truck import INSIDE_ANCHORS, Floats, Truck

RATE = 5  # rounds a second
POWER_DBM = -24.0  # after antenna losses; fitted so that A's link ends where the paper's did
SENSITIVITY_DBM = -93.0
SATURATION_DBM = -15
BEACON_LOSS = 0.03
NOISE_MEMORY = 0.4  # the correlation of one round's noise with the next's
TABLE_ENTRIES = 400_000
TABLE_STEP_M = 0.01


@dataclass
class Scene:
    """A tag's circumstances. Rows are the rounds of one tag, or the tags of one round."""

    position: Floats
    doors: Floats  # 0 shut to 1 open
    stir: Floats  # metres of apparent travel, caused by vibration and people
    loss: Floats  # dB for each anchor; it weakens the link too
    beacon_loss: Floats  # a chance for each anchor
    round_loss: Floats  # the chance that the whole round does not arrive

    @classmethod
    def still(cls, position: Floats, rows: int, links: int) -> 'Scene':
        """Return a scene in which nothing happens."""
        return cls(
            position=np.broadcast_to(position, (rows, 3)).copy(),
            doors=np.zeros(rows),
            stir=np.zeros(rows),
            loss=np.zeros((rows, links)),
            beacon_loss=np.full((rows, links), BEACON_LOSS),
            round_loss=np.zeros(rows),
        )

    @property
    def time(self) -> Floats:
        """Each round's time in seconds."""
        return np.arange(len(self.doors)) / RATE


def wander(rng: Generator, shape: tuple[int, ...], memory: float) -> Floats:
    """Return noise of unit variance along the first axis, with this lag-1 correlation."""
    start = rng.normal(size=(1, *shape[1:])) * memory
    gain = np.sqrt(1 - memory**2)
    return lfilter([gain], [1, -memory], rng.normal(size=shape), axis=0, zi=start)[0]


def wander_on(rng: Generator, previous: Floats, memory: float) -> Floats:
    """Return the next value of a `wander`."""
    return memory * previous + np.sqrt(1 - memory**2) * rng.normal(size=previous.shape)


@cache
def _tables() -> tuple[Floats, Floats]:
    """Return fading and antenna gain in dB along a path. Wi-Fi is wide, so fading has four taps."""
    rng = np.random.default_rng(0)
    taps = gaussian_filter1d(rng.normal(size=(8, TABLE_ENTRIES)), 3, mode='wrap') ** 2
    pattern = gaussian_filter1d(rng.normal(size=TABLE_ENTRIES), 40, mode='wrap')
    return 10 * np.log10(taps.mean(0) / taps.mean()), 2.5 * pattern / pattern.std()


def _look_up(table: Floats, start: Floats, metres: Floats) -> Floats:
    index = start + metres[:, None] / TABLE_STEP_M
    whole = np.floor(index).astype(int)
    low, high = table.take(whole, mode='wrap'), table.take(whole + 1, mode='wrap')
    return low + (high - low) * (index - whole)


class Multipath:
    """The gain that changes as a tag moves: a stretch of each table for each anchor."""

    def __init__(self, rng: Generator, shape: tuple[int, ...]) -> None:
        self._fading_start = rng.uniform(0, TABLE_ENTRIES, shape)
        self._pattern_start = rng.uniform(0, TABLE_ENTRIES, shape)

    def gain(self, travel: Floats, stir: Floats) -> Floats:
        """Return dB for each row and anchor, after this many metres."""
        fading, pattern = _tables()
        faded = _look_up(fading, self._fading_start, travel + stir)
        return faded + _look_up(pattern, self._pattern_start, travel)


def receive(
    rng: Generator, truck: Truck, scene: Scene, noise: Floats, multipath_db: Floats
) -> NDArray[np.float32]:
    """Return whole dBm for each row and anchor; NaN where nothing was heard or nothing arrived."""
    shape = rows, links = scene.loss.shape
    mean = POWER_DBM - truck.path_loss(scene.position, scene.doors)[:, :links] - scene.loss
    level = mean + truck.anchor_gain[:links] + 1.8 * noise + multipath_db
    level -= (rng.random(shape) < 0.015) * rng.uniform(4, 12, shape)  # outliers
    heard = level > SENSITIVITY_DBM + rng.logistic(0, 1, shape)
    heard &= rng.random(shape) > scene.beacon_loss
    # The computer's antenna is in the box, so its link is as good as an average inside anchor's.
    link = 10 * np.log10((10 ** (mean[:, INSIDE_ANCHORS] / 10)).mean(axis=1))
    arrives = link > SENSITIVITY_DBM + rng.logistic(0, 1, rows)
    arrives &= rng.random(rows) > scene.round_loss
    dbm = level.round().clip(max=SATURATION_DBM)
    return np.where(heard & arrives[:, None], dbm, np.nan).astype(np.float32)


def measure(rng: Generator, truck: Truck, scene: Scene) -> NDArray[np.float32]:
    """Return every round of one tag."""
    travel = np.r_[0, np.linalg.norm(np.diff(scene.position, axis=0), axis=1).cumsum()]
    noise = wander(rng, scene.loss.shape, NOISE_MEMORY)
    multipath_db = Multipath(rng, scene.loss.shape[1:]).gain(travel, scene.stir)
    return receive(rng, truck, scene, noise, multipath_db)
