"""One connection to the MQTT broker, through paho. Its owner drives it with `work`."""

import hashlib
import ssl
from typing import Any
from urllib.parse import quote

from paho.mqtt import client as mqtt
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from rssi_common.errors import UserError
from rssi_common.keys import if_private
from rssi_common.vehicle import Vehicle
from rssi_guard.uplink.settings import UplinkSettings

STATUS = 'status'
ONLINE = b'online'
STOPPED = b'stopped'
LOST = b'lost'  # the last will


class Broker:
    """Raises OSError for what may pass by itself, and UserError for what somebody must put right.

    Nothing is kept for a later connection: the caller sends again what was not confirmed.
    """

    def __init__(self, vehicle: Vehicle, settings: UplinkSettings) -> None:
        self.confirmed: set[int] = set()  # numbers that `deliver` gave; the caller removes them
        self.accepted = False  # it has taken a message, so this account may publish
        self._settings = settings
        self._root = f'{settings.prefix.rstrip("/")}/{quote(vehicle.name, safe="")}'
        self._refusal = ''
        self._greeting = 0
        self._awaited: set[int] = set()
        # With the same id, a new connection replaces one that died unnoticed.
        identity = f'rssiguard{hashlib.sha256(self._root.encode()).hexdigest():.14}'
        self._client = mqtt.Client(CallbackAPIVersion.VERSION2, identity, protocol=mqtt.MQTTv5)
        self._client.will_set(f'{self._root}/{STATUS}', LOST, qos=1, retain=True)
        self._client.on_connect = self._on_connect
        self._client.on_publish = self._on_publish
        try:
            self._add_credentials(vehicle)
        except (OSError, UnicodeError) as error:
            raise UserError(f'cannot read a password, certificate or key: {error}') from None

    @property
    def connected(self) -> bool:
        """Whether the broker has accepted us."""
        return self._client.is_connected()

    def connect(self) -> None:
        settings = self._settings
        try:
            self._client.connect(settings.host, settings.port, settings.keepalive_s)
        except ssl.SSLCertVerificationError as error:
            raise UserError(f'its certificate is not trusted: {error.verify_message}') from None
        except UnicodeError:
            raise UserError('that is not the name of a host') from None

    def send(self, topic: str, payload: bytes, *, retain: bool = False) -> None:
        """Publish something that the next of its kind makes obsolete."""
        self._publish(topic, payload, int(retain), retain)

    def deliver(self, topic: str, payload: bytes, *, retain: bool = False) -> int:
        """Publish, and return a number that joins `confirmed` once the broker has the message."""
        number = self._publish(topic, payload, 1, retain)
        self._awaited.add(number)
        return number

    def work(self, seconds: float) -> None:
        """Send and receive, waiting at most this long for the network."""
        outcome = self._client.loop(seconds)
        if self._refusal:
            raise UserError(self._refusal)
        if outcome != mqtt.MQTT_ERR_SUCCESS:
            raise ConnectionError(mqtt.error_string(outcome))

    def say_goodbye(self) -> None:
        """Replace the last will with word of an orderly stop."""
        number = self.deliver(STATUS, STOPPED, retain=True)
        while number not in self.confirmed:
            self.work(0.1)
        self._client.disconnect()

    def close(self) -> None:
        """Hang up."""
        if connection := self._client.socket():
            connection.close()

    def _publish(self, topic: str, payload: bytes, qos: int, retain: bool) -> int:
        return self._client.publish(f'{self._root}/{topic}', payload, qos, retain).mid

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

    def _on_connect(self, _: Any, __: Any, ___: Any, reason: ReasonCode, ____: Any) -> None:
        if reason.is_failure:
            self._refusal = f'it refuses the connection: {reason}'
        else:
            self._greeting = self._publish(STATUS, ONLINE, 1, retain=True)

    def _on_publish(self, _: Any, __: Any, number: int, reason: ReasonCode, ___: Any) -> None:
        if reason.is_failure:  # MQTT 3 would confirm a message that the broker has dropped
            self._refusal = f'it refuses messages under {self._root}: {reason}'
        elif number == self._greeting:
            self.accepted = True
        elif number in self._awaited:
            self._awaited.remove(number)
            self.confirmed.add(number)
