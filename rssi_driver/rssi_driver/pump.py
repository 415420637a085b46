"""Runs the links in a thread of their own, and hands on their batches."""

import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from rssi_common.clock import steady_time
from rssi_driver.hub import Batch, Hub
from rssi_driver.links import SWEEP_S, Links
from rssi_driver.roster import Roster
from rssi_driver.settings import DriverSettings

TICK_S = 0.18  # batches come at least five times a second
_REST_S = 0.002  # after every pass, so that no flood takes the whole processor


class Pump:
    """Only its thread changes the hub. Others may read it, and may set `roster`."""

    def __init__(
        self, hub: Hub, settings: DriverSettings, deliver: Callable[[Batch], None]
    ) -> None:
        self.links = Links(hub, settings, steady_time)
        self.roster: Roster = hub.roster
        self._hub = hub
        self._least_gap_s = min(1 / settings.max_batch_hz, TICK_S)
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
        self.links.close()

    def _run(self) -> None:
        hub, delivered_s = self._hub, -math.inf
        while not self._stopping:
            self.links.poll(max(0, min(delivered_s + TICK_S - steady_time(), SWEEP_S)))
            now, roster = steady_time(), self.roster
            if hub.scans or now >= delivered_s + TICK_S or roster is not hub.roster:
                delivered_s = now
                self._deliver(hub.take_batch(now))
            if roster is not hub.roster:
                hub.enrol(roster)
            # Rounds that arrive meanwhile wait in the kernel, and are then read in one pass.
            time.sleep(max(delivered_s + self._least_gap_s - steady_time(), _REST_S))
