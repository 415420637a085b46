"""The console's section of the vehicle file."""

from dataclasses import dataclass
from ipaddress import ip_address

from rssi_common.settings import NodeSettings, setting


@dataclass(frozen=True)
class ConsoleSettings(NodeSettings):
    """The settings of the console: where the page is served, and to whom."""

    NODE = 'console'

    enabled: bool = setting(True, 'Whether to serve the cab console.')
    host: str = setting(
        '127.0.0.1', 'The IP address to listen on. Beyond loopback, reading needs a login too.'
    )
    port: int = setting(8770, 'The TCP port. 0 takes any free one.', limits=(0, 65535))
    names: str = setting(
        '',
        'Host names by which browsers reach the console, with spaces between them. IP addresses '
        'and localhost always work. With any name here, reading needs a login.',
    )
    certificate: str = setting(
        '',
        'A PEM file with a certificate and its key, to serve HTTPS. Without one, a console that '
        'listens beyond loopback makes its own.',
    )
    login_s: float = setting(
        900.0,
        'After this long without an action, the next one asks for the secret again.',
        limits=(1, 86400),
    )
    demo: bool = setting(False, 'Show the controls of `rssi-guard demo`.')

    def __post_init__(self) -> None:
        try:
            ip_address(self.host)
        except ValueError:
            raise ValueError(
                f'host must be an IP address such as 127.0.0.1, not "{self.host}"'
            ) from None

    @property
    def wanted(self) -> bool:
        return self.enabled

    @property
    def local_only(self) -> bool:
        """Whether only this computer can reach the console. A name implies a proxy."""
        return ip_address(self.host).is_loopback and not self.names

    @property
    def https(self) -> bool:
        """Whether the console serves HTTPS, and nothing in clear."""
        return bool(self.certificate) or not ip_address(self.host).is_loopback

    def url(self, port: int) -> str:
        """Return the page's address on this computer."""
        address = ip_address(self.host)
        host = f'[{address}]' if address.version == 6 else str(address)
        scheme = 'https' if self.https else 'http'
        return f'{scheme}://{"localhost" if address.is_unspecified else host}:{port}/'
