"""The centre's connection to the broker. A message is acknowledged only once it is stored."""

import json
import queue
import ssl
import sys
from contextlib import suppress

from paho.mqtt import client as mqtt
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from rssi_centre.fleet import VehicleMessage
from rssi_centre.settings import CentreSettings
from rssi_centre.vehicle_status import MAX_PAYLOAD_BYTES
from rssi_common.errors import UserError, explain
from rssi_common.mqtt import topic_name
from rssi_common.secret_file import if_private

KEEPALIVE_S = 5
SESSION_S = 30 * 86_400  # for which the broker keeps events while the centre is off
MAX_WAITING = 100  # messages; past that, the broker holds the rest

# Only events are kept for us while we are away. An old heartbeat would pass for a sign of life.
_TOPIC_QOS = {'events': 1, 'state': 0, 'heartbeat': 0, 'archived': 0}
_FILTERS_AT_ONCE = 500


class Subscriber:
    """An MQTT client on a thread of its own."""

    def __init__(self, settings: CentreSettings) -> None:
        broker = settings.broker
        self._where = f'broker {broker.host}:{broker.port}'
        self.problem = f'{self._where}: not connected yet'
        self._prefix = broker.prefix.rstrip('/')
        self._senders = [topic_name(name) for name in settings.vehicles]
        self._waiting: queue.Queue[tuple[int, mqtt.MQTTMessage]] = queue.Queue(MAX_WAITING)
        self._taken: list[tuple[int, mqtt.MQTTMessage]] = []
        self._connection = 0  # counts connections, since a message's number holds for one only
        self._unanswered = 0  # subscriptions
        self._closing = False
        client = self._client = mqtt.Client(
            CallbackAPIVersion.VERSION2, broker.username, protocol=mqtt.MQTTv5, manual_ack=True
        )
        try:
            password = if_private(settings.folder / broker.password_file).read_text('utf-8-sig')
            authority = settings.folder / broker.ca_file if broker.ca_file else None
            client.tls_set_context(ssl.create_default_context(cafile=authority))
        except (OSError, UnicodeError) as error:
            raise UserError(f"cannot read the broker's password or authority: {error}") from None
        client.username_pw_set(broker.username, password.rstrip('\r\n'))
        client.reconnect_delay_set(1, 2)
        client.on_connect = lambda _, __, ___, reason, ____: self._on_connect(reason)
        client.on_connect_fail = lambda *_: self._on_connect_fail()
        client.on_disconnect = lambda _, __, ___, reason, ____: self._on_disconnect(reason)
        client.on_subscribe = lambda _, __, ___, reasons, ____: self._on_subscribe(reasons)
        client.on_message = lambda _, __, message: self._on_message(message)
        session = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        session.SessionExpiryInterval = SESSION_S
        client.connect_async(
            broker.host, broker.port, KEEPALIVE_S, clean_start=False, properties=session
        )
        client.loop_start()

    def take(self, timeout_s: float) -> list[VehicleMessage]:
        """Return the messages that wait, or the first to come. Then call `acknowledge`."""
        with suppress(queue.Empty):
            self._taken.append(self._waiting.get(timeout=timeout_s))
            while len(self._taken) < MAX_WAITING:
                self._taken.append(self._waiting.get_nowait())
        return [self._parsed(message) for _, message in self._taken]

    def acknowledge(self) -> None:
        """Tell the broker that what was taken is stored."""
        for connection, message in self._taken:
            if connection == self._connection:
                self._client.ack(message.mid, message.qos)
        self._taken.clear()

    def request_records(self, sender: str, after: int) -> None:
        """Ask a vehicle to send its journal again, from after this record."""
        payload = json.dumps({'version': 1, 'after': after})
        self._client.publish(f'{self._prefix}/{sender}/resend', payload)

    def close(self) -> None:
        self._closing = True
        self._client.disconnect()
        self._client.loop_stop()

    def _parsed(self, message: mqtt.MQTTMessage) -> VehicleMessage:
        sender, _, topic = message.topic.removeprefix(f'{self._prefix}/').partition('/')
        return VehicleMessage(sender, topic, bytes(message.payload), bool(message.retain))

    def _on_connect(self, reason: ReasonCode) -> None:
        if reason.is_failure:
            self.problem = f'{self._where} refuses the centre: {reason}'
            return
        self._connection += 1
        filters = [
            (f'{self._prefix}/{sender}/{topic}', SubscribeOptions(qos))
            for sender in self._senders
            for topic, qos in _TOPIC_QOS.items()
        ]
        self._unanswered = len(filters)
        for start in range(0, len(filters), _FILTERS_AT_ONCE):
            self._client.subscribe(filters[start : start + _FILTERS_AT_ONCE])

    def _on_subscribe(self, reasons: list[ReasonCode]) -> None:
        if refused := [reason for reason in reasons if reason.is_failure]:
            self.problem = f'{self._where} refuses a subscription: {refused[0]}'
        self._unanswered -= len(reasons) - len(refused)
        if not self._unanswered:
            self.problem = ''

    def _on_connect_fail(self) -> None:
        error = sys.exc_info()[1]  # paho calls this while it handles the error
        self.problem = f'{self._where}: {explain(error) if isinstance(error, OSError) else error}'

    def _on_disconnect(self, reason: ReasonCode) -> None:
        self._connection += 1
        self.problem = self.problem or f'{self._where}: the connection ended: {reason}'

    def _on_message(self, message: mqtt.MQTTMessage) -> None:
        message.payload = message.payload[: MAX_PAYLOAD_BYTES + 1]
        while not self._closing:
            with suppress(queue.Full):
                self._waiting.put((self._connection, message), timeout=0.5)
                return
