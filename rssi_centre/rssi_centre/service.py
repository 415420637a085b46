"""The running centre: it joins the broker, the core, the contacts and the page."""

import math
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from rssi_centre.database import FILE_NAME, open_database
from rssi_centre.dispatcher import Dispatcher
from rssi_centre.escalation import Escalation
from rssi_centre.fleet import FleetMonitor
from rssi_centre.settings import CentreSettings
from rssi_centre.subscriber import Subscriber
from rssi_centre.view import FleetView
from rssi_common.clock import steady_time
from rssi_common.errors import UserError
from rssi_common.storage import lock_folder

TICK_S = 0.25


class CentreService:
    """A context manager. One thread calls `run`, and any other may use the rest."""

    def __init__(self, settings: CentreSettings) -> None:
        self.settings = settings
        self._lock = threading.Lock()
        self._listening_s = -math.inf  # the last tick with the broker connected

    def __enter__(self) -> 'CentreService':
        data = self.settings.data_path
        data.mkdir(mode=0o700, exist_ok=True)
        with ExitStack() as stack:
            stack.callback(os.close, lock_folder(data, f'{data}: another centre is running here'))
            self._database = stack.enter_context(closing(open_database(data)))
            self._fleet = FleetMonitor(self.settings, self._database, time.time())
            escalation = Escalation(self._database, self.settings.contacts)
            self._view = FleetView(self._fleet, escalation)
            self._dispatcher = stack.enter_context(closing(Dispatcher(self._fleet, escalation)))
            self._subscriber = stack.enter_context(closing(Subscriber(self.settings)))
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._cleanup.close()

    def run(self, stop: threading.Event) -> None:
        """Work until `stop` is set. A database that fails ends it, and the page then says so."""
        tick_s = -math.inf
        while not stop.is_set():
            messages = self._subscriber.take(TICK_S / 2)
            with self.transaction() as fleet:
                fleet.receive(messages, steady_time(), time.time())
                self._subscriber.acknowledge()
                if steady_time() - tick_s >= TICK_S:
                    tick_s = steady_time()
                    self._tick(tick_s)
        with self.transaction() as fleet:
            fleet.save()

    @contextmanager
    def transaction(self) -> Iterator[FleetMonitor]:
        """Yield the core to this thread alone, and then commit."""
        try:
            with self._lock, self._database:
                yield self._fleet
        except sqlite3.Error as error:
            raise UserError(f'{self.settings.data_path / FILE_NAME}: {error}') from None

    def describe(self, search: str = '', opened: str = '') -> dict[str, Any]:
        """Return an update for the page. `age_s` is null until the broker has been reached."""
        with self.transaction():
            now_s = steady_time()
            age_s = now_s - self._listening_s
            return self._view.describe(search, opened, now_s, time.time()) | {
                'age_s': age_s if math.isfinite(age_s) else None,
                'problem': self._subscriber.problem,
            }

    def _tick(self, now_s: float) -> None:
        problem, now = self._subscriber.problem, time.time()
        self._fleet.tick(problem, self._subscriber.request_records, now_s, now)
        self._dispatcher.step(now)
        if not problem:
            self._listening_s = now_s
