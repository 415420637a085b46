"""Run the estimator on live rounds, with whichever model the vehicle has now."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from movement_detector.inference.estimator import Estimates, Estimator
from movement_detector.inference.flags import DetectionFlag
from movement_detector.inference.mlp import Floats
from movement_detector.inference.parameters import Model
from rssi_common.streams import StreamState, StreamTable

# A backlog that starts this long after the last one is of another outage.
_NEW_BACKLOG_S = 10.0


class LiveRounds(NamedTuple):
    """N rounds that arrived together, with the settings of the filter that they passed."""

    tags: Sequence[str]  # [N]
    time_s: NDArray[np.float64]  # [N]
    backlog: NDArray[np.bool_]  # [N] whether the tag kept the round through an outage
    anchors: Sequence[str]  # [A]
    rssi: Floats  # [N, A]
    filtered: Floats  # [N, A]
    window: int
    sigmas: float


class LiveEstimator:
    """An `Estimator` that matches anchors by name and gives each tag a stream.

    Without a model every place is unknown, and only silence and seals can raise an alarm.
    """

    def __init__(self) -> None:
        self.model: Model | None = None
        self._estimator: Estimator | None = None
        self._stream_problem = ''
        self._streams = StreamTable()
        self._estimated_at = StreamState((), np.inf, np.float64)

    @property
    def problems(self) -> dict[str, str]:
        """Why the model does not fit, by subject."""
        return {'scans': self._stream_problem} if self._stream_problem else {}

    def use(self, model: Model) -> None:
        """Go on with another model."""
        self.model, self._estimator = model, Estimator(model)

    def weak_sill_anchors(self, tags: Iterable[str]) -> list[str]:
        """Return the sill anchors that these tags, all inside, have heard far too weakly."""
        streams = self._streams.find((tag, False) for tag in tags)
        return self._estimator.weak_sill_anchors(streams) if self._estimator else []

    def estimate(self, rounds: LiveRounds) -> tuple[Estimates, list[int]]:
        """Return an estimate for each round, and the indices of the rounds that were usable."""
        rssi, filtered = rounds.rssi, rounds.filtered
        if self.model:
            self._stream_problem = _misfit(self.model, rounds)
            rssi, filtered = (_columns(x, rounds.anchors, self.model) for x in (rssi, filtered))
        usable = np.flatnonzero(~np.isnan(rssi).all(axis=1)).tolist()
        count, regions = len(rounds.tags), len(self.model.regions) if self.model else 0
        estimates = Estimates(
            np.full(count, DetectionFlag.UNKNOWN.value, np.uint8),
            np.zeros(count, np.uint64),
            np.zeros((count, regions), np.float32),
            np.full(count, -1),
        )
        if not self._estimator:
            return estimates, usable
        keys = list(zip(rounds.tags, rounds.backlog.tolist(), strict=True))
        for rows, streams in self._streams.passes((row, keys[row]) for row in usable):
            time_s = rounds.time_s[rows]
            step_s = time_s - self._estimated_at[streams]
            if (afresh := (step_s < 0) | rounds.backlog[rows] & (step_s > _NEW_BACKLOG_S)).any():
                self._estimator.reset(streams[afresh])
            self._estimated_at[streams] = time_s
            parts = self._estimator.step(
                streams, time_s[:, None], rssi[rows, None], filtered[rows, None]
            )
            for field in Estimates._fields:
                getattr(estimates, field)[rows] = getattr(parts, field)[:, 0]
        return estimates, usable


def _misfit(model: Model, rounds: LiveRounds) -> str:
    """Return why the model does not fit these rounds, or ''."""
    if missing := [name for name in model.anchors if name not in rounds.anchors]:
        return f"the vehicle lacks the model's anchors {', '.join(missing)}"
    if (rounds.window, rounds.sigmas) != (model.window, model.sigmas):
        return f'the model needs a filter with window {model.window} and sigmas {model.sigmas:g}'
    return ''


def _columns(dbm: Floats, anchors: Sequence[str], model: Model) -> Floats:
    """Reorder columns to the model's anchors. One that the stream lacks is not heard."""
    if tuple(anchors) == model.anchors:
        return dbm
    padded = np.pad(dbm, [(0, 0), (0, 1)], constant_values=np.nan)
    return padded[:, [anchors.index(name) if name in anchors else -1 for name in model.anchors]]
