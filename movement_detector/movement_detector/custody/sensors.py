"""The door, the position and other modules' alarms. None of them can silence anything."""

from movement_detector.settings import DetectorSettings
from rssi_common.events import Position

DOOR = 'door_open'
FIX = 'fix'


class SensorInputs:
    """The newest value of each optional input, and its age."""

    def __init__(self, settings: DetectorSettings) -> None:
        self.door_open: bool | None = None
        self.external: dict[str, bool | None] = dict.fromkeys(settings.external_alarms)
        self._stale_s = settings.input_stale_s
        self._position: Position | None = None
        expected = [DOOR] * settings.door_sensor + [FIX] * settings.position_sensor
        self._heard_at = dict.fromkeys([*expected, *map(_topic, self.external)], 0.0)

    def on_door(self, is_open: bool, now: float) -> None:
        self.door_open, self._heard_at[DOOR] = is_open, now

    def on_fix(self, position: Position | None, now: float) -> None:
        """Note a position. A receiver that has no fix is expected from now on, but is stale."""
        self._heard_at.setdefault(FIX, now)
        if position:
            self._position, self._heard_at[FIX] = position, now

    def on_external(self, name: str, raised: bool, now: float) -> None:
        self.external[name], self._heard_at[_topic(name)] = raised, now

    def shift_deadlines(self, gap_s: float) -> None:
        """Leave out an outage, during which inputs came but the guard's time stood still."""
        self._heard_at = {topic: at + gap_s for topic, at in self._heard_at.items()}

    def position(self, now: float) -> Position | None:
        """Return where the vehicle is, unless that is stale."""
        return self._position if FIX not in self.stale(now) else None

    def has_door_switch(self, now: float) -> bool:
        """Return whether a door switch is reporting."""
        return self.door_open is not None and DOOR not in self.stale(now)

    def stale(self, now: float) -> list[str]:
        """Return the topics that are expected and silent."""
        return [topic for topic, at in self._heard_at.items() if now - at >= self._stale_s]


def _topic(name: str) -> str:
    return f'external/{name}'
