"""The filter's parameters."""

from dataclasses import dataclass

from rssi_common.settings import NodeSettings, setting
from rssi_filter.gaussian import SIGMAS, SIGMAS_LIMITS, WINDOW, WINDOW_LIMITS


@dataclass(frozen=True)
class FilterSettings(NodeSettings):
    """The `filter` section of the vehicle file. It must match how the model was trained."""

    NODE = 'filter'

    window: int = setting(WINDOW, "Rounds in each tag's sliding window.", limits=WINDOW_LIMITS)
    sigmas: float = setting(
        SIGMAS,
        "Readings further than this many standard deviations from the window's mean are dropped.",
        limits=SIGMAS_LIMITS,
    )
