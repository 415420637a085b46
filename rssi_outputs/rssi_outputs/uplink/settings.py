"""The uplink's parameters."""

from dataclasses import dataclass

from rssi_common.mqtt import DEFAULT_PREFIX, check_host, check_prefix
from rssi_common.settings import NodeSettings, setting

_LOOPBACK = ('localhost', '127.0.0.1', '::1')


@dataclass(frozen=True)
class UplinkSettings(NodeSettings):
    """The uplink is started once it has a `host`. Paths count from the vehicle file's folder."""

    NODE = 'uplink'

    host: str = setting('', "The MQTT broker's name or address.")
    port: int = setting(8883, "The broker's port.", limits=(1, 65535))
    tls: bool = setting(True, 'May be false only for a broker on this computer, such as a bridge.')
    ca_file: str = setting('', "The authority of the broker's certificate. Empty for the system's.")
    username: str = setting('', "The vehicle's account at the broker.")
    password_file: str = setting('', 'A file with the password, readable by its owner alone.')
    certificate_file: str = setting('', "The vehicle's certificate, if the broker asks for one.")
    key_file: str = setting('', "That certificate's key, readable by its owner alone.")
    client_id: str = setting('', "The MQTT client id. Empty for one made from the vehicle's name.")
    prefix: str = setting(DEFAULT_PREFIX, "Topics are <prefix>/<the vehicle's name>/<topic>.")
    resend: bool = setting(
        False, 'Send events again when the control centre asks for them on the topic `resend`.'
    )
    heartbeat_s: float = setting(5.0, 'Seconds between heartbeats.', limits=(0.2, 3600))
    keepalive_s: int = setting(
        10, 'The broker sends the last will after 1.5 times this much silence.', limits=(2, 3600)
    )
    max_packet_bytes: int = setting(
        1_000_000,
        'The largest packet to send. A lower limit that the broker announces applies too.',
        limits=(1024, 268_435_455),
    )
    outage_s: float = setting(
        60.0, 'A broker that is out of reach for this long is a fault.', limits=(0, 86_400)
    )

    def __post_init__(self) -> None:
        check_host(self.host)
        if self.host and not self.tls and self.host not in _LOOPBACK:
            raise ValueError('tls may be false only for a broker on this computer')
        if self.password_file and not self.username:
            raise ValueError('password_file needs a username')
        if bool(self.certificate_file) != bool(self.key_file):
            raise ValueError('certificate_file and key_file go together')
        check_prefix(self.prefix)

    @property
    def wanted(self) -> bool:
        return bool(self.host)
