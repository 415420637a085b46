"""The dose node's parameters."""

from dataclasses import dataclass

from rssi_common.settings import NodeSettings, setting

SERIAL_COUNTERS = ('gq-rfc1201', 'gq-rfc1801', 'mightyohm')


@dataclass(frozen=True)
class DoseSettings(NodeSettings):
    """The dose node is started once it has a `counter`."""

    NODE = 'dose'

    counter: str = setting(
        'none',
        "The protocol of the counter on `serial`, or `topic` for each second's counts on `counts`.",
        choices=('none', 'topic', *SERIAL_COUNTERS),
    )
    serial: str = setting('', "The counter's serial port, such as /dev/serial/by-id/usb-counter.")
    baud: int = setting(
        0, "The port's speed. 0 is 115200 for GQ and 9600 for MightyOhm.", limits=(0, 4_000_000)
    )
    background_cps: float = setting(
        0.5,
        'The usual counts a second with an empty cargo box. Half to twice this is allowed for.',
        limits=(0.01, 10_000),
    )
    saturation_cps: int = setting(
        5000, 'From this count rate on, the counter is not trusted.', limits=(10, 100_000_000)
    )
    cpm_per_usv_h: float = setting(
        0.0,
        'Counts a minute at 1 µSv/h, from the data sheet. With 0, no dose rate is shown.',
        limits=(0, 1e8),
    )
    learn_s: int = setting(
        30, "How long the load's count rate is measured before it is watched.", limits=(10, 240)
    )
    settle_s: float = setting(
        60.0,
        'After a delivery, the time to carry the package away before the rate is learned again.',
        limits=(0, 3600),
    )
    restack_loss: float = setting(
        0.3,
        'The share of the count rate that moved packages may lose, in all, with only a warning.',
        limits=(0, 0.9),
    )

    def __post_init__(self) -> None:
        if self.counter in SERIAL_COUNTERS and not self.serial:
            raise ValueError(f'counter {self.counter} needs serial, the name of its port')
        if self.serial and self.counter not in SERIAL_COUNTERS:
            raise ValueError(f'serial needs counter: one of {", ".join(SERIAL_COUNTERS)}')

    @property
    def wanted(self) -> bool:
        return self.counter != 'none'
