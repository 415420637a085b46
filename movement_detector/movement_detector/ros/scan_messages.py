"""Convert between the estimator's arrays and the messages of `scans_filtered` and `region`."""

from array import array
from itertools import compress

import numpy as np

from movement_detector.custody.batch import EstimateBatch, EstimatedRound
from movement_detector.inference.estimator import Estimates
from movement_detector.inference.flags import DetectionFlag
from movement_detector.inference.live import LiveEstimator, LiveRounds
from movement_detector.inference.mlp import Floats
from movement_detector.ros.messages import notice_from_message
from rssi_common.scans import as_matrix
from rssi_common.stamps import seconds_of
from rssi_msgs import msg


def estimate_scans(
    estimator: LiveEstimator, message: msg.FilteredScanArray
) -> tuple[EstimateBatch, Estimates, list[int]]:
    """Return the batch for the guard, with the estimates and the indices of its usable rounds."""
    stream, scans = message.stream, [scan.newest for scan in message.scans]
    rounds = LiveRounds(
        [scan.tag for scan in scans],
        np.array([scan.steady_s for scan in scans]),
        np.array([scan.backlog for scan in scans], bool),
        stream.anchors,
        as_matrix([scan.rssi_dbm for scan in scans], len(stream.anchors)),
        as_matrix([scan.filtered_dbm for scan in message.scans], len(stream.anchors)),
        message.window,
        message.sigmas,
    )
    estimates, usable = estimator.estimate(rounds)
    model, is_usable = estimator.model, set(usable)
    regions = [*(model.regions if model else ()), '']
    flags, lost = estimates.signs.tolist(), estimates.lost_anchors.tolist()
    region = estimates.region.tolist()
    heard = np.asarray(~np.isnan(rounds.rssi[~rounds.backlog]).all(axis=0))
    batch = EstimateBatch(
        stream.run,
        stream.steady_s,
        seconds_of(message.header.stamp),
        [
            EstimatedRound(
                scan.tag,
                scan.steady_s,
                flags[row] if row in is_usable else None,
                lost[row],
                regions[region[row]],
                scan.battery_v,
                scan.seal_broken,
                scan.backlog,
            )
            for row, scan in enumerate(scans)
        ],
        model_anchors=model.anchors if model else (),
        heard_anchors=list(compress(stream.anchors, heard)),
        heartbeat_age_s=dict(zip(stream.anchors, stream.heartbeat_age_s, strict=False)),
        notices=[notice_from_message(notice) for notice in stream.notices],
    )
    return batch, estimates, usable


def region_estimate(
    estimate: EstimatedRound, package: str, probabilities: Floats
) -> msg.RegionEstimate:
    """Return the message for one usable round."""
    assert estimate.flags is not None
    side = msg.RegionEstimate.UNKNOWN
    if estimate.flags & DetectionFlag.OUTSIDE.value:
        side = msg.RegionEstimate.OUTSIDE
    elif estimate.flags & DetectionFlag.INSIDE.value:
        side = msg.RegionEstimate.INSIDE
    return msg.RegionEstimate(
        tag=estimate.tag,
        package=package,
        side=side,
        region=estimate.region,
        probabilities=array('f', probabilities.tobytes()),
    )
