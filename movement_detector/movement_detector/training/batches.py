"""Run synthetic shipments through the same filter and features that live rounds go through."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from movement_detector.inference.features import FeatureExtractor, FeatureSpec
from movement_detector.inference.mlp import Floats
from movement_detector.training.generator import SequenceGenerator, Sequences
from movement_detector.training.radio_map import RadioMap
from movement_detector.training.timeline import EVENT_ROUND, SEGMENTS
from rssi_filter.gaussian import SlidingFilter

Item = TypeVar('Item')
Summary = TypeVar('Summary')

BATCH = 100  # shipments
_THREADS = 2


class FeatureBatch(NamedTuple):
    """A batch of shipments, as the networks get it."""

    sequences: Sequences
    filtered: Floats  # [N, T, A]
    inputs: list[Floats]  # [F, N, rounds] for each segment


@dataclass(frozen=True)
class BatchRunner:
    """A pool of threads for batches. Each has its own random numbers, so threads change nothing."""

    radio_map: RadioMap
    window: int
    sigmas: float
    spec: FeatureSpec
    rng: np.random.Generator
    on_work: Callable[[int], object]  # is told of each synthetic batch that is done

    def pipeline(self) -> tuple[SlidingFilter, FeatureExtractor]:
        """Return a fresh filter and feature extractor."""
        statistics, round_s = self.radio_map.statistics, self.radio_map.round_s
        sliding = SlidingFilter(len(statistics.centre), self.window, self.sigmas)
        return sliding, FeatureExtractor(statistics, round_s, self.spec)

    def map(
        self, items: Sequence[Item], work: Callable[[Item, np.random.Generator], Summary]
    ) -> list[Summary]:
        """Return the result of `work` on each item."""
        with ThreadPoolExecutor(_THREADS) as pool:
            return list(pool.map(work, items, self.rng.spawn(len(items))))

    def run(
        self,
        generator: SequenceGenerator,
        batches: int,
        summarise: Callable[[FeatureBatch, np.random.Generator], Summary],
    ) -> list[Summary]:
        """Return what `summarise` makes of each of so many fresh batches."""

        def one(_: int, rng: np.random.Generator) -> Summary:
            summary = summarise(self._extract(generator.generate(rng, BATCH)), rng)
            self.on_work(1)
            return summary

        return self.map(range(batches), one)

    def _extract(self, sequences: Sequences) -> FeatureBatch:
        timeline, rssi, streams = sequences.timeline, sequences.rssi, np.arange(BATCH)
        sliding, extractor = self.pipeline()
        filtered, inputs = sliding.step(streams, rssi), []
        for index, part in enumerate(SEGMENTS):
            block = extractor.step(
                streams, timeline.time_s[:, part], rssi[:, part], filtered[:, part]
            )
            inputs.append(block.inputs)
            repeated = timeline.repeated & (part.stop <= EVENT_ROUND)
            extractor.fast_forward(
                streams, timeline.skipped[:, index], sequences.drift_db[:, index], repeated
            )
        return FeatureBatch(sequences, filtered, inputs)
