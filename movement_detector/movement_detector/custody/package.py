"""The custody of one package, and the conditions that follow from what its tag reports.

| From | On | To |
|---|---|---|
| waiting, delivered | steadily inside, or `arm` | guarded |
| waiting, guarded | `release`, `sign_off` | released, signed off |
| released, signed off | the time runs out, or `arm` | guarded, wherever it is |
| signed off | seen outside, or its tag was taken off | delivered |
| any but delivered | `declare_missing` | missing |
| missing | `recover` | guarded if it is inside, else waiting |

A package that was never guarded is waiting again when its release ends. Times are seconds on one
steady clock. A timeout is dated when it fell due, however late that is noticed, so a file and a
live stream give the same events.
"""

import math
from typing import Any

from movement_detector.custody.backlog import BacklogCheck
from movement_detector.custody.conditions import Conditions, PendingChanges
from movement_detector.custody.saved import SavedPackage
from movement_detector.inference.flags import DetectionFlag
from movement_detector.settings import DetectorSettings
from rssi_common.causes import Cause, Custody, Level
from rssi_common.events import Event, Kind, Sighting

# Times that differ by less are the same, whichever way a file rounded them.
SAME_TIME_S = 1e-4
# A package may read as outside while it is in a bag, and for up to 6 s as the bag comes off
# (simulated). So `outside` follows `shielded` only this long after that alarm was silenced.
UNWRAPPING_S = 10.0

TIMED = (Custody.RELEASED, Custody.SIGNED_OFF)
CLOSED = (Custody.DELIVERED, Custody.MISSING)

_INSIDE, _OUTSIDE = DetectionFlag.INSIDE.value, DetectionFlag.OUTSIDE.value
_ALARMS = {_OUTSIDE: Cause.OUTSIDE, DetectionFlag.SHIELDED.value: Cause.SHIELDED}
_WARNINGS = {
    DetectionFlag.DOUBTFUL.value: Cause.DOUBTFUL,
    DetectionFlag.HANDLED.value: Cause.HANDLED,
    DetectionFlag.UNKNOWN.value: Cause.UNKNOWN_PLACE,
    DetectionFlag.FROZEN.value: Cause.FROZEN_READINGS,
}
_AWAY = sum(_ALARMS)
_RECHARGED_V = 0.15


def silence_limits(settings: DetectorSettings, round_s: float) -> tuple[float, float]:
    """Return the seconds of silence that make a warning and an alarm, for a tag of this pace."""
    return max(settings.silence_warning_s, 3 * round_s), max(settings.silence_alarm_s, 6 * round_s)


def is_inside(signs: int | None) -> bool:
    """Return whether a round confirms that its tag is inside."""
    return (signs or 0) & (_INSIDE | _AWAY) == _INSIDE


class PackageGuard:
    """The state machine of one package. It starts as waiting, at `now`."""

    def __init__(
        self, name: str, tag: str, settings: DetectorSettings, outbox: PendingChanges, now: float
    ) -> None:
        self.name, self.tag, self.shipment, self.description = name, tag, '', ''
        self.conditions = Conditions(self)
        self.custody = Custody.WAITING
        self.listed = True  # the manifest has its name
        self.never_guarded = True
        self.tag_removed = False
        self.round_s = 0.0
        self.released_until = 0.0
        # The end, in wall time, of a release whose length rests on the clock at a restart.
        self.released_until_stamp = math.inf
        self.last_inside: Sighting | None = None
        self._settings, self._outbox = settings, outbox
        self._since = now  # of the present custody
        self._seen = False
        self._due_inside = False  # its release has ended, and it has not been inside since
        self._new_tag_was_inside = False
        self._forget_tag(now)

    def _forget_tag(self, now: float) -> None:
        self.return_by = math.inf  # finite from a start until the tag is heard
        self.heard_at = now
        self.signs: int | None = None  # of the newest usable round
        self.lost_anchors = 0  # a bit for each that it ought to hear; 0 unless guarded and aboard
        self.region = ''
        self.battery_v = math.nan
        self.seal_broken: bool | None = None
        self._signs_since = now
        self._outside_since = math.inf  # with no `shielded` alarm sounding
        self._unconfirmed_since = now  # its last round inside, its arming, or its tag's return
        self._arm_at = self._resting_since = math.inf
        self._was_silent = False
        self._confirmed = False  # inside, since it was armed or since a start
        self._backlog = BacklogCheck()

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

    @property
    def in_custody(self) -> bool:
        """Whether only an operator's act can take it off the list."""
        return not self.never_guarded and self.custody not in CLOSED

    def is_expected_aboard(self, now: float) -> bool:
        """Return whether the vehicle can be secure only while this package is guarded."""
        if self.custody is Custody.DELIVERED:
            return not self.tag_removed and self.reads_inside(now)
        return self.custody is not Custody.MISSING or self.listed

    def release_remaining_s(self, now: float) -> float:
        return max(0.0, self.released_until - now) if self.custody in TIMED else 0.0

    def is_reporting(self, now: float) -> bool:
        limit_s, _ = silence_limits(self._settings, self.round_s)
        return self.signs is not None and now - self.heard_at < limit_s

    def reads_inside(self, now: float) -> bool:
        return is_inside(self.signs) and self.is_reporting(now)

    # Changes of custody

    def arm(self, at: float, operator: str = '', detail: str = '') -> None:
        if self.custody is Custody.DELIVERED:  # a new journey; the delivery stands
            self.emit(Kind.LISTED, at, detail=self.description)
        if self.custody is not Custody.GUARDED:
            self._guard(at)
        self.emit(Kind.ARMED, at, operator_name=operator, detail=detail)
        self._show_signs(at)
        self._show_seal(at)

    def release(self, at: float, duration_s: float, operator: str, reason: str) -> None:
        self.emit(Kind.RELEASED, at, operator_name=operator, detail=reason, duration_s=duration_s)
        self._enter(Custody.RELEASED, at)
        self.released_until = at + duration_s

    def sign_off(self, at: float, duration_s: float, operator: str, reason: str) -> None:
        """Let it leave for good. If it has left already, or cannot be seen, it is delivered now."""
        self.emit(Kind.SIGNED_OFF, at, operator_name=operator, detail=reason, duration_s=duration_s)
        _, silence_s = silence_limits(self._settings, self.round_s)
        lost_at = self.return_by if self.return_by < math.inf else self.heard_at + silence_s
        self._enter(Custody.SIGNED_OFF, at)
        self.released_until = at + duration_s
        if (self.signs or 0) & _OUTSIDE:
            self._deliver(at, 'it had left already', operator)
        elif at >= lost_at:
            self._deliver(at, 'not seen to leave: its tag was silent', operator)

    def deliver_without_tag(self, at: float, operator: str, reason: str) -> None:
        """Deliver it now, on the operator's word. Its tag says nothing about it any more."""
        self.tag_removed = True
        self.emit(Kind.TAG_REMOVED, at, operator_name=operator, detail=reason)
        if self.custody is not Custody.DELIVERED:
            self._deliver(at, 'not seen to leave: its tag was taken off', operator)

    def declare_missing(self, at: float, operator: str, reason: str) -> None:
        self.emit(Kind.MISSING, at, operator_name=operator, detail=reason)
        self.conditions.acknowledge(at, operator, reason)
        self._enter(Custody.MISSING, at)

    def recover(self, at: float, operator: str, reason: str) -> None:
        self.emit(Kind.RECOVERED, at, operator_name=operator, detail=reason)
        self._enter(Custody.WAITING, at)
        if self.reads_inside(at):
            self.arm(at, operator, 'recovered')

    def replace_tag(self, at: float, tag: str, operator: str, reason: str) -> None:
        """Follow another tag. The alarms of the old one end, as acknowledged by this operator."""
        self.conditions.acknowledge(at, operator, reason)
        self.conditions.end_all(at, Level.ALARM, Level.WARNING, Level.FAULT)
        detail = f'in place of {self.tag}' + f': {reason}' * bool(reason)
        self.tag, self._due_inside, self._new_tag_was_inside = tag, False, False
        self._forget_tag(at)
        self.emit(Kind.TAG_REPLACED, at, operator_name=operator, detail=detail)

    # Restarts and outages

    def restore(self, saved: SavedPackage) -> None:
        """Take up the custody from before a restart. A tag's backlog may reach back to then."""
        self.shipment, self.last_inside = saved.shipment, saved.last_inside
        self.custody, self.tag_removed = saved.custody, saved.tag_removed
        self.never_guarded = saved.custody is Custody.WAITING or (
            saved.never_guarded and saved.custody in TIMED
        )
        self.touch()
        if self.custody is Custody.GUARDED:
            self._since, self._was_silent = -math.inf, True
        elif self.custody is Custody.MISSING:
            self.conditions.begin(Level.FAULT, Cause.MISSING, 0.0)

    def expect_back(self, by: float) -> None:
        """Give a tag in custody time to return after a start. A further start gives it no more."""
        if self.in_custody:
            self.return_by, self._was_silent = min(self.return_by, by), True
            self._confirmed = False
            self.touch()

    def excuse(self, gap_s: float, now: float) -> None:
        """Leave a time in which nobody listened out of the tag's silence."""
        self.heard_at = min(self.heard_at + gap_s, now)  # it may have been listed meanwhile
        self._unconfirmed_since = min(self._unconfirmed_since + gap_s, now)
        self._resting_since = math.inf

    def postpone(self, gap_s: float, now: float) -> None:
        """Leave a long outage out of the time to come back, or to be armed."""
        self.return_by += gap_s
        if self.custody is Custody.WAITING:
            self._since = min(self._since + gap_s, now)

    # What its tag reports

    def stop_listening(self) -> None:
        """Forget the last round, since its tag now speaks for another package or for none."""
        self.signs, self._arm_at, self._resting_since = None, math.inf, math.inf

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
        self._backlog.on_live(start, end, self.round_s)
        self.heard_at = end
        if self._was_silent:
            self._end_silence(start)
        inside = is_inside(signs)
        if inside:
            self._unconfirmed_since, self._due_inside = end, False
        if signs != self.signs or (inside and not self._confirmed):
            self.signs, self._signs_since = signs, start
            self._show_signs(start)
        self.advance(end)
        if inside and not self._confirmed:
            self._confirmed = True
            self.touch()
        aboard = self.custody is Custody.GUARDED and not signs & _AWAY
        self.lost_anchors = lost_anchors if aboard else 0

    def observe_backlog(self, at: float, signs: int, seal_broken: bool) -> None:
        """Take a round that came late. It can raise an alarm or show a delivery, and no more."""
        if self.custody not in (Custody.GUARDED, Custody.SIGNED_OFF) or at < self._since:
            return
        if self._backlog.shows_away(at, bool(signs & _AWAY)):
            if self.custody is Custody.GUARDED:
                for cause in (cause for sign, cause in _ALARMS.items() if signs & sign):
                    earlier = self.conditions.find(Level.ALARM, cause)
                    if not earlier or earlier.since < self._backlog.gap_from:
                        self._raise(cause, at, 'while its link was down')
                self.signs = None  # so that the next live round is weighed afresh
            elif signs & _OUTSIDE:
                self._deliver(at, 'seen to leave')
        if seal_broken:
            self.observe_tag(at, self.battery_v, seal_broken)

    def observe_tag(self, at: float, battery_v: float, seal_broken: bool) -> None:
        """Take what a tag says about itself."""
        self.battery_v = battery_v
        if battery_v < self._settings.low_battery_v and self.custody not in CLOSED:
            self.conditions.begin(Level.FAULT, Cause.LOW_BATTERY, at, detail=f'{battery_v:.2f} V')
        elif battery_v > self._settings.low_battery_v + _RECHARGED_V:
            self.conditions.end(Level.FAULT, Cause.LOW_BATTERY, at)
        if seal_broken != self.seal_broken:
            self.seal_broken = seal_broken
            self._show_seal(at)

    def observe_new_tag(self, at: float, tag: str, signs: int) -> None:
        """Take a round of the tag that the manifest now gives it. Either may be the true one."""
        if is_inside(signs):
            self._new_tag_was_inside = True
            self.conditions.end(Level.ALARM, Cause.OUTSIDE, at, tag)
        elif signs & _AWAY and self._new_tag_was_inside and self.custody is Custody.GUARDED:
            detail = 'this is the tag that the manifest gives it'
            self.conditions.begin(Level.ALARM, Cause.OUTSIDE, at, tag, detail)

    def forget_new_tag(self, at: float, but: str) -> None:
        """End the alarm of any tag that the manifest gave it and no longer does."""
        self._new_tag_was_inside &= bool(but)
        for alarm in self.conditions.of(Level.ALARM):
            if alarm.raised.subject not in ('', but):
                self.conditions.end(Level.ALARM, Cause.OUTSIDE, at, alarm.raised.subject)

    def advance(self, now: float) -> None:
        """Let every timeout up to `now` take effect."""
        now += SAME_TIME_S
        if self.custody is not Custody.GUARDED:
            if self.custody in TIMED:
                self._check_release(now)
            if self.custody is Custody.WAITING:
                self._wait(now)
            elif self.custody is Custody.DELIVERED and not self.tag_removed:
                self._arm_if_resting('back aboard after its delivery')
        if self.custody is Custody.GUARDED:
            if self._was_silent or now - self.heard_at >= self._settings.silence_warning_s:
                self._check_silence(now)
            if self._due_inside or not (self.signs or 0) & _INSIDE:
                self._check_unconfirmed(now)

    def _enter(self, custody: Custody, at: float) -> None:
        self.custody, self._since, self._due_inside = custody, at, False
        self._arm_at = self._resting_since = self.released_until_stamp = math.inf
        self.conditions.end(Level.FAULT, Cause.NOT_ARMED, at)
        self.conditions.end(Level.FAULT, Cause.MISSING, at)
        self.conditions.end(Level.WARNING, Cause.RELEASE_ENDING, at)
        if custody is not Custody.GUARDED:
            self.lost_anchors = 0
            self.conditions.end_all(at, Level.ALARM, Level.WARNING, but=Cause.MANIFEST_MISMATCH)
        if custody in CLOSED:
            self.conditions.end_all(at, Level.FAULT)
        if custody is Custody.MISSING:
            self.conditions.begin(Level.FAULT, Cause.MISSING, at)
        if custody is Custody.WAITING:
            self.never_guarded = True
        if not self.in_custody:
            self.return_by = math.inf

    def _guard(self, at: float) -> None:
        self.never_guarded = self.tag_removed = False
        self._enter(Custody.GUARDED, at)
        self._confirmed, self._unconfirmed_since = self.reads_inside(at), at

    def _deliver(self, at: float, detail: str, operator: str = '') -> None:
        self.emit(Kind.DELIVERED, at, operator_name=operator, detail=detail)
        self._enter(Custody.DELIVERED, at)

    def _check_release(self, now: float) -> None:
        end, signed_off = self.released_until, self.custody is Custody.SIGNED_OFF
        notice_s = min(self._settings.release_warning_s, (end - self._since) / 2)
        if now >= end:
            self._end_release(end, 'it was not seen to leave' * signed_off)
        elif now >= end - notice_s and not self.never_guarded:
            if self.reads_inside(now) and not signed_off:
                self.conditions.end(Level.WARNING, Cause.RELEASE_ENDING, now)
            else:
                detail = 'it has not left yet' if signed_off else 'it is not inside'
                self.conditions.begin(Level.WARNING, Cause.RELEASE_ENDING, now, detail=detail)

    def _end_release(self, at: float, detail: str) -> None:
        self.emit(Kind.RELEASE_ENDED, at, detail=detail)
        if self.never_guarded:
            self._enter(Custody.WAITING, at)
        else:
            self._guard(at)
            self._due_inside = not self._confirmed
            self.arm(at, detail='its time ran out')

    def _wait(self, now: float) -> None:
        overdue_at = self._since + self._settings.waiting_fault_s
        if now >= self._arm_at:
            self.arm(self._arm_at, detail='on time, wherever it is')
        elif self._arm_at == math.inf:
            self._arm_if_resting('steadily inside')
        if self.custody is Custody.WAITING and now >= overdue_at:
            self.conditions.begin(Level.FAULT, Cause.NOT_ARMED, overdue_at)

    def _arm_if_resting(self, detail: str) -> None:
        rested_at = self._resting_since + self._settings.steadily_inside_s
        if self.heard_at + SAME_TIME_S >= rested_at:
            self.arm(rested_at, detail=detail)

    def _check_silence(self, now: float) -> None:
        if self.return_by < math.inf:
            if now >= self.return_by:
                self._raise(Cause.NOT_RETURNED, max(self.return_by, self._since))
            return
        warning_s, alarm_s = silence_limits(self._settings, self.round_s)
        if now >= self.heard_at + warning_s:
            self._was_silent = True
            at = max(self.heard_at + warning_s, self._since)
            self.conditions.begin(Level.WARNING, Cause.SILENT, at)
        if now >= self.heard_at + alarm_s:
            self._raise(Cause.SILENT, max(self.heard_at + alarm_s, self._since))

    def _check_unconfirmed(self, now: float) -> None:
        """Apply the timeouts of a package whose rounds do not place it inside."""
        if self.return_by < math.inf:
            return
        warning_s, alarm_s = silence_limits(self._settings, self.round_s)
        if self._due_inside and now >= (at := self._unconfirmed_since + alarm_s):
            self._raise(Cause.OVERDUE, at)
        if self.signs == 0 and now >= (at := self._unconfirmed_since + warning_s):
            self.conditions.begin(Level.WARNING, Cause.DOUBTFUL, max(at, self._signs_since))
        shielded = self.conditions.find(Level.ALARM, Cause.SHIELDED)
        if shielded and shielded.acknowledged_by and (self.signs or 0) & _OUTSIDE:
            self._outside_since = min(self._outside_since, now)
            if now >= (at := self._outside_since + UNWRAPPING_S):
                self._raise(Cause.OUTSIDE, at)

    def _end_silence(self, at: float) -> None:
        if self.return_by < math.inf:
            self._unconfirmed_since = at
        self._was_silent, self.return_by = False, math.inf
        self.conditions.end(Level.WARNING, Cause.SILENT, at)
        self.conditions.end(Level.ALARM, Cause.SILENT, at)
        self.conditions.end(Level.ALARM, Cause.NOT_RETURNED, at)
        self.touch()

    def _show_signs(self, at: float) -> None:
        if self.custody is Custody.SIGNED_OFF and (self.signs or 0) & _OUTSIDE:
            if (left_at := max(at, self._since)) < self.released_until:
                self._deliver(left_at, 'seen to leave')
        elif self.custody is Custody.DELIVERED:
            self.touch()  # whether it reads as inside decides whether the vehicle is secure
        elif self.custody is Custody.GUARDED and self.signs is not None:
            self._show_conditions(at, self.signs)

    def _show_conditions(self, at: float, signs: int) -> None:
        if signs & DetectionFlag.SHIELDED.value:
            self._raise(Cause.SHIELDED, at)
        if not signs & _OUTSIDE:
            self._outside_since = math.inf
        elif not self.conditions.is_present(Level.ALARM, Cause.SHIELDED):
            self._raise(Cause.OUTSIDE, at)
        if self.reads_inside(at):  # only a confirmation ends an alarm's cause
            for cause in (*_ALARMS.values(), Cause.OVERDUE):
                self.conditions.end(Level.ALARM, cause, at)
        for sign, cause in _WARNINGS.items():
            if signs & sign:
                self.conditions.begin(Level.WARNING, cause, at)
            elif signs or cause is not Cause.DOUBTFUL:  # not knowing ends no doubt
                self.conditions.end(Level.WARNING, cause, at)

    def _raise(self, cause: Cause, at: float, detail: str = '') -> None:
        """Raise an alarm about where it is. One that is not back from a release has only one."""
        if self._due_inside or self.conditions.is_present(Level.ALARM, Cause.OVERDUE):
            cause = Cause.OVERDUE
        self.conditions.begin(Level.ALARM, cause, at, detail=detail)

    def _show_seal(self, at: float) -> None:
        if self.custody is Custody.GUARDED and self.seal_broken is not None:
            change = self.conditions.begin if self.seal_broken else self.conditions.end
            change(Level.ALARM, Cause.SEAL_BROKEN, at)
