"""The ESP32 boards of a vehicle, as its vehicle file describes them."""

from dataclasses import dataclass
from ipaddress import IPv4Address

from rssi_common.settings import setting

# Seconds between a tag's rounds. A mode's place in this order is its number on the wire.
ROUND_S = {'beacon': 0.2, 'duty': 1.0, 'scan': 2.5}
MAX_SSID_BYTES = 32
MAX_CHANNEL = 11  # of MicroPython's country setting. A file with 12 or 13 still opens


def _check_ssid(ssid: str) -> None:
    if len(ssid.encode()) > MAX_SSID_BYTES:
        raise ValueError(f'ssid must have at most {MAX_SSID_BYTES} bytes')


@dataclass(frozen=True)
class Anchor:
    """A transmitter that is fixed to the cargo box. Its name is its column in readings files."""

    name: str
    position_m: tuple[float, ...] = setting(
        (),
        'x forward from the door sill, y left from the middle, z up from the ground. For drawing '
        'and for the guided survey.',
        limits=(-100, 100),
    )
    ssid: str = setting(
        '',
        'The access point that scanning tags look for. Empty for a name made from its key, which '
        'no other vehicle shares.',
    )
    heartbeat: bool = setting(
        True,
        "Whether it joins the vehicle's Wi-Fi to report that it is alive. Turn this off for one "
        'that is out of reach, and provision it again: each attempt costs beacons.',
    )

    def __post_init__(self) -> None:
        if len(self.position_m) not in (0, 3):
            raise ValueError('position_m needs three numbers: [x, y, z]')
        _check_ssid(self.ssid)


@dataclass(frozen=True)
class Tag:
    """A board that measures the anchors. One that no package names is a spare or survey tag."""

    name: str
    mode: str = setting(
        'beacon',
        'How the tag measures: five rounds a second, one a second to save its battery, or the '
        "paper's Wi-Fi scans.",
        choices=tuple(ROUND_S),
    )
    serial: str = setting('', 'The serial port of a wired tag. Empty for a tag on Wi-Fi.')
    seal: int = setting(
        0,
        'The number of the seal loop that is fitted; 0 for none. A broken seal stays broken until '
        'this number changes.',
        limits=(0, 999_999_999),
    )
    plain: bool = setting(
        False,
        "Take the paper's unauthenticated lines for this tag. Anyone who reaches the driver can "
        'then report it as inside.',
    )

    @property
    def round_s(self) -> float:
        """Seconds between its rounds."""
        return ROUND_S[self.mode]


@dataclass(frozen=True)
class Network:
    """What boards need to reach the vehicle computer. After a change, provision them again."""

    address: str = setting('127.0.0.1', "The vehicle computer's IPv4 address on the boards' Wi-Fi.")
    ssid: str = setting('rssi-guard', "The vehicle's access point.")
    channel: int = setting(
        6,
        f'Its fixed channel, which the anchors share. `provision` accepts 1 to {MAX_CHANNEL}.',
        limits=(1, 13),
    )
    power_dbm: int = setting(
        8,
        "The anchors' transmit power. The chip rounds it down to 2, 5, 7, 8.5, 11, 13, 14, 15, "
        '16.5, 18 or 20.',
        limits=(2, 20),
    )
    firmware: str = setting(
        '',
        'What the boards ran when the vehicle was surveyed. Other firmware may read differently, '
        'so it is a fault. `rssi-guard provision` fills this in.',
    )

    def __post_init__(self) -> None:
        _check_ssid(self.ssid)
        try:
            IPv4Address(self.address)
        except ValueError:
            raise ValueError('address must be like 10.42.0.1') from None
