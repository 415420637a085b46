"""Play rehearsed shipments through the same filter and features that live rounds go through."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from movement_detector.features import Features
from movement_detector.network import Floats
from movement_detector.training.rehearsal import SCENES, Rehearsal, Shipments
from rssi_filter.gaussian import SlidingFilter

Result = TypeVar('Result')

BATCH = 100
_FEWEST_BATCHES = 8
_THREADS = 2


class Played(NamedTuple):
    """A batch, as the networks get it."""

    shipments: Shipments
    filtered: Floats  # [N, T, A]
    inputs: Floats  # [F, N, T]


@dataclass(frozen=True)
class Stage:
    """Runs batches of shipments. Each has its own random numbers, so threads change no result."""

    window: int
    sigmas: float
    rng: np.random.Generator
    effort: float  # scales the number of batches
    on_work: Callable[[int], object]  # is told of each batch that is done

    def scaled(self, batches: int) -> int:
        """Return how many batches `run` really plays."""
        return max(_FEWEST_BATCHES, round(self.effort * batches))

    def run(
        self,
        rehearsal: Rehearsal,
        batches: int,
        digest: Callable[[Played, np.random.Generator], Result],
    ) -> list[Result]:
        """Return what `digest` makes of each batch."""

        def one(seed: int) -> Result:
            rng = np.random.default_rng(seed)
            return digest(self._observe(rehearsal, rehearsal.play(rng, BATCH)), rng)

        results = []
        with ThreadPoolExecutor(_THREADS) as pool:
            for result in pool.map(one, self.rng.integers(2**63, size=self.scaled(batches))):
                results.append(result)
                self.on_work(1)
        return results

    def _observe(self, rehearsal: Rehearsal, shipments: Shipments) -> Played:
        places, plot, rssi = rehearsal.places, shipments.plot, shipments.rssi
        lanes = np.arange(len(rssi))
        features = Features(places.hearing, places.round_s)
        filtered = SlidingFilter(rssi.shape[-1], self.window, self.sigmas).step(lanes, rssi)
        inputs = []
        for scene, skipped in zip(SCENES, plot.skipped.T, strict=True):
            seen = features.step(lanes, plot.time_s[:, scene], rssi[:, scene], filtered[:, scene])
            inputs.append(seen.inputs)
            features.dwell(lanes, skipped)
        return Played(shipments, filtered, np.concatenate(inputs, axis=-1))
