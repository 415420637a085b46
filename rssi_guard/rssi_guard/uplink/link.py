"""Keep the broker up to date, on a thread, so that no callback waits for the network."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from rssi_common.errors import UserError, explain
from rssi_common.vehicle import Vehicle
from rssi_guard.uplink.broker import Broker
from rssi_guard.uplink.bulletin import Bulletin, encode
from rssi_guard.uplink.outbox import Outbox
from rssi_guard.uplink.settings import UplinkSettings

POLL_S = 0.1
FIRST_RETRY_S = 0.5
LONGEST_RETRY_S = 10.0
CONFIRM_S = 30.0
CLOSE_S = 3.0


class Link:
    """Connects again for as long as it takes. `clock` gives steady seconds."""

    def __init__(
        self,
        vehicle: Vehicle,
        settings: UplinkSettings,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.outbox = Outbox(vehicle.data_path)
        self.bulletin = Bulletin(vehicle.name, settings.heartbeat_s)
        self.connected = False
        self._vehicle, self._settings, self._clock = vehicle, settings, clock
        self._refusal = self._outage = ''
        self._connected_s = clock()
        self._in_flight: set[int] = set()
        self._confirm_by_s = 0.0
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_connected, daemon=True)
        self._thread.start()

    @property
    def problem(self) -> str:
        """What is wrong, for people. A short outage, as in a tunnel, is not."""
        away = not self.connected and self._clock() - self._connected_s > self._settings.outage_s
        problem = self._refusal or (f'out of reach: {self._outage}' if away else '')
        return problem and f'broker {self._settings.host}:{self._settings.port}: {problem}'

    def close(self) -> None:
        """Deliver what the network allows in a moment, and hang up."""
        self._closing.set()
        self._thread.join(CLOSE_S)

    def _keep_connected(self) -> None:
        retry_s = 0.0
        while not self._closing.wait(retry_s):
            started_s = self._clock()
            try:
                self._session(Broker(self._vehicle, self._settings))
            except UserError as error:
                self._refusal = explain(error)
            except OSError as error:
                self._outage = explain(error)
            if self._connected_s > started_s:
                retry_s = 0.0
            retry_s = min(max(2 * retry_s, FIRST_RETRY_S), LONGEST_RETRY_S)

    def _session(self, broker: Broker) -> None:
        try:
            broker.connect()
            while not broker.connected:
                broker.work(POLL_S)
            self._in_flight.clear()
            self.bulletin.start_afresh()
            while True:
                closing = self._closing.is_set()
                self._exchange(broker)
                if closing and not self._in_flight:
                    break
                broker.work(POLL_S)
                if broker.accepted:
                    self.connected, self._refusal, self._connected_s = True, '', self._clock()
            broker.say_goodbye()
        finally:
            self.connected = False
            with suppress(OSError):
                broker.close()

    def _exchange(self, broker: Broker) -> None:
        """The state goes first, so that an alarm never waits behind a backlog of events."""
        now_s = self._clock()
        if state := self.bulletin.state_due(now_s):
            broker.send('state', encode(state), retain=True)
        if heartbeat := self.bulletin.heartbeat_due(now_s):
            broker.send('heartbeat', encode(heartbeat))
        if self._in_flight and self._in_flight <= broker.confirmed:
            broker.confirmed.clear()
            self._in_flight.clear()
            self.outbox.confirm()
        if not self._in_flight:
            batch = self.outbox.next_batch()
            self._in_flight = {broker.deliver('events', encode(e.as_dict())) for e in batch}
            self._confirm_by_s = now_s + CONFIRM_S
        elif now_s > self._confirm_by_s:
            raise TimeoutError('it does not confirm events')
