"""The markers' section of the vehicle file."""

from dataclasses import dataclass

from rssi_common.settings import NodeSettings, setting


@dataclass(frozen=True)
class MarkersSettings(NodeSettings):
    """Whether and where to draw."""

    NODE = 'markers'

    enabled: bool = setting(False, 'Whether to publish `markers` for RViz.')
    frame: str = setting(
        'base_link', 'The frame whose origin is on the ground below the middle of the door sill.'
    )

    @property
    def wanted(self) -> bool:
        return self.enabled
