"""State of many streams in one array. A lane is the row that belongs to one tag or one point."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Lanes = NDArray[np.intp]


class LaneState:
    """An array with a row for each lane, which grows to the highest lane that is used."""

    def __init__(self, shape: tuple[int, ...], fill: float, dtype: DTypeLike) -> None:
        self._fill = fill
        self._rows = np.full((0, *shape), fill, dtype)

    def __getitem__(self, lanes: Lanes) -> NDArray[Any]:
        return self._reaching(lanes)[lanes]

    def __setitem__(self, lanes: Lanes, values: NDArray[Any] | float) -> None:
        self._reaching(lanes)[lanes] = values

    def reset(self, lanes: Lanes) -> None:
        """Forget what these lanes held."""
        self[lanes] = self._fill

    def _reaching(self, lanes: Lanes) -> NDArray[Any]:
        needed = int(lanes.max(initial=-1)) + 1
        if needed > len(self._rows):
            grown = np.full((2 * needed, *self._rows.shape[1:]), self._fill, self._rows.dtype)
            grown[: len(self._rows)] = self._rows
            self._rows = grown
        return self._rows
