"""State of many streams in one array. A lane is the row that belongs to one tag or one point."""

from collections import Counter
from collections.abc import Hashable, Iterable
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
        try:
            return self._rows[lanes]
        except IndexError:
            return self._reaching(lanes)[lanes]

    def __setitem__(self, lanes: Lanes, values: NDArray[Any] | float) -> None:
        try:
            self._rows[lanes] = values
        except IndexError:
            self._reaching(lanes)[lanes] = values

    def reset(self, lanes: Lanes) -> None:
        """Forget what these lanes held."""
        self[lanes] = self._fill

    def _reaching(self, lanes: Lanes) -> NDArray[Any]:
        needed = int(lanes.max(initial=-1)) + 1
        if needed > len(self._rows):
            shape = needed + needed // 4, *self._rows.shape[1:]
            grown = np.full(shape, self._fill, self._rows.dtype)
            grown[: len(self._rows)] = self._rows
            self._rows = grown
        return self._rows


class LaneBook:
    """Gives each stream a lane of its own."""

    def __init__(self) -> None:
        self._lanes: dict[Hashable, int] = {}

    def passes(self, streams: Iterable[tuple[int, Hashable]]) -> list[tuple[list[int], Lanes]]:
        """Deal (row, stream) pairs into passes of (rows, lanes), in each of which no lane repeats.

        Nearly every batch is one pass. A stream's rows keep their order.
        """
        seen: Counter[Hashable] = Counter()
        passes: list[tuple[list[int], list[int]]] = []
        for row, stream in streams:
            if seen[stream] == len(passes):
                passes.append(([], []))
            rows, lanes = passes[seen[stream]]
            rows.append(row)
            lanes.append(self._lanes.setdefault(stream, len(self._lanes)))
            seen[stream] += 1
        return [(rows, np.array(lanes, np.intp)) for rows, lanes in passes]
