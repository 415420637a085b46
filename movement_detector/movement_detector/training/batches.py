"""Run synthetic shipments through the same filter and features that live rounds go through."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from movement_detector.inference.features import FeatureExtractor
from movement_detector.inference.mlp import Floats
from movement_detector.training.generator import SEGMENTS, SequenceGenerator, Sequences
from rssi_filter.gaussian import SlidingFilter

Result = TypeVar('Result')

BATCH = 100
_FEWEST_BATCHES = 8
_THREADS = 2


class FeatureBatch(NamedTuple):
    """A batch, as the networks get it."""

    sequences: Sequences
    filtered: Floats  # [N, T, A]
    inputs: Floats  # [F, N, T]


@dataclass(frozen=True)
class BatchRunner:
    """Runs batches of sequences. Each has its own random numbers, so threads change no result."""

    window: int
    sigmas: float
    rng: np.random.Generator
    effort: float  # scales the number of batches
    on_work: Callable[[int], object]  # is told of each batch that is done

    def scaled(self, batches: int) -> int:
        """Return how many batches `run` really generates."""
        return max(_FEWEST_BATCHES, round(self.effort * batches))

    def run(
        self,
        generator: SequenceGenerator,
        batches: int,
        summarise: Callable[[FeatureBatch, np.random.Generator], Result],
    ) -> list[Result]:
        """Return what `summarise` makes of each batch."""

        def one(seed: int) -> Result:
            rng = np.random.default_rng(seed)
            return summarise(self._observe(generator, generator.generate(rng, BATCH)), rng)

        results = []
        with ThreadPoolExecutor(_THREADS) as pool:
            for result in pool.map(one, self.rng.integers(2**63, size=self.scaled(batches))):
                results.append(result)
                self.on_work(1)
        return results

    def _observe(self, generator: SequenceGenerator, sequences: Sequences) -> FeatureBatch:
        radio_map, timeline, rssi = generator.radio_map, sequences.timeline, sequences.rssi
        streams = np.arange(len(rssi))
        extractor = FeatureExtractor(radio_map.statistics, radio_map.round_s)
        filtered = SlidingFilter(rssi.shape[-1], self.window, self.sigmas).step(streams, rssi)
        inputs = []
        for segment, skipped in zip(SEGMENTS, timeline.skipped.T, strict=True):
            features = extractor.step(
                streams, timeline.time_s[:, segment], rssi[:, segment], filtered[:, segment]
            )
            inputs.append(features.inputs)
            extractor.fast_forward(streams, skipped)
        return FeatureBatch(sequences, filtered, np.concatenate(inputs, axis=-1))
