"""The filter's parameters."""

from dataclasses import dataclass

from rssi_common.settings import NodeSettings, setting
from rssi_filter.gaussian import SIGMAS, WINDOW


@dataclass(frozen=True)
class FilterSettings(NodeSettings):
    """Both must be those that the model was trained with."""

    NODE = 'filter'

    window: int = setting(WINDOW, "Rounds in each tag's sliding window.", limits=(1, 200))
    sigmas: float = setting(
        SIGMAS,
        "Readings further than this many standard deviations from the window's mean are dropped.",
        limits=(0.1, 10),
    )
