"""The last check of an import: could a tag have measured these rounds?"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rssi_common.errors import UserError
from rssi_common.readings import Readings
from rssi_common.tables.columns import STRONGEST_USUAL_DBM
from rssi_common.tables.times import implausible_steps
from rssi_guard.importing.state import ImportOptions, InputFile

SAMPLE_ROUNDS = 10_000
ROUNDS_IN_A_PACKET = 10  # this many may share one time stamp in a log


class PlausibilityCheck:
    """A check of the first rounds of each file."""

    def __init__(self, sources: Sequence[InputFile], options: ImportOptions) -> None:
        self._sources, self._options = sources, options
        self._samples: list[list[Readings]] = [[] for _ in sources]

    def add(self, block: Readings, point: NDArray[np.int32]) -> None:
        """Take rounds in the order of `point`, which numbers the points of all files."""
        starts = np.searchsorted(point, [source.first_point for source in self._sources])
        for sample, start, end in zip(
            self._samples, starts, [*starts[1:], len(point)], strict=True
        ):
            room = SAMPLE_ROUNDS - sum(len(rounds.point) for rounds in sample)
            if room and end > start:
                sample.append(block.rows(np.arange(start, min(end, start + room))))

    def finish(self) -> None:
        """Refuse the first file whose rounds are not plausible."""
        for source, sample in zip(self._sources, self._samples, strict=True):
            if sample and (problem := self._problem(source, sample)):
                raise UserError(f'{source.path}: {problem}')

    def _problem(self, source: InputFile, sample: list[Readings]) -> str:
        dbm = np.concatenate([rounds.rssi[~np.isnan(rounds.rssi)] for rounds in sample])
        if np.sum(dbm > STRONGEST_USUAL_DBM) > len(dbm) / 2:
            return f'most numbers are above {STRONGEST_USUAL_DBM}, so they are not RSSI in dBm'
        steps = np.concatenate([np.diff(r.time_s)[np.diff(r.point) == 0] for r in sample])
        steps = steps[~np.isnan(steps)]
        one_moment = not steps.any() and len(steps) < (ROUNDS_IN_A_PACKET if source.is_log else 2)
        if self._options.round_s or one_moment or not (problem := implausible_steps(steps)):
            return ''
        return f'{problem}. If the times are right, say how far apart the rounds are with --round-s'
