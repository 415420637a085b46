"""The custody of one package, and the conditions that follow from what its tag reports.

    WAITING --steadily inside, or `arm`--> GUARDED --`release`--> RELEASED --time--> WAITING

`deliver` ends any of them. Times are seconds on one steady clock. A timeout is dated when it fell
due, however late that is noticed, so a file and a live stream give the same events.
"""

import math
from typing import Any

from movement_detector.events import Event, Kind, Sighting
from movement_detector.guard.conditions import Conditions, Outbox
from movement_detector.settings import DetectorSettings
from movement_detector.signs import Sign
from rssi_common.causes import Cause, Custody, Level

# Times that differ by less are the same, whichever way a file rounded them.
SAME_TIME_S = 1e-4

BACKLOG_AWAY_S = 1.9

_LINK_GAP_S = 1.0
_INSIDE = Sign.INSIDE.value
_ALARMS = {Sign.OUTSIDE.value: Cause.OUTSIDE, Sign.SHIELDED.value: Cause.SHIELDED}
_WARNINGS = {
    Sign.DOUBTFUL.value: Cause.DOUBTFUL,
    Sign.HANDLED.value: Cause.HANDLED,
    Sign.UNKNOWN.value: Cause.UNKNOWN_PLACE,
    Sign.FROZEN.value: Cause.FROZEN_READINGS,
}
_AWAY = sum(_ALARMS)
_RECHARGED_V = 0.15


def silence_limits(settings: DetectorSettings, round_s: float) -> tuple[float, float]:
    """Return the seconds of silence that make a warning and an alarm, for a tag of this pace."""
    return max(settings.silence_warning_s, 3 * round_s), max(settings.silence_alarm_s, 6 * round_s)


class PackageGuard:
    """Listed at `now`, and waiting."""

    def __init__(
        self, name: str, tag: str, settings: DetectorSettings, outbox: Outbox, now: float
    ) -> None:
        self.name, self.tag, self.shipment = name, tag, ''
        self.conditions = Conditions(self)
        self.custody = Custody.WAITING
        self.round_s = 0.0
        self.released_until = 0.0
        self.return_by = math.inf  # finite from a start until the tag is heard
        self.heard_at = now
        self.signs: int | None = None  # of the newest usable round
        self.lost_anchors = 0  # a bit for each that it ought to hear; 0 unless guarded and aboard
        self.region = ''
        self.battery_v = math.nan
        self.seal_broken: bool | None = None
        self.last_inside: Sighting | None = None
        self._settings, self._outbox = settings, outbox
        self._since = now  # of the present custody
        self._arm_at = self._resting_since = math.inf
        self._seen = self._was_silent = False
        self._confirmed = False  # inside, since it was armed or since a start
        # Live rounds ran up to `_judged_to`, and after the latest gap from one time to another.
        self._judged_to = self._live_from = self._live_to = -math.inf
        self._backlog_away_since = math.inf

    def emit(self, kind: Kind, at: float, **fields: Any) -> Event:
        fields |= {'package': self.name, 'tag': self.tag, 'shipment': self.shipment}
        event = Event(kind.value, at, last_inside=self.last_inside, **fields)
        self._outbox.events.append(event)
        self.touch()
        return event

    def touch(self) -> None:
        self._outbox.changed.add(self.name)

    @property
    def level(self) -> Level:
        """Nothing but a guarded package that has been confirmed inside is normal."""
        level = self.conditions.level
        known = self.custody is Custody.GUARDED and self._confirmed
        return level if known or level > Level.NORMAL else Level.UNKNOWN

    def release_remaining_s(self, now: float) -> float:
        return max(0.0, self.released_until - now) if self.custody is Custody.RELEASED else 0.0

    def is_reporting(self, now: float) -> bool:
        limit_s, _ = silence_limits(self._settings, self.round_s)
        return self.signs is not None and now - self.heard_at < limit_s

    def arm(self, at: float, operator: str = '', detail: str = '') -> None:
        if self.custody is not Custody.GUARDED:
            self._enter(Custody.GUARDED, at)
            self._confirmed = self.is_reporting(at) and bool((self.signs or 0) & _INSIDE)
        self.emit(Kind.ARMED, at, operator_name=operator, detail=detail)
        self._show_signs(at)
        self._show_seal(at)

    def release(self, at: float, duration_s: float, operator: str, reason: str) -> None:
        self.emit(Kind.RELEASED, at, operator_name=operator, detail=reason, duration_s=duration_s)
        self._enter(Custody.RELEASED, at)
        self.released_until = at + duration_s

    def deliver(self, at: float, operator: str, reason: str) -> None:
        self.emit(Kind.DELIVERED, at, operator_name=operator, detail=reason)
        self._enter(Custody.DELIVERED, at)
        self.conditions.end(Level.FAULT, Cause.LOW_BATTERY, at)

    def restore(self, custody: Custody) -> None:
        """Take up the custody from before a restart. A tag's backlog may reach back to then."""
        self.custody = custody
        self.touch()
        if custody is Custody.GUARDED:
            self._since, self._was_silent = -math.inf, True

    def expect_back(self, by: float) -> None:
        """Give a guarded tag time to return after a start. A further start gives it no more."""
        if self.custody is Custody.GUARDED:
            self.return_by, self._was_silent = min(self.return_by, by), True
            self._confirmed = False
            self.touch()

    def excuse(self, gap_s: float, now: float) -> None:
        """Leave a time in which nobody listened out of the tag's silence."""
        self.heard_at = min(self.heard_at + gap_s, now)  # it may have been listed meanwhile
        self._resting_since = math.inf

    def postpone(self, gap_s: float, now: float) -> None:
        """Leave a long outage out of the time to come back, or to be armed."""
        self.return_by += gap_s
        if self.custody is Custody.WAITING:
            self._since = min(self._since + gap_s, now)

    def see(self, at: float) -> None:
        """Note a round, usable or not."""
        if not self._seen and self._settings.arm_after_s:
            self._arm_at = at + self._settings.arm_after_s
        self._seen = True

    def observe(self, start: float, end: float, signs: int, lost_anchors: int) -> None:
        """Take a run of usable rounds that are all alike and have no gap between them."""
        self.see(start)
        self.advance(start - 2 * SAME_TIME_S)
        if signs != _INSIDE or not self.is_reporting(start):
            self._resting_since = math.inf
        if signs == _INSIDE:
            self._resting_since = min(self._resting_since, start)
        if start - self._live_to > _LINK_GAP_S + self.round_s:
            self._judged_to, self._live_from = self._live_to, start
        self.heard_at = self._live_to = end
        if self._was_silent:
            self._end_silence(start)
        if signs != self.signs:
            self.signs = signs
            self._show_signs(start)
        self.advance(end)
        if signs & _INSIDE and not self._confirmed:
            self._confirmed = True
            self.touch()
        aboard = self.custody is Custody.GUARDED and not signs & _AWAY
        self.lost_anchors = lost_anchors if aboard else 0

    def observe_backlog(self, at: float, signs: int, seal_broken: bool) -> None:
        """Take a round that came late. It can raise an alarm, and nothing else.

        It is judged without the tag's past, so it counts only for a time that no live round
        covered, and only if the next ones agree.
        """
        if self.custody is not Custody.GUARDED or at < self._since:
            return
        if not signs & _AWAY or self._live_from <= at <= self._live_to or at < self._judged_to:
            self._backlog_away_since = math.inf
        elif not 0 <= at - self._backlog_away_since <= 2 * BACKLOG_AWAY_S:
            self._backlog_away_since = at
        elif at - self._backlog_away_since >= BACKLOG_AWAY_S:
            self._raise_alarms(at, signs, 'while its link was down')
            self.signs = None  # so that the next live round is weighed afresh
        if seal_broken:
            self.observe_tag(at, self.battery_v, seal_broken)

    def observe_tag(self, at: float, battery_v: float, seal_broken: bool) -> None:
        """Take what a tag says about itself."""
        self.battery_v = battery_v
        if battery_v < self._settings.low_battery_v and self.custody is not Custody.DELIVERED:
            self.conditions.begin(Level.FAULT, Cause.LOW_BATTERY, at, detail=f'{battery_v:.2f} V')
        elif battery_v > self._settings.low_battery_v + _RECHARGED_V:
            self.conditions.end(Level.FAULT, Cause.LOW_BATTERY, at)
        if seal_broken != self.seal_broken:
            self.seal_broken = seal_broken
            self._show_seal(at)

    def advance(self, now: float) -> None:
        """Let every timeout up to `now` take effect."""
        now += SAME_TIME_S
        if self.custody is Custody.RELEASED and now >= self.released_until:
            self._enter(Custody.WAITING, self.released_until)
            self.emit(Kind.RELEASE_ENDED, self.released_until)
        if self.custody is Custody.WAITING:
            self._wait(now)
        if self.custody is Custody.GUARDED and (
            self._was_silent or now - self.heard_at >= self._settings.silence_warning_s
        ):
            self._check_silence(now)

    def _enter(self, custody: Custody, at: float) -> None:
        self.custody, self._since = custody, at
        self._arm_at = self._resting_since = self.return_by = math.inf
        self.conditions.end(Level.FAULT, Cause.NOT_ARMED, at)
        if custody is not Custody.GUARDED:
            self.lost_anchors = 0
            self.conditions.end_all(at, Level.ALARM, Level.WARNING)

    def _wait(self, now: float) -> None:
        rested_at = self._resting_since + self._settings.steadily_inside_s
        overdue_at = self._since + self._settings.waiting_fault_s
        if now >= self._arm_at:
            self.arm(self._arm_at, detail='on time, wherever it is')
        elif self._arm_at == math.inf and self.heard_at + SAME_TIME_S >= rested_at:
            self.arm(rested_at, detail='steadily inside')
        elif now >= overdue_at:
            self.conditions.begin(Level.FAULT, Cause.NOT_ARMED, overdue_at)

    def _check_silence(self, now: float) -> None:
        if self.return_by < math.inf:
            if now >= self.return_by:
                self.conditions.begin(Level.ALARM, Cause.NOT_RETURNED, self.return_by)
            return
        limits = silence_limits(self._settings, self.round_s)
        for level, limit_s in zip((Level.WARNING, Level.ALARM), limits, strict=True):
            if now >= self.heard_at + limit_s:
                self._was_silent = True
                self.conditions.begin(
                    level, Cause.SILENT, max(self.heard_at + limit_s, self._since)
                )

    def _end_silence(self, at: float) -> None:
        self._was_silent, self.return_by = False, math.inf
        self.conditions.end(Level.WARNING, Cause.SILENT, at)
        self.conditions.end(Level.ALARM, Cause.SILENT, at)
        self.conditions.end(Level.ALARM, Cause.NOT_RETURNED, at)
        self.touch()

    def _show_signs(self, at: float) -> None:
        if self.custody is not Custody.GUARDED or self.signs is None:
            return
        self._raise_alarms(at, self.signs)
        if self.signs & (_INSIDE | _AWAY) == _INSIDE:  # only a confirmation ends an alarm's cause
            for cause in _ALARMS.values():
                self.conditions.end(Level.ALARM, cause, at)
        for sign, cause in _WARNINGS.items():
            change = self.conditions.begin if self.signs & sign else self.conditions.end
            change(Level.WARNING, cause, at)

    def _raise_alarms(self, at: float, signs: int, detail: str = '') -> None:
        for sign, cause in _ALARMS.items():
            if signs & sign:
                self.conditions.begin(Level.ALARM, cause, at, detail=detail)

    def _show_seal(self, at: float) -> None:
        if self.custody is Custody.GUARDED and self.seal_broken is not None:
            change = self.conditions.begin if self.seal_broken else self.conditions.end
            change(Level.ALARM, Cause.SEAL_BROKEN, at)
