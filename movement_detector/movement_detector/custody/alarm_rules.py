"""The rules that turn a guarded package's reports, or their absence, into warnings and alarms.

A timeout is dated when it fell due, however late that is noticed. So a file and a live stream give
the same events.
"""

import math

from movement_detector.custody.conditions import Conditions
from movement_detector.custody.tag_state import (
    AWAY,
    INSIDE,
    OUTSIDE,
    SHIELDED,
    TagState,
    is_inside,
)
from movement_detector.inference.flags import DetectionFlag
from rssi_common.causes import Cause, Level

# A package may read as outside while it is in a bag, and for up to 6 s as the bag comes off
# (simulated). So `outside` follows `shielded` only this long after that alarm was silenced.
UNWRAPPING_S = 10.0

_ALARMS = {OUTSIDE: Cause.OUTSIDE, SHIELDED: Cause.SHIELDED}
_WARNINGS = {
    DetectionFlag.DOUBTFUL.value: Cause.DOUBTFUL,
    DetectionFlag.HANDLED.value: Cause.HANDLED,
    DetectionFlag.UNKNOWN.value: Cause.UNKNOWN_PLACE,
    DetectionFlag.FROZEN.value: Cause.FROZEN_READINGS,
}


class AlarmRules:
    """The warnings and alarms of one package with one tag. The caller knows if it is guarded."""

    def __init__(self, tag: TagState, conditions: Conditions) -> None:
        self.due_inside = False  # its release has ended, and it has not been inside since
        self._tag, self._conditions = tag, conditions
        self._outside_since = math.inf  # with no `shielded` alarm sounding
        self._new_tag_was_inside = False

    def check_flags(self, at: float) -> None:
        """Raise and end the conditions that follow from the newest usable round."""
        conditions, flags = self._conditions, self._tag.flags
        if flags is None:
            return
        if flags & SHIELDED:
            self._raise(Cause.SHIELDED, at)
        if not flags & OUTSIDE:
            self._outside_since = math.inf
        elif not conditions.is_present(Level.ALARM, Cause.SHIELDED):
            self._raise(Cause.OUTSIDE, at)
        if self._tag.reads_inside(at):  # only a confirmation ends an alarm's cause
            for cause in (*_ALARMS.values(), Cause.OVERDUE):
                conditions.end(Level.ALARM, cause, at)
        for flag, cause in _WARNINGS.items():
            if flags & flag:
                conditions.begin(Level.WARNING, cause, at)
            elif flags or cause is not Cause.DOUBTFUL:  # a round with no flag ends no doubt
                conditions.end(Level.WARNING, cause, at)

    def check_seal(self, at: float) -> None:
        if self._tag.seal_broken is not None:
            change = self._conditions.begin if self._tag.seal_broken else self._conditions.end
            change(Level.ALARM, Cause.SEAL_BROKEN, at)

    def check_timeouts(self, now: float, guarded_since: float) -> None:
        """Raise what silence, or rounds that do not place it inside, have made due by `now`."""
        tag = self._tag
        if tag.is_awaited:
            if now >= tag.return_by:
                self._raise(Cause.NOT_RETURNED, max(tag.return_by, guarded_since))
            return
        if now >= (at := tag.heard_at + tag.warning_s):
            tag.was_silent = True
            self._conditions.begin(Level.WARNING, Cause.SILENT, max(at, guarded_since))
            if now >= (at := tag.heard_at + tag.alarm_s):
                self._raise(Cause.SILENT, max(at, guarded_since))
        if self.due_inside or not tag.has(INSIDE):
            self._check_unconfirmed(now)

    def end_silence(self, at: float) -> None:
        if self._tag.is_awaited:
            self._tag.unconfirmed_since = at
        self._tag.was_silent, self._tag.return_by = False, math.inf
        self._conditions.end(Level.WARNING, Cause.SILENT, at)
        self._conditions.end(Level.ALARM, Cause.SILENT, at)
        self._conditions.end(Level.ALARM, Cause.NOT_RETURNED, at)

    def on_away_in_backlog(self, at: float, flags: int) -> None:
        """Raise the alarm of a removal that late rounds show, once for each outage of the link."""
        for cause in (cause for flag, cause in _ALARMS.items() if flags & flag):
            earlier = self._conditions.find(Level.ALARM, cause)
            if not earlier or earlier.since < self._tag.backlog.gap_from:
                self._raise(cause, at, 'while its link was down')
        self._tag.flags = None  # so that the next live round counts as a change

    def on_new_tag_round(self, at: float, tag: str, flags: int, guarded: bool) -> None:
        """Check a round of the tag that the manifest now gives it. Either may be the true one."""
        if is_inside(flags):
            self._new_tag_was_inside = True
            self._conditions.end(Level.ALARM, Cause.OUTSIDE, at, tag)
        elif flags & AWAY and self._new_tag_was_inside and guarded:
            detail = 'this is the tag that the manifest gives it'
            self._conditions.begin(Level.ALARM, Cause.OUTSIDE, at, tag, detail)

    def forget_new_tag(self, at: float, but: str) -> None:
        """End the alarm of any tag that the manifest gave it and no longer does."""
        self._new_tag_was_inside &= bool(but)
        for alarm in self._conditions.of(Level.ALARM):
            if alarm.raised.subject not in ('', but):
                self._conditions.end(Level.ALARM, Cause.OUTSIDE, at, alarm.raised.subject)

    def _check_unconfirmed(self, now: float) -> None:
        tag = self._tag
        if self.due_inside and now >= (at := tag.unconfirmed_since + tag.alarm_s):
            self._raise(Cause.OVERDUE, at)
        if tag.flags == 0 and now >= (at := tag.unconfirmed_since + tag.warning_s):
            self._conditions.begin(Level.WARNING, Cause.DOUBTFUL, max(at, tag.flags_since))
        shielded = self._conditions.find(Level.ALARM, Cause.SHIELDED)
        if shielded and shielded.acknowledged_by and tag.has(OUTSIDE):
            self._outside_since = min(self._outside_since, now)
            if now >= (at := self._outside_since + UNWRAPPING_S):
                self._raise(Cause.OUTSIDE, at)

    def _raise(self, cause: Cause, at: float, detail: str = '') -> None:
        """Raise an alarm about where it is. One that is not back from a release has only one."""
        if self.due_inside or self._conditions.is_present(Level.ALARM, Cause.OVERDUE):
            cause = Cause.OVERDUE
        self._conditions.begin(Level.ALARM, cause, at, detail=detail)
