"""A confusion matrix, and the figures that follow from it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

SIDES = ('inside', 'outside')


@dataclass(frozen=True)
class ConfusionMatrix:
    """Samples by true class (rows) and by answer (columns). The interior is the first class."""

    names: tuple[str, ...]
    counts: NDArray[np.int64]

    @classmethod
    def of(
        cls, names: tuple[str, ...], true: NDArray[np.intp], answer: NDArray[np.intp]
    ) -> 'ConfusionMatrix':
        """Count pairs of indices into `names`."""
        size = len(names)
        return cls(names, np.bincount(true * size + answer, minlength=size**2).reshape(size, size))

    @property
    def samples(self) -> int:
        """How many were classified."""
        return int(self.counts.sum())

    @property
    def errors(self) -> int:
        """How many were classified wrongly."""
        return self.samples - int(self.counts.trace())

    @property
    def accuracy(self) -> float:
        """The share that is right."""
        return 1 - self.errors / self.samples

    @property
    def macro_f1(self) -> float:
        """The mean F1 of the classes that occur, as the truth or as an answer."""
        occurrences = self.counts.sum(axis=0) + self.counts.sum(axis=1)
        present = occurrences > 0
        return float((2 * self.counts.diagonal()[present] / occurrences[present]).mean())

    def sides(self) -> 'ConfusionMatrix':
        """Return the matrix with every region but the interior merged into "outside"."""
        merged = np.add.reduceat(np.add.reduceat(self.counts, [0, 1], axis=0), [0, 1], axis=1)
        return ConfusionMatrix(SIDES, merged)

    def missed_and_false(self, *, per_class: bool) -> tuple[float, float]:
        """Return the shares of outside called inside, and of inside called outside.

        The paper divides both by all samples, which makes each look smaller than it is.
        """
        (inside, false), (missed, outside) = self.sides().counts.tolist()
        if per_class:
            return missed / (missed + outside), false / (inside + false)
        return missed / self.samples, false / self.samples
