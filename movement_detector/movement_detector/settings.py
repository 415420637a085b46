"""The detector's parameters."""

import re
from dataclasses import dataclass

from rssi_common.settings import NodeSettings, setting

MAX_RELEASE_S = 24 * 3600


@dataclass(frozen=True)
class DetectorSettings(NodeSettings):
    """What makes a removal is in the model. These are the timeouts and the other sensors."""

    NODE = 'detector'

    silence_warning_s: float = setting(
        2.0,
        'A guarded tag with nothing usable for this long, and for three of its rounds, is a '
        'warning.',
        limits=(0.5, 600),
    )
    silence_alarm_s: float = setting(
        10.0,
        'For this long, and for six of its rounds, it is an alarm. A Wi-Fi reconnect may take 9 s.',
        limits=(1, 600),
    )
    monitoring_alarm_s: float = setting(
        8.0, 'An outage of the driver or the filter becomes an alarm after this.', limits=(2, 600)
    )
    return_s: float = setting(
        60.0,
        'After a start, guarded tags have this long to come back. The access point boots too.',
        limits=(1, 600),
    )
    steadily_inside_s: float = setting(
        2.0, 'A waiting package is armed once it has rested inside this long.', limits=(0.5, 3600)
    )
    arm_after_s: float = setting(
        0.0,
        'If above 0, a package is armed this long after its first round instead, wherever it is. '
        '`rssi-guard detect` uses 15.',
        limits=(0, 3600),
    )
    waiting_fault_s: float = setting(
        60.0, 'A package that has waited this long to be armed is a fault.', limits=(1, 3600)
    )
    disarm_s: float = setting(
        1800.0, 'How long `disarm` lasts, unless it says.', limits=(1, MAX_RELEASE_S)
    )
    removal_s: float = setting(
        300.0, 'How long `authorize_removal` lasts, unless it says.', limits=(1, MAX_RELEASE_S)
    )
    sign_off_s: float = setting(
        900.0,
        'A package that is signed off has this long to leave, unless `disarm` says.',
        limits=(1, MAX_RELEASE_S),
    )
    release_warning_s: float = setting(
        60.0,
        'A release or sign-off that is about to end wrongly is a warning for this long, or for its '
        'second half if that is shorter.',
        limits=(1, 3600),
    )
    low_battery_v: float = setting(3.5, "A tag's battery below this is a fault.", limits=(0, 5))
    battery_life_h: float = setting(
        13.0, 'How long a full battery lasts in the mode that the tags use.', limits=(1, 10_000)
    )
    trip_h: float = setting(
        8.0, 'The planned trip, which every battery must last at arming.', limits=(0, 10_000)
    )
    door_sensor: bool = setting(
        False, 'Expect `door_open` from the start. Otherwise it is expected once it has been seen.'
    )
    position_sensor: bool = setting(False, 'The same for `fix`.')
    input_stale_s: float = setting(
        10.0, 'An expected input that has been silent this long is a fault.', limits=(1, 3600)
    )
    external_alarms: tuple[str, ...] = setting(
        (), 'For each name here, true on `external/NAME` raises an alarm.'
    )
    expected_nodes: tuple[str, ...] = setting(
        (),
        'Nodes whose `node_status` is expected from the start. `rssi-guard run` and the launch '
        'files fill this in.',
    )
    replay: bool = setting(
        False,
        'Obey `operator_actions`, which need no credential. It needs `use_sim_time`, and only '
        '`rssi-guard replay` should set it.',
    )

    def __post_init__(self) -> None:
        if self.silence_warning_s > self.silence_alarm_s:
            raise ValueError('silence_warning_s must not be above silence_alarm_s')
        for name in self.external_alarms:
            if not re.fullmatch(r'[A-Za-z](_?[A-Za-z0-9]){0,60}', name):
                raise ValueError(f'"{name}" in external_alarms must be like dose_meter')
