"""Judge the rounds of a `scans_filtered` message with whichever model the vehicle has now."""

import hashlib
import os
from array import array
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from movement_detector.evidence import Verdicts
from movement_detector.guard.batch import Batch, Round
from movement_detector.judge import Judge
from movement_detector.messages import notice_from_message
from movement_detector.model import Model, load_model
from movement_detector.signs import Sign
from rssi_common.errors import UserError, explain
from rssi_common.lanes import LaneBook, LaneState
from rssi_common.scans import as_matrix
from rssi_common.stamps import seconds_of
from rssi_msgs import msg

# A backlog that starts this long after the last one is of another outage.
_NEW_BACKLOG_S = 10.0


class LiveJudge:
    """Without a model every place is unknown, and only silence and seals can raise an alarm."""

    def __init__(self) -> None:
        self.model: Model | None = None
        self.description = ''  # of the model, for the journal
        self._judge: Judge | None = None
        self._file: tuple[object, ...] | None = None
        self._file_problem = self._stream_problem = ''
        self._book = LaneBook()
        self._judged_at = LaneState((), np.inf, np.float64)

    @property
    def problems(self) -> dict[str, str]:
        """Why the model does not fit, by subject."""
        problems = {'model': self._file_problem, 'scans': self._stream_problem}
        return {subject: text for subject, text in problems.items() if text}

    def follow(self, path: Path) -> bool:
        """Load the model if its file has changed, and say so. A bad one leaves the last in use."""
        try:
            status = os.stat(path)
            file = path, status.st_ino, status.st_mtime_ns
            if file == self._file:
                return False
            self._file = file
            self.model = load_model(path)
            digest = hashlib.sha256(path.read_bytes()).hexdigest()
        except (UserError, OSError) as error:
            self._file_problem = explain(error)
            self._file = self._file if isinstance(error, UserError) else None
            return False
        self.description = f'{path.name}, method {self.model.method}, SHA-256 {digest}'
        self._judge, self._file_problem = Judge(self.model), ''
        return True

    def judge(self, message: Any) -> tuple[Batch, Verdicts, list[int]]:
        """Return the batch for the guard, with the verdicts and indices of its usable rounds."""
        stream, scans = message.stream, [scan.newest for scan in message.scans]
        rssi = as_matrix([scan.rssi_dbm for scan in scans], len(stream.anchors))
        filtered = as_matrix([scan.filtered_dbm for scan in message.scans], len(stream.anchors))
        heard = ~np.isnan(rssi[[not scan.backlog for scan in scans]]).all(axis=0)
        if self.model:
            self._check_fit(self.model, message)
            rssi, filtered = (_columns(x, stream.anchors, self.model) for x in (rssi, filtered))
        usable = np.flatnonzero(~np.isnan(rssi).all(axis=1)).tolist()
        verdicts = self._verdicts(scans, usable, rssi, filtered)
        batch = Batch(
            stream.run,
            stream.steady_s,
            seconds_of(message.header.stamp),
            self._rounds(scans, verdicts, set(usable)),
            judged_anchors=self.model.anchors if self.model else (),
            heard_anchors=[stream.anchors[index] for index in np.flatnonzero(heard)],
            heartbeat_age_s=dict(zip(stream.anchors, stream.heartbeat_age_s, strict=False)),
            notices=[notice_from_message(notice) for notice in stream.notices],
        )
        return batch, verdicts, usable

    def _rounds(self, scans: Sequence[Any], verdicts: Verdicts, usable: set[int]) -> list[Round]:
        regions = [*(self.model.regions if self.model else ()), '']
        signs, lost = verdicts.signs.tolist(), verdicts.lost_anchors.tolist()
        return [
            Round(
                scan.tag,
                scan.steady_s,
                signs[row] if row in usable else None,
                lost[row],
                regions[verdicts.region[row]],
                scan.battery_v,
                scan.seal_broken,
                scan.backlog,
            )
            for row, scan in enumerate(scans)
        ]

    def _check_fit(self, model: Model, message: Any) -> None:
        self._stream_problem = ''
        if missing := [name for name in model.anchors if name not in message.stream.anchors]:
            self._stream_problem = f"the vehicle lacks the model's anchors {', '.join(missing)}"
        elif (message.window, message.sigmas) != (model.window, model.sigmas):
            self._stream_problem = (
                f'the model needs a filter with window {model.window} and sigmas {model.sigmas:g}'
            )

    def _verdicts(
        self,
        scans: Sequence[Any],
        usable: list[int],
        rssi: NDArray[np.float32],
        filtered: NDArray[np.float32],
    ) -> Verdicts:
        count, regions = len(scans), len(self.model.regions) if self.model else 0
        verdicts = Verdicts(
            np.full(count, Sign.UNKNOWN.value, np.uint8),
            np.zeros(count, np.uint64),
            np.zeros((count, regions), np.float32),
            np.full(count, -1),
        )
        if not self._judge:
            return verdicts
        for rows, lanes in self._book.passes((i, (scans[i].tag, scans[i].backlog)) for i in usable):
            time_s = np.array([scans[row].steady_s for row in rows])
            step_s = time_s - self._judged_at[lanes]
            is_backlog = np.array([scans[row].backlog for row in rows])
            if (afresh := (step_s < 0) | is_backlog & (step_s > _NEW_BACKLOG_S)).any():
                self._judge.reset(lanes[afresh])
            self._judged_at[lanes] = time_s
            parts = self._judge.step(lanes, time_s[:, None], rssi[rows, None], filtered[rows, None])
            for field in Verdicts._fields:
                getattr(verdicts, field)[rows] = getattr(parts, field)[:, 0]
        return verdicts


def region_estimate(judged: Round, package: str, probabilities: NDArray[np.float32]) -> Any:
    """Return the message for one usable round."""
    assert judged.signs is not None
    side = msg.RegionEstimate.UNKNOWN
    if judged.signs & Sign.OUTSIDE.value:
        side = msg.RegionEstimate.OUTSIDE
    elif judged.signs & Sign.INSIDE.value:
        side = msg.RegionEstimate.INSIDE
    return msg.RegionEstimate(
        tag=judged.tag,
        package=package,
        side=side,
        region=judged.region,
        probabilities=array('f', probabilities.tobytes()),
    )


def _columns(dbm: NDArray[np.float32], anchors: list[str], model: Model) -> NDArray[np.float32]:
    """Reorder columns to the model's anchors. One that the stream lacks is not heard."""
    if tuple(anchors) == model.anchors:
        return dbm
    padded = np.pad(dbm, [(0, 0), (0, 1)], constant_values=np.nan)
    return padded[:, [anchors.index(name) if name in anchors else -1 for name in model.anchors]]
