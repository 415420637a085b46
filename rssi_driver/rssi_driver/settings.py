"""The driver's parameters."""

from dataclasses import dataclass

from rssi_common.settings import NodeSettings, setting


@dataclass(frozen=True)
class DriverSettings(NodeSettings):
    """The `driver` section of the vehicle file."""

    NODE = 'driver'

    host: str = setting('', 'The IPv4 address to listen on. Empty for network.address.')
    port: int = setting(5730, 'The TCP port that boards connect to.', limits=(1, 65535))
    max_delay_s: float = setting(
        5.0,
        'A round counts as backlog, not as live, if the challenge that it echoes is older than '
        'this. A scanning tag gets 3 s more.',
        limits=(2, 30),
    )
    max_strangers: int = setting(
        512,
        'Connections that may be open without having proved a key. One more closes the idlest.',
        limits=(8, 4096),
    )
    max_batch_hz: float = setting(
        50.0,
        'Batches a second, at most. More lowers the delay and costs processor time in every node.',
        limits=(5, 200),
    )
