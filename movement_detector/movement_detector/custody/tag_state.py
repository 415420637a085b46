"""What is known of a package's tag from its reports. Times are seconds on one steady clock."""

import math

from movement_detector.custody.backlog import BacklogCheck
from movement_detector.inference.flags import DetectionFlag
from movement_detector.settings import DetectorSettings

# Plain integers, since operations on the flags themselves are slow.
INSIDE = DetectionFlag.INSIDE.value
OUTSIDE = DetectionFlag.OUTSIDE.value
SHIELDED = DetectionFlag.SHIELDED.value
AWAY = OUTSIDE | SHIELDED


def silence_limits(settings: DetectorSettings, round_s: float) -> tuple[float, float]:
    """Return the seconds of silence that make a warning and an alarm, for this round period."""
    return max(settings.silence_warning_s, 3 * round_s), max(settings.silence_alarm_s, 6 * round_s)


def is_inside(flags: int | None) -> bool:
    """Return whether a round confirms that its tag is inside."""
    return (flags or 0) & (INSIDE | AWAY) == INSIDE


class TagState:
    """The newest reports of one tag, and the times from which its timeouts run."""

    def __init__(self, settings: DetectorSettings, now: float) -> None:
        self.warning_s, self.alarm_s = silence_limits(settings, 0.0)
        self.heard_at = now
        self.return_by = math.inf  # finite from a start until the tag is heard
        self.was_silent = False
        self.flags: int | None = None  # of the newest usable round
        self.flags_since = now
        self.confirmed = False  # inside, since it was armed or since a start
        self.unconfirmed_since = now  # its last round inside, its arming, or its return
        self.resting_since = math.inf
        self.lost_anchors = 0  # a bit for each that it ought to hear; 0 unless guarded and aboard
        self.region = ''
        self.battery_v = math.nan
        self.seal_broken: bool | None = None
        self.backlog = BacklogCheck()
        self._settings, self._round_s = settings, 0.0

    @property
    def round_s(self) -> float:
        """The time between its rounds, which sets `warning_s` and `alarm_s` for its silence."""
        return self._round_s

    @round_s.setter
    def round_s(self, seconds: float) -> None:
        self._round_s = seconds
        self.warning_s, self.alarm_s = silence_limits(self._settings, seconds)

    @property
    def is_awaited(self) -> bool:
        """Whether it has not been heard since a start."""
        return self.return_by < math.inf

    def has(self, flags: int) -> bool:
        """Return whether its newest usable round has any of these flags."""
        return bool((self.flags or 0) & flags)

    def is_reporting(self, now: float) -> bool:
        return self.flags is not None and now - self.heard_at < self.warning_s

    def reads_inside(self, now: float) -> bool:
        return is_inside(self.flags) and self.is_reporting(now)

    def on_rounds(self, start: float, end: float, flags: int) -> None:
        """Note when a run of usable rounds was heard, and whether the package was at rest."""
        if flags != INSIDE or not self.is_reporting(start):
            self.resting_since = math.inf
        if flags == INSIDE:
            self.resting_since = min(self.resting_since, start)
        self.backlog.on_live(start, end, self._round_s)
        self.heard_at = end

    def shift_deadlines(self, gap_s: float, now: float) -> None:
        """Leave an outage of the monitoring out of the tag's silence."""
        self.heard_at = min(self.heard_at + gap_s, now)  # it may have been listed meanwhile
        self.unconfirmed_since = min(self.unconfirmed_since + gap_s, now)
        self.resting_since = math.inf
