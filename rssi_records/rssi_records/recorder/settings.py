"""The recorder's parameters."""

from dataclasses import dataclass

from rssi_common.settings import NodeSettings, setting


@dataclass(frozen=True)
class RecorderSettings(NodeSettings):
    """The recorder's parameters. Bags go in `bags`, in the vehicle's data folder."""

    NODE = 'recorder'

    enabled: bool = setting(True, 'Whether to record. The journal is kept in any case.')
    split_s: float = setting(300.0, 'Start a new bag this often.', limits=(1, 3600))
    budget_mb: float = setting(
        4000.0, 'Beyond this size, the oldest bags are deleted.', limits=(0.01, 1e8)
    )
    keep_s: float = setting(
        600.0,
        'This much recording before and after the start of an alarm is never deleted.',
        limits=(0, 1e6),
    )
    reserve_mb: float = setting(
        50.0,
        'Recording pauses when the disk has less than this free, which leaves it to the journal.',
        limits=(0, 1e8),
    )
    derived: bool = setting(
        False,
        'Also record `scans_filtered` and `region`, for other tools. Replay does not need them.',
    )

    @property
    def wanted(self) -> bool:
        return self.enabled
