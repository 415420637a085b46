"""State of many streams in one array. A stream is the rounds of one tag or one point."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

StreamIndices = NDArray[np.intp]


class StreamState:
    """An array with a row for each stream, which grows to the highest index that is used."""

    def __init__(self, shape: tuple[int, ...], fill: float, dtype: DTypeLike) -> None:
        self._fill = fill
        self._rows = np.full((0, *shape), fill, dtype)

    def __getitem__(self, streams: StreamIndices) -> NDArray[Any]:
        try:
            return self._rows[streams]
        except IndexError:
            return self._grow_to(streams)[streams]

    def __setitem__(self, streams: StreamIndices, values: NDArray[Any] | float) -> None:
        try:
            self._rows[streams] = values
        except IndexError:
            self._grow_to(streams)[streams] = values

    def reset(self, streams: StreamIndices) -> None:
        """Forget what these streams held."""
        self[streams] = self._fill

    def _grow_to(self, streams: StreamIndices) -> NDArray[Any]:
        needed = int(streams.max(initial=-1)) + 1
        if needed > len(self._rows):
            shape = needed + needed // 4, *self._rows.shape[1:]
            grown = np.full(shape, self._fill, self._rows.dtype)
            grown[: len(self._rows)] = self._rows
            self._rows = grown
        return self._rows


class StreamTable:
    """The index of each stream, by its key."""

    def __init__(self) -> None:
        self._indices: dict[Hashable, int] = {}

    def find(self, keys: Iterable[Hashable]) -> StreamIndices:
        """Return the indices of those keys that have one."""
        return np.array([self._indices[key] for key in keys if key in self._indices], np.intp)

    def passes(self, keys: Iterable[tuple[int, Hashable]]) -> list[tuple[list[int], StreamIndices]]:
        """Split (row, key) pairs into passes of (rows, streams), with no stream twice in a pass.

        Nearly every batch is one pass. A stream's rows keep their order.
        """
        seen: Counter[Hashable] = Counter()
        passes: list[tuple[list[int], list[int]]] = []
        for row, key in keys:
            if seen[key] == len(passes):
                passes.append(([], []))
            rows, streams = passes[seen[key]]
            rows.append(row)
            streams.append(self._indices.setdefault(key, len(self._indices)))
            seen[key] += 1
        return [(rows, np.array(streams, np.intp)) for rows, streams in passes]
