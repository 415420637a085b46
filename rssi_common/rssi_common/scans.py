"""Turn the per-anchor arrays of scan messages into one NumPy array."""

from array import array
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def as_matrix(rows: Sequence[Sequence[float]], anchors: int) -> NDArray[np.float32]:
    """Return dBm [rows, anchors]. A row of another length, or an infinite value, is not heard."""
    unheard = np.full(anchors, np.nan, np.float32).tobytes()
    joined = b''.join(array('f', row) if len(row) == anchors else unheard for row in rows)
    dbm = np.frombuffer(joined, np.float32).reshape(len(rows), anchors)
    return np.where(np.isinf(dbm), np.float32(np.nan), dbm)
