"""The MQTT client. It runs on a thread, so that no callback waits for the network."""

import math
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from rssi_common.clock import steady_time
from rssi_common.errors import UserError, explain
from rssi_common.events import Event
from rssi_common.vehicle import Vehicle
from rssi_outputs.uplink.connection import BrokerConnection, BrokerLimits, DisconnectedError
from rssi_outputs.uplink.disconnections import DisconnectionMonitor
from rssi_outputs.uplink.outbox import Outbox
from rssi_outputs.uplink.payloads import encode, encode_event, encode_state
from rssi_outputs.uplink.settings import UplinkSettings
from rssi_outputs.uplink.status_payloads import StatusPayloads

POLL_S = 0.1
FIRST_RETRY_S = 0.5
RETRY_AFTER_PROBLEM_S = 2.0
LONGEST_RETRY_S = 10.0
CONFIRM_S = 30.0
STUCK_S = 5.0
CLOSE_S = 3.0
RESEND_GAP_S = 2.0  # the least between two requests that are followed


class UplinkClient:
    """The MQTT client, which reconnects without limit. `clock` gives steady seconds."""

    def __init__(
        self, vehicle: Vehicle, settings: UplinkSettings, clock: Callable[[], float] = steady_time
    ) -> None:
        self.outbox = Outbox(vehicle.data_path)
        self.status_payloads = StatusPayloads(vehicle.name, settings.heartbeat_s)
        self.limits = BrokerLimits(settings.max_packet_bytes)
        self._vehicle, self._settings, self._clock = vehicle, settings, clock
        self._refusal = self._outage = ''
        self._disconnections = DisconnectionMonitor()
        self._in_session = False
        self._connected_s = clock()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_connected, name='uplink', daemon=True)
        self._thread.start()

    @property
    def connected(self) -> bool:
        """Whether the broker has accepted us, and the thread is not stuck."""
        return self._in_session and self._clock() - self._connected_s < STUCK_S

    @property
    def problem(self) -> str:
        """What is wrong, for people. A short outage, as in a tunnel, is not."""
        now_s = self._clock()
        away = not self.connected and now_s - self._connected_s > self._settings.outage_s
        problem = self._refusal or self._disconnections.problem(now_s)
        problem = problem or (f'out of reach: {self._outage or "no answer"}' if away else '')
        return problem and f'broker {self._settings.host}:{self._settings.port}: {problem}'

    def close(self) -> None:
        """Deliver what is possible within `CLOSE_S`, and disconnect."""
        self._closing.set()
        self._thread.join(CLOSE_S)
        self.outbox.close()

    def _keep_connected(self) -> None:
        retry_s = 0.0
        while not self._closing.wait(retry_s):
            started_s = self._clock()
            try:
                self._session(BrokerConnection(self._vehicle, self._settings, self.limits))
            except UserError as error:
                self._refusal = explain(error)
            except DisconnectedError as error:
                self._outage, now_s = str(error), self._clock()
                self._disconnections.on_disconnect(error.reason, now_s - started_s, now_s)
            except OSError as error:
                self._outage = explain(error)
                self._disconnections.on_network_error()
            if self._connected_s > started_s:
                retry_s = 0.0
            least_s = RETRY_AFTER_PROBLEM_S if self.problem else FIRST_RETRY_S
            retry_s = min(max(2 * retry_s, least_s), LONGEST_RETRY_S)

    def _session(self, broker: BrokerConnection) -> None:
        try:
            broker.connect()
            self.status_payloads.reset()
            sender = _Sender(broker, self.status_payloads, self.outbox)
            while not broker.has_room:
                broker.poll(POLL_S)
            while True:
                closing = self._closing.is_set()
                sender.send_due(self._clock())
                if closing and not broker.unconfirmed:
                    break
                broker.poll(POLL_S)
                if broker.accepted:
                    self._in_session, self._refusal, self._connected_s = True, '', self._clock()
            broker.disconnect()
        finally:
            self._in_session = False
            with suppress(OSError):
                broker.close()


class _Sender:
    """The sender for one connection. The state goes first, so it never waits behind events."""

    def __init__(
        self, broker: BrokerConnection, status_payloads: StatusPayloads, outbox: Outbox
    ) -> None:
        self._broker, self._status_payloads, self._outbox = broker, status_payloads, outbox
        self._state_number = 0
        self._unsent: deque[Event] = deque()  # of the batch
        self._batch_numbers: list[int] = []
        self._oldest: tuple[int | None, float] = None, 0.0  # unconfirmed, and since when
        self._rewound_s = -math.inf

    def send_due(self, now_s: float) -> None:
        self._send_state(now_s)
        if heartbeat := self._status_payloads.heartbeat_due(now_s):
            payload = encode(heartbeat, self._broker.max_payload_bytes('heartbeat'))
            self._broker.send('heartbeat', payload)
        self._rewind_if_asked(now_s)
        self._send_events()
        oldest = next(iter(self._broker.unconfirmed), None)
        if oldest is None or oldest != self._oldest[0]:
            self._oldest = oldest, now_s
        elif now_s - self._oldest[1] > CONFIRM_S:
            raise TimeoutError('it does not confirm messages')

    def _send_state(self, now_s: float) -> None:
        broker = self._broker
        ready = broker.has_room and self._state_number not in broker.unconfirmed
        if ready and (state := self._status_payloads.state_due(now_s)):
            payload = encode_state(state, broker.max_payload_bytes('state'))
            self._state_number = broker.deliver('state', payload, retain=True)

    def _rewind_if_asked(self, now_s: float) -> None:
        broker = self._broker
        if (after := broker.resend_after) is None or now_s - self._rewound_s < RESEND_GAP_S:
            return
        broker.resend_after, self._rewound_s = None, now_s
        self._unsent, self._batch_numbers = deque(), []
        archived = self._outbox.rewind(after)
        if archived.sequence > after:
            head = {'sequence': archived.sequence, 'hash': archived.hash}
            broker.send('archived', encode(head, broker.max_payload_bytes('archived')))

    def _send_events(self) -> None:
        broker = self._broker
        if not self._unsent and broker.unconfirmed.keys().isdisjoint(self._batch_numbers):
            if self._batch_numbers:
                self._outbox.confirm()
            self._unsent, self._batch_numbers = deque(self._outbox.next_batch()), []
        while self._unsent and broker.has_room:
            event = self._unsent.popleft().as_dict()
            payload = encode_event(event, broker.max_payload_bytes('events'))
            self._batch_numbers.append(broker.deliver('events', payload))
