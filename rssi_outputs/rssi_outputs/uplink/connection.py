"""One connection to the MQTT broker, through paho. Its owner drives it with `poll`."""

import hashlib
import json
import socket
import ssl
from contextlib import suppress
from dataclasses import dataclass

from paho.mqtt import client as mqtt
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from rssi_common.errors import UserError
from rssi_common.mqtt import topic_name
from rssi_common.secret_file import if_private
from rssi_common.vehicle import Vehicle
from rssi_common.versioned import MALFORMED
from rssi_outputs.uplink.settings import UplinkSettings

STATUS = 'status'
ONLINE = b'online'
STOPPED = b'stopped'
LOST = b'lost'  # the last will

_TOO_LARGE = 'Packet too large'
_CLOSED = mqtt.MQTT_ERR_CONN_LOST, mqtt.MQTT_ERR_NO_CONN  # found on reading, and on writing
_SMALLEST_GUESS_BYTES = 1024
_SMALLEST_SUSPECT_BYTES = 32_768  # when the broker disconnects without a reason
_HEADER_BYTES = 10  # of a PUBLISH: type, length, the topic's length, packet id, no properties


@dataclass
class BrokerLimits:
    """What a broker has refused, kept for later connections."""

    packet_bytes: int
    qos: int = 1
    retain: bool = True


class DisconnectedError(ConnectionError):
    """The broker has ended a connection that it had accepted."""

    def __init__(self, reason: str) -> None:
        super().__init__(f'it ended the connection: {reason or "no reason given"}')
        self.reason = reason


class BrokerConnection:
    """One MQTT 5 connection.

    It raises OSError for a temporary failure, and UserError for one that somebody must correct.
    No message is kept for a later connection: the caller sends again what was not confirmed.
    paho keeps to the broker's keep-alive, and this class to its other limits.
    """

    def __init__(self, vehicle: Vehicle, settings: UplinkSettings, limits: BrokerLimits) -> None:
        self.accepted = False  # it has taken a message, so this account may publish
        self.unconfirmed: dict[int, int] = {}  # bytes of each packet, by the number from `deliver`
        self.resend_after: int | None = None  # the centre lacks the records after this number
        self._settings, self._limits = settings, limits
        self._root = f'{settings.prefix.rstrip("/")}/{topic_name(vehicle.name)}'
        self._packet_bytes, self._receive_maximum = limits.packet_bytes, 0
        self._failure: Exception | None = None
        # With the same id, a new connection replaces one that died unnoticed.
        identity = f'rssiguard{hashlib.sha256(self._root.encode()).hexdigest():.14}'
        client = self._client = mqtt.Client(
            CallbackAPIVersion.VERSION2, settings.client_id or identity, protocol=mqtt.MQTTv5
        )
        client.will_set(f'{self._root}/{STATUS}', LOST, limits.qos, limits.retain)
        client.max_inflight_messages = 0  # no queue in paho: `has_room` decides
        client.on_connect = lambda _, __, ___, *answer: self._on_connect(*answer)
        client.on_disconnect = lambda _, __, flags, reason, ___: self._on_disconnect(flags, reason)
        client.on_publish = lambda _, __, number, reason, ___: self._on_answer(number, reason)
        client.on_unsubscribe = lambda _, __, number, ___, ____: self._confirm(number)
        client.on_message = lambda _, __, message: self._on_resend_request(message.payload)
        try:
            self._add_credentials(vehicle)
        except (OSError, UnicodeError) as error:
            raise UserError(f'cannot read a password, certificate or key: {error}') from None

    @property
    def has_room(self) -> bool:
        """Whether `deliver` may be called now."""
        return len(self.unconfirmed) < self._receive_maximum

    def max_payload_bytes(self, topic: str) -> int:
        """Return the size of the largest payload that the broker takes on a topic."""
        return self._packet_bytes - self._overhead_bytes(topic)

    def connect(self) -> None:
        """Open the socket and send CONNECT. The answer comes during `poll`."""
        settings = self._settings
        try:
            self._client.connect(settings.host, settings.port, settings.keepalive_s)
        except ssl.SSLCertVerificationError as error:
            raise UserError(f'its certificate is not trusted: {error.verify_message}') from None
        except UnicodeError:
            raise UserError('that is not the name of a host') from None
        if isinstance(connection := self._client.socket(), socket.socket):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def send(self, topic: str, payload: bytes) -> None:
        """Publish something that the next of its kind makes obsolete."""
        self._client.publish(f'{self._root}/{topic}', payload)

    def deliver(self, topic: str, payload: bytes, *, retain: bool = False) -> int:
        """Publish, and return a number that leaves `unconfirmed` once the broker has it."""
        qos, retain = self._limits.qos, retain and self._limits.retain
        number = self._client.publish(f'{self._root}/{topic}', payload, qos, retain).mid
        if not qos:  # nothing confirms this, but an answer to a later packet shows that it arrived
            number = self._client.unsubscribe(f'{self._root}/{topic}')[1] or -1
        self.unconfirmed[number] = len(payload) + self._overhead_bytes(topic)
        return number

    def poll(self, seconds: float) -> None:
        """Send and receive, waiting at most this long for the network."""
        outcome = self._client.loop(seconds)
        if self._failure:
            raise self._failure
        if outcome == mqtt.MQTT_ERR_PROTOCOL and self._receive_maximum:
            # Mosquitto's `message_size_limit` answers with a reason that MQTT does not allow there.
            self._halve_packet_size()
            raise DisconnectedError('an answer that is not valid MQTT 5')
        if outcome in _CLOSED and self._receive_maximum:
            self._halve_packet_size(_SMALLEST_SUSPECT_BYTES)
            raise DisconnectedError('')
        if outcome != mqtt.MQTT_ERR_SUCCESS:
            raise ConnectionError(mqtt.error_string(outcome))

    def disconnect(self) -> None:
        """Publish `stopped` in place of the last will. Nothing may be unconfirmed."""
        self.deliver(STATUS, STOPPED, retain=True)
        while self.unconfirmed:
            self.poll(0.1)
        self._client.disconnect()

    def close(self) -> None:
        """Close the socket."""
        if connection := self._client.socket():
            connection.close()

    def _overhead_bytes(self, topic: str) -> int:
        return _HEADER_BYTES + len(f'{self._root}/{topic}'.encode())

    def _add_credentials(self, vehicle: Vehicle) -> None:
        settings = self._settings
        if settings.username:
            password = None
            if settings.password_file:
                text = if_private(vehicle.resolve(settings.password_file)).read_text('utf-8-sig')
                password = text.rstrip('\r\n')
            self._client.username_pw_set(settings.username, password)
        if settings.tls:
            authority = settings.ca_file and vehicle.resolve(settings.ca_file)
            context = ssl.create_default_context(cafile=authority or None)
            if settings.key_file:
                key = if_private(vehicle.resolve(settings.key_file))
                # With no password given, OpenSSL would ask the terminal for one.
                context.load_cert_chain(vehicle.resolve(settings.certificate_file), key, '')
            self._client.tls_set_context(context)

    def _on_connect(self, reason: ReasonCode, properties: Properties | None) -> None:
        limits = self._limits
        if reason == 'QoS not supported' and limits.qos:  # that of the last will
            limits.qos, self._failure = 0, ConnectionError(str(reason))
        elif reason == 'Retain not supported' and limits.retain:
            limits.retain, self._failure = False, ConnectionError(str(reason))
        elif reason.is_failure:
            self._failure = UserError(f'it refuses the connection: {reason}')
        else:
            limits.qos = min(limits.qos, getattr(properties, 'MaximumQoS', 1))
            limits.retain &= bool(getattr(properties, 'RetainAvailable', True))
            announced = getattr(properties, 'MaximumPacketSize', limits.packet_bytes)
            self._packet_bytes = min(limits.packet_bytes, announced)
            self._receive_maximum = getattr(properties, 'ReceiveMaximum', 65_535)
            self.deliver(STATUS, ONLINE, retain=True)
            if self._settings.resend:
                self._client.subscribe(f'{self._root}/resend')

    def _on_resend_request(self, payload: bytes | bytearray) -> None:
        with suppress(*MALFORMED):
            self.resend_after = max(0, int(json.loads(payload[:100])['after']))

    def _on_disconnect(self, flags: mqtt.DisconnectFlags, reason: ReasonCode) -> None:
        if flags.is_disconnect_packet_from_server:
            if reason == _TOO_LARGE:
                self._halve_packet_size()
            self._failure = DisconnectedError(str(reason) if reason.is_failure else '')

    def _on_answer(self, number: int, reason: ReasonCode) -> None:
        if reason.is_failure:  # MQTT 3 would confirm a message that the broker has dropped
            self._failure = UserError(f'it refuses messages under {self._root}: {reason}')
        else:
            self._confirm(number)

    def _confirm(self, number: int) -> None:
        if self.unconfirmed.pop(number, None):
            self.accepted = True

    def _halve_packet_size(self, smallest: int = _SMALLEST_GUESS_BYTES) -> None:
        """Guess at a limit that the broker has not announced."""
        largest = max(self.unconfirmed.values(), default=0)
        if largest > smallest:
            self._limits.packet_bytes = max(largest // 2, smallest)
