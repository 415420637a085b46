"""Play rehearsed shipments through the same filter and features that live rounds go through."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from movement_detector.features import Features
from movement_detector.network import Floats
from movement_detector.training.rehearsal import SCENES, Rehearsal, Shipments
from rssi_filter.gaussian import SlidingFilter

Result = TypeVar('Result')

BATCH = 100
_THREADS = 2


@dataclass(frozen=True)
class Stage:
    """Runs batches of shipments. Each has its own random numbers, so threads change no result."""

    window: int
    sigmas: float
    rng: np.random.Generator
    on_batch: Callable[[], object]

    def run(
        self,
        rehearsal: Rehearsal,
        batches: int,
        digest: Callable[[Shipments, Floats, np.random.Generator], Result],
    ) -> list[Result]:
        """Return what `digest` makes of each batch and its features [F, N, T]."""

        def one(seed: int) -> Result:
            rng = np.random.default_rng(seed)
            shipments = rehearsal.play(rng, BATCH)
            return digest(shipments, self._observe(rehearsal, shipments), rng)

        results = []
        with ThreadPoolExecutor(_THREADS) as pool:
            for result in pool.map(one, self.rng.integers(2**63, size=batches)):
                results.append(result)
                self.on_batch()
        return results

    def _observe(self, rehearsal: Rehearsal, shipments: Shipments) -> Floats:
        places, plot, rssi = rehearsal.places, shipments.plot, shipments.rssi
        lanes = np.arange(len(rssi))
        features = Features(places.hearing, places.round_s)
        filtered = SlidingFilter(rssi.shape[-1], self.window, self.sigmas).step(lanes, rssi)
        inputs = []
        for scene, skipped in zip(SCENES, plot.skipped.T, strict=True):
            seen = features.step(lanes, plot.time_s[:, scene], rssi[:, scene], filtered[:, scene])
            inputs.append(seen.inputs)
            features.dwell(lanes, skipped)
        return np.concatenate(inputs, axis=-1)
