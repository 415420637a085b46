"""When the siren sounds. Time is an argument, on any clock that never steps."""

from rssi_outputs.siren.settings import SirenSettings

ALARM = 'alarm'
NO_HEARTBEAT = 'no_heartbeat'
TEST = 'test'


class SirenDecision:
    """The rule: sound on an unacknowledged alarm, and when the detector stops reporting."""

    def __init__(self, settings: SirenSettings, now_s: float) -> None:
        self._heartbeat_s = settings.heartbeat_s
        self._due_s = now_s + settings.start_s
        self._sounding = False

    def update(self, sounding: bool, now_s: float) -> None:
        """Store the detector's state."""
        self._sounding = sounding
        self._due_s = now_s + self._heartbeat_s

    def reason(self, now_s: float) -> str:
        """Return why the siren must sound now. Empty if it must not."""
        if self._sounding:
            return ALARM
        return NO_HEARTBEAT if now_s > self._due_s else ''
