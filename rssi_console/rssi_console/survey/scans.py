"""Take the survey tag's rounds from the `scans` topic."""

from typing import Any

import numpy as np

from rssi_console.survey.guide import Guide
from rssi_console.survey.pacing import Round


def feed_scans(guide: Guide, batch: Any) -> None:
    """Feed the guide an RssiScanArray. A backlog is left out: the tag has moved on since."""
    notebook, rounds = guide.binder.notebook, []
    for scan in batch.scans:
        if scan.tag == notebook.tag and not scan.backlog:
            dbm = dict(zip(batch.stream.anchors, scan.rssi_dbm, strict=True))
            rssi = np.array([dbm.get(anchor, np.nan) for anchor in notebook.anchors], np.float32)
            if np.isfinite(rssi).any():
                rounds.append(Round(scan.steady_s, rssi))
    guide.feed(batch.stream.steady_s, rounds)
