"""Labelled sequences from real trips, as a source of examples for the temporal network."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from movement_detector.inference.mlp import Floats, Mlp
from movement_detector.inference.recursive import MAX_ROUNDS, Flags
from movement_detector.inference.temporal import INSIDE, OUTSIDE
from movement_detector.training import priors
from movement_detector.training.batches import BatchRunner
from movement_detector.training.examples import Examples, Labels, sample

WEIGHT = 2.0  # of a real round, where a synthetic one has 1
MAX_ROUNDS_PER_PASS = 1_200_000  # 67 hours; of more, each pass takes a random part


@dataclass(frozen=True)
class LabelledSequence:
    """Consecutive usable rounds of one tag. One that is neither inside nor outside is context."""

    time_s: NDArray[np.float64]  # [T], rising
    rssi: Floats  # [T, A] in the order of the survey's anchors; no row is all NaN
    inside: Flags  # [T]
    outside: Flags  # [T]


def recorded_examples(
    runner: BatchRunner, sequences: Sequence[LabelledSequence], network: Mlp | None
) -> list[Examples]:
    """Make one pass over the sequences. Each is given another tag's gain, so none is memorised."""

    def examples(piece: tuple[LabelledSequence, slice], rng: np.random.Generator) -> Examples:
        sequence, rows = piece
        anchors, stream = sequence.rssi.shape[1], np.zeros(1, np.intp)
        gain_db = priors.ANCHOR_GAIN.sample(rng, (anchors,)) + priors.ANCHOR_GAIN.sample(rng, (1,))
        rssi = sequence.rssi[None, rows] + gain_db.astype(np.float32)
        sliding, extractor = runner.pipeline()
        block = extractor.step(
            stream, sequence.time_s[None, rows], rssi, sliding.step(stream, rssi)
        )
        inside, outside = sequence.inside[None, rows], sequence.outside[None, rows]
        labels = Labels(
            np.where(outside, OUTSIDE, INSIDE),
            np.full(inside.shape, np.nan, np.float32),
            (inside != outside) * np.float32(WEIGHT),
            np.zeros(inside.shape, np.float32),
        )
        return sample([block.inputs], labels, network, rng)

    # Pieces are counted from the end, so that an exit there has its past before it.
    pieces = [
        (sequence, slice(max(0, end - MAX_ROUNDS), end))
        for sequence in sequences
        for end in range(len(sequence.time_s), 0, -MAX_ROUNDS)
    ]
    order = runner.rng.permutation(len(pieces))
    rounds = np.cumsum([pieces[index][1].stop - pieces[index][1].start for index in order])
    return runner.map([pieces[index] for index in order[rounds <= MAX_ROUNDS_PER_PASS]], examples)
