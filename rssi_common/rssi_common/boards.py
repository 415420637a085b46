"""The ESP32 boards of a vehicle, as its vehicle file describes them."""

from dataclasses import dataclass

from rssi_common.settings import setting

# Seconds between a tag's rounds.
ROUND_S = {'beacon': 0.2, 'duty': 1.0, 'scan': 2.5}


@dataclass(frozen=True)
class Anchor:
    """A transmitter that is fixed to the cargo box. Its name is its column in readings files."""

    name: str
    position_m: tuple[float, ...] = setting(
        (),
        'x forward from the door sill, y left from the middle, z up from the ground. Only for '
        'drawing.',
        limits=(-100, 100),
    )

    def __post_init__(self) -> None:
        if len(self.position_m) not in (0, 3):
            raise ValueError('position_m needs three numbers: [x, y, z]')


@dataclass(frozen=True)
class Tag:
    """A board that measures the anchors. One that no package names is a spare or survey tag."""

    name: str
    mode: str = setting('beacon', 'How the tag measures.', choices=tuple(ROUND_S))
    serial: str = setting('', 'The serial port of a wired tag. Empty for a tag on Wi-Fi.')

    @property
    def round_s(self) -> float:
        """Seconds between its rounds."""
        return ROUND_S[self.mode]


@dataclass(frozen=True)
class Network:
    """What boards need to reach the vehicle computer."""
