"""Take the survey tag's rounds from the `scans` topic."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from rssi_console.survey.guide import SurveyGuide

if TYPE_CHECKING:
    from rssi_msgs import msg


def feed_scans(guide: SurveyGuide, batch: msg.RssiScanArray) -> None:
    """Feed the guide an RssiScanArray. A backlog is left out: the tag has moved on since."""
    data, rounds = guide.store.data, []
    for scan in batch.scans:
        if scan.tag == data.tag and not scan.backlog:
            dbm = dict(zip(batch.stream.anchors, scan.rssi_dbm, strict=True))
            rssi = np.array([dbm.get(anchor, np.nan) for anchor in data.anchors], np.float32)
            if np.isfinite(rssi).any():
                rounds.append((scan.steady_s, rssi))
    ages = dict(zip(batch.stream.anchors, batch.stream.heartbeat_age_s, strict=False))
    guide.feed(batch.stream.steady_s, rounds, ages)
