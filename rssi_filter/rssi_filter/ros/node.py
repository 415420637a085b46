"""The filter node: `scans` in, `scans_filtered` out, one batch for each."""

import time
from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np

from rssi_common.ros import topics
from rssi_common.ros.entry import spin
from rssi_common.ros.health import ERROR, OK, Status
from rssi_common.ros.node import VehicleNode
from rssi_common.scans import as_matrix
from rssi_common.streams import StreamTable
from rssi_filter.gaussian import SlidingFilter
from rssi_filter.settings import FilterSettings
from rssi_msgs import msg

STALE_S = 2.0


class FilterNode(VehicleNode[FilterSettings]):
    """The filter node. Empty batches pass through too, since they are the detector's clock."""

    def __init__(self, **options: Any) -> None:
        super().__init__(FilterSettings, **options)
        self._reset([])
        self._rounds = 0
        self._batch_at = -np.inf
        self._publisher = self.advertise(topics.SCANS_FILTERED)
        self.subscribe(topics.SCANS, self._on_scans)
        self.health.add('scans', self._health)

    def _reset(self, anchors: Sequence[str]) -> None:
        self._anchors = anchors
        self._streams = StreamTable()
        self._filter = SlidingFilter(len(anchors), self.settings.window, self.settings.sigmas)

    def _on_scans(self, batch: msg.RssiScanArray) -> None:
        if batch.stream.anchors != self._anchors:
            self._reset(batch.stream.anchors)
        scans = batch.scans
        rssi = as_matrix([scan.rssi_dbm for scan in scans], len(self._anchors))
        filtered = np.full_like(rssi, np.nan)
        usable = np.flatnonzero(~np.isnan(rssi).all(axis=1)).tolist()
        # Backlog is older than the live rounds around it, so it has a window of its own.
        for rows, streams in self._streams.passes(
            (i, (scans[i].tag, scans[i].backlog)) for i in usable
        ):
            filtered[rows] = self._filter.step(streams, rssi[rows, None])[:, 0]
        self._publisher.publish(
            msg.FilteredScanArray(
                header=batch.header,
                stream=batch.stream,
                window=self.settings.window,
                sigmas=self.settings.sigmas,
                scans=[
                    msg.FilteredScan(newest=scan, filtered_dbm=array('f', row.tobytes()))
                    for scan, row in zip(scans, filtered, strict=True)
                ],
            )
        )
        self._rounds += len(scans)
        self._batch_at = time.monotonic()

    def _health(self) -> Status:
        if time.monotonic() - self._batch_at > STALE_S:
            return Status(ERROR, 'nothing from the driver', {'rounds': self._rounds})
        return Status(OK, 'filtering', {'rounds': self._rounds})


def main() -> None:
    spin(FilterNode)


if __name__ == '__main__':
    main()
