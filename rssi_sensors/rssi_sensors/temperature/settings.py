"""The temperature node's parameters."""

from dataclasses import dataclass

from rssi_common.settings import NodeSettings, setting

LOWEST_C, HIGHEST_C = -273.15, 2000.0


@dataclass(frozen=True)
class TemperatureSettings(NodeSettings):
    """The temperature node is started once it has `min_c` or `max_c`."""

    NODE = 'temperature'

    min_c: float = setting(LOWEST_C, 'The lowest temperature, in °C.', limits=(LOWEST_C, HIGHEST_C))
    max_c: float = setting(
        HIGHEST_C, 'The highest temperature, in °C.', limits=(LOWEST_C, HIGHEST_C)
    )
    alarm_after_s: float = setting(
        60.0, 'Beyond a limit is a warning at once, and an alarm after this.', limits=(0, 86_400)
    )
    hysteresis_c: float = setting(
        0.5, 'A warning or alarm ends this far inside the limit.', limits=(0, 50)
    )
    stale_s: float = setting(10.0, 'No reading for this long is a fault.', limits=(2, 3600))

    def __post_init__(self) -> None:
        if self.max_c - self.min_c <= self.hysteresis_c:
            raise ValueError('max_c must be above min_c, by more than hysteresis_c')

    @property
    def wanted(self) -> bool:
        return self.min_c > LOWEST_C or self.max_c < HIGHEST_C
