"""The last check of an import: could a tag have measured these rounds?"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from rssi_common.errors import UserError
from rssi_common.readings import Readings
from rssi_common.tables.columns import STRONGEST_USUAL_DBM
from rssi_common.tables.times import implausible_steps
from rssi_guard.importing.state import ImportOptions, InputFile

SAMPLE = 10_000  # times and readings of each file
ROUNDS_IN_A_PACKET = 10  # this many may share one time stamp in a log


class PlausibilityCheck:
    """A check of the first rounds of each file."""

    def __init__(self, sources: Sequence[InputFile], options: ImportOptions) -> None:
        self._sources, self._options = sources, options
        self._steps, self._dbm = ([np.empty(0) for _ in sources] for _ in range(2))
        self._last = '', np.nan  # the point and time of the latest round

    def add(self, block: Readings, point: NDArray[np.int32]) -> None:
        """Add rounds in the order of `point`, which numbers the points of all files."""
        name, time_s = self._last
        self._last = block.points[-1], block.time_s[-1]
        steps = np.diff(block.time_s, prepend=time_s)
        steps[np.diff(block.point, prepend=0 if block.points[0] == name else -1) != 0] = np.nan
        edges = np.searchsorted(point, [source.first_point for source in self._sources])
        for number, (start, end) in enumerate(pairwise([*edges, len(point)])):
            for samples, values in ((self._steps, steps), (self._dbm, block.rssi)):
                if len(samples[number]) < SAMPLE:
                    given = values[start:end][~np.isnan(values[start:end])]
                    samples[number] = np.append(samples[number], given[:SAMPLE])

    def finish(self) -> None:
        """Refuse the first file whose rounds are not plausible."""
        for source, steps, dbm in zip(self._sources, self._steps, self._dbm, strict=True):
            if np.sum(dbm > STRONGEST_USUAL_DBM) > len(dbm) / 2:
                cause = f'most numbers are above {STRONGEST_USUAL_DBM}, so they are not RSSI in dBm'
                raise UserError(f'{source.path}: {cause}')
            enough = steps.any() or len(steps) >= (ROUNDS_IN_A_PACKET if source.is_log else 2)
            if self._options.round_s or not enough:
                continue
            backwards = source.is_log and (steps < 0).any()
            if cause := 'the time stamps go backwards' if backwards else implausible_steps(steps):
                raise UserError(
                    f'{source.path}: {cause}. To keep these times as they are, give the usual '
                    'time between rounds with --round-s'
                )
