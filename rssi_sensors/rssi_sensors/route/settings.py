"""The route node's section of the vehicle file."""

from dataclasses import dataclass

from rssi_common.settings import NodeSettings, setting


@dataclass(frozen=True)
class RouteSettings(NodeSettings):
    """How far and how long the vehicle may differ from its plan."""

    NODE = 'route'

    enabled: bool = setting(False, 'Whether to watch the route and the parked vehicle by `fix`.')
    corridor_m: float = setting(
        250.0, 'The vehicle may be this far to either side of the route.', limits=(50, 50_000)
    )
    stop_radius_m: float = setting(
        300.0, 'Within this distance of a stop, the vehicle is at that stop.', limits=(20, 50_000)
    )
    off_route_alarm_s: float = setting(
        50.0,
        'Outside the corridor, a warning comes after 7 s, and an alarm after this time. A longer '
        'jump of the fix is a false alarm.',
        limits=(7, 3600),
    )
    halt_warning_s: float = setting(
        1200.0, 'A halt away from any stop is a warning after this time.', limits=(1, 86_400)
    )
    halt_alarm_s: float = setting(3600.0, 'It is an alarm after this time.', limits=(1, 86_400))
    door_alarm_s: float = setting(
        20.0,
        'An open door away from any stop is a warning, and an alarm after this time.',
        limits=(0, 3600),
    )
    delivery_alarm_s: float = setting(
        50.0,
        'A delivery away from its stop is a warning, and an alarm after this time.',
        limits=(0, 3600),
    )
    fix_lost_s: float = setting(
        300.0, 'No fix for this long is a fault that names the last position.', limits=(1, 86_400)
    )
    parked_move_m: float = setting(
        16.0,
        'A parked vehicle that travels this far within 14 s is an alarm. Six times the noise of a '
        'fix is added.',
        limits=(5, 1000),
    )
    parked_radius_m: float = setting(
        75.0,
        'A parked vehicle that stays this far from its place for a minute is an alarm.',
        limits=(10, 10_000),
    )

    def __post_init__(self) -> None:
        if self.halt_warning_s > self.halt_alarm_s:
            raise ValueError('halt_warning_s must not be above halt_alarm_s')

    @property
    def wanted(self) -> bool:
        return self.enabled
