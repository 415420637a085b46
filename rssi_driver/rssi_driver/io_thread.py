"""The thread that runs the server and delivers its batches."""

import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from rssi_common.clock import steady_time
from rssi_driver.aggregator import ScanAggregator, ScanBatch
from rssi_driver.registry import BoardRegistry
from rssi_driver.server import MAINTENANCE_S, LinkServer
from rssi_driver.settings import DriverSettings

TICK_S = 0.18  # batches come at least five times a second
_PAUSE_S = 0.002  # after every pass, so that no flood takes the whole processor


class IoThread:
    """The I/O thread. Only it changes the aggregator; others may read that, and set `registry`."""

    def __init__(
        self,
        aggregator: ScanAggregator,
        settings: DriverSettings,
        deliver: Callable[[ScanBatch], None],
    ) -> None:
        self.server = LinkServer(aggregator, settings, steady_time)
        self.registry: BoardRegistry = aggregator.registry
        self._aggregator = aggregator
        self._min_gap_s = min(1 / settings.max_batch_hz, TICK_S)
        self._deliver = deliver
        self._stopping = False
        self._thread = ThreadPoolExecutor(1, 'links')
        self._running = self._thread.submit(self._run)

    def check(self) -> None:
        """Raise whatever has ended the thread."""
        if self._running.done():
            self._running.result()

    def close(self) -> None:
        """Stop, and close the links."""
        self._stopping = True
        self._thread.shutdown()
        self.server.close()

    def _run(self) -> None:
        aggregator, delivered_s = self._aggregator, -math.inf
        while not self._stopping:
            self.server.poll(max(0, min(delivered_s + TICK_S - steady_time(), MAINTENANCE_S)))
            now, registry = steady_time(), self.registry
            if (
                aggregator.scans
                or now >= delivered_s + TICK_S
                or registry is not aggregator.registry
            ):
                delivered_s = now
                self._deliver(aggregator.pop_batch(now))
            if registry is not aggregator.registry:
                aggregator.set_registry(registry)
            # Rounds that arrive meanwhile wait in the kernel, and are then read in one pass.
            time.sleep(max(delivered_s + self._min_gap_s - steady_time(), _PAUSE_S))
