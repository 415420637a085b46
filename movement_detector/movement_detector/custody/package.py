"""The state machine of one package's custody.

| From | On | To |
|---|---|---|
| waiting, delivered | steadily inside, or `arm` | guarded |
| waiting, guarded | `release`, `sign_off` | released, signed off |
| released, signed off | the time runs out, or `arm` | guarded, wherever it is |
| signed off | seen outside, or its tag was taken off | delivered |
| any but delivered | `declare_missing` | missing |
| missing | `recover` | guarded if it is inside, else waiting |
| waiting | the manifest says that it has no tag | untagged, until it is paired or signed off |

A package that was never guarded is waiting again when its release ends. Times are seconds on one
steady clock.
"""

import math
from typing import Any

from movement_detector.custody.alarm_rules import AlarmRules
from movement_detector.custody.conditions import Conditions, PendingChanges
from movement_detector.custody.saved import UNLISTED, SavedPackage
from movement_detector.custody.tag_state import AWAY, OUTSIDE, TagState, is_inside
from movement_detector.settings import DetectorSettings
from rssi_common.causes import Cause, Custody, Level
from rssi_common.events import Event, Kind, Sighting
from rssi_common.shipment import Package

# Times that differ by less are the same, whichever way a file rounded them.
SAME_TIME_S = 1e-4

TIMED = (Custody.RELEASED, Custody.SIGNED_OFF)
CLOSED = (Custody.DELIVERED, Custody.MISSING)

_RECHARGED_V = 0.15
_SAVED_AS_IS = (
    *('tag', 'shipment', 'shipment_id', 'custody', 'last_inside', 'never_guarded', 'tag_removed'),
    *('listed', 'receiver', 'kept_aboard'),
)


class PackageGuard:
    """The guard of one package, live or from a file. It starts as waiting, at `now`."""

    def __init__(
        self, name: str, tag: str, settings: DetectorSettings, changes: PendingChanges, now: float
    ) -> None:
        self.name, self.tag, self.shipment, self.shipment_id = name, tag, '', ''
        self.entry = Package(name, tag)  # what the manifest last said of it
        self.conditions = Conditions(self)
        self.custody = Custody.WAITING
        self.listed = True  # the manifest has its name
        self.never_guarded = True
        self.tag_removed = False
        self.receiver = ''
        self.kept_aboard = False  # an operator has said why it did not leave at its stop
        self.unlisted_because = ''
        self.released_until = 0.0
        # The end, in wall time, of a release whose length rests on the clock at a restart.
        self.released_until_stamp = math.inf
        self.last_inside: Sighting | None = None
        self._settings, self._changes = settings, changes
        self._since = now  # of the present custody
        self._seen = False
        self._reset_tag(now)

    def _reset_tag(self, now: float) -> None:
        self.tag_state = TagState(self._settings, now)
        self.rules = AlarmRules(self.tag_state, self.conditions)
        self._arm_at = math.inf

    def emit(self, kind: Kind, at: float, **fields: Any) -> Event:
        fields |= {'package': self.name, 'tag': self.tag, 'shipment': self.shipment}
        fields |= {'shipment_id': self.shipment_id, 'last_inside': self.last_inside}
        return self._changes.add(Event(kind.value, at, **fields))

    def describe(self, kind: Kind, at: float, operator: str = '') -> None:
        """Emit an event that carries the package's entry."""
        data = self.entry.as_dict() | ({} if self.listed else {UNLISTED: True})
        self.emit(kind, at, operator_name=operator, detail=self.entry.description, data=data)

    def mark_changed(self) -> None:
        self._changes.changed.add(self.name)

    @property
    def level(self) -> Level:
        """Nothing but a guarded package that has been confirmed inside is normal."""
        level = self.conditions.level
        known = self.custody is Custody.GUARDED and self.tag_state.confirmed
        return level if known or level > Level.NORMAL else Level.UNKNOWN

    @property
    def in_custody(self) -> bool:
        """Whether only an operator's act can take it off the list."""
        return not self.never_guarded and self.custody not in CLOSED

    @property
    def is_aboard(self) -> bool:
        """Whether the record has it on the vehicle, with a tag or without."""
        return self.in_custody or self.custody is Custody.UNTAGGED

    def is_safely_inside(self, now: float) -> bool:
        """Return whether it reads as inside, and has no alarm."""
        return self.level is not Level.ALARM and self.tag_state.reads_inside(now)

    def is_expected_aboard(self, now: float) -> bool:
        """Return whether the vehicle can be secure only while this package is guarded."""
        if self.custody is Custody.DELIVERED:
            return not self.tag_removed and self.tag_state.reads_inside(now)
        if self.custody is Custody.MISSING:
            return self.listed
        return self.custody is not Custody.UNTAGGED

    def release_remaining_s(self, now: float) -> float:
        return max(0.0, self.released_until - now) if self.custody in TIMED else 0.0

    # Changes of custody

    def arm(self, at: float, operator: str = '', detail: str = '') -> None:
        if self.custody is Custody.DELIVERED:  # a new journey; the delivery stands
            self.describe(Kind.LISTED, at, operator)
            self.receiver, self.kept_aboard = '', False
        if not self.tag:
            self._enter(Custody.WAITING, at)
            return
        if operator:
            self.receiver = ''
        if self.custody is not Custody.GUARDED:
            self._guard(at)
        self.emit(Kind.ARMED, at, operator_name=operator, detail=detail)
        self._check_flags(at)
        self.rules.check_seal(at)

    def release(self, at: float, duration_s: float, operator: str, reason: str) -> None:
        self.emit(Kind.RELEASED, at, operator_name=operator, detail=reason, duration_s=duration_s)
        self._enter(Custody.RELEASED, at)
        self.released_until, self.receiver = at + duration_s, ''

    def sign_off(
        self, at: float, duration_s: float, operator: str, reason: str, receiver: str = ''
    ) -> None:
        """Let it leave for good. If it has left already, or cannot be seen, it is delivered now."""
        self.receiver = receiver
        self.emit(
            Kind.SIGNED_OFF,
            at,
            operator_name=operator,
            detail=reason,
            duration_s=duration_s,
            receiver=receiver,
        )
        state = self.tag_state
        lost_at = state.return_by if state.is_awaited else state.heard_at + state.alarm_s
        self._enter(Custody.SIGNED_OFF, at)
        self.released_until = at + duration_s
        if not self.tag:
            self._deliver(at, 'not seen to leave: it has no tag', operator)
        elif self.tag_state.has(OUTSIDE):
            self._deliver(at, 'it had left already', operator)
        elif at >= lost_at:
            self._deliver(at, 'not seen to leave: its tag was silent', operator)

    def deliver_without_tag(
        self, at: float, operator: str, reason: str, receiver: str = ''
    ) -> None:
        """Deliver it now, on the operator's word. Its tag says nothing about it any more."""
        self.tag_removed = True
        self.emit(Kind.TAG_REMOVED, at, operator_name=operator, detail=reason)
        if self.custody is not Custody.DELIVERED:
            self.receiver = receiver
            self._deliver(at, 'not seen to leave: its tag was taken off', operator)

    def correct_receiver(self, at: float, receiver: str, operator: str, reason: str) -> None:
        self.receiver = receiver
        self.emit(
            Kind.RECEIVER_CORRECTED, at, operator_name=operator, detail=reason, receiver=receiver
        )

    def keep_aboard(self, at: float, operator: str, reason: str) -> None:
        """Note why it did not leave. A sign-off ends."""
        if self.custody is Custody.SIGNED_OFF:
            self.end_release(at, 'it stays aboard', operator)
        self.kept_aboard, self.receiver = True, ''
        self.emit(Kind.KEPT_ABOARD, at, operator_name=operator, detail=reason)

    def end_release(self, at: float, detail: str, operator: str = '') -> None:
        """End a release or a sign-off. If the package is not inside, it is overdue."""
        self.emit(Kind.RELEASE_ENDED, at, operator_name=operator, detail=detail)
        if self.never_guarded:
            self._enter(Custody.WAITING, at)
        else:
            self._guard(at)
            self.rules.due_inside = not self.tag_state.confirmed
            self.arm(at, detail=detail if operator else 'its time ran out')

    def follow_untagged(self, at: float, operator: str) -> None:
        """Carry it unguarded if its entry says so, and let it wait for a tag if not."""
        untagged = self.entry.untagged and not self.tag
        if self.custody is (Custody.WAITING if untagged else Custody.UNTAGGED):
            if untagged:
                self.emit(Kind.UNTAGGED, at, operator_name=operator)
            self._enter(Custody.UNTAGGED if untagged else Custody.WAITING, at)
            self.mark_changed()

    def withdraw(self, reason: str) -> None:
        """End its custody, because an operator is taking it off the list."""
        self.never_guarded, self.unlisted_because = True, reason

    def declare_missing(self, at: float, operator: str, reason: str) -> None:
        self.emit(Kind.MISSING, at, operator_name=operator, detail=reason)
        self.conditions.acknowledge(at, operator, reason)
        self.receiver = ''
        self._enter(Custody.MISSING, at)

    def recover(self, at: float, operator: str, reason: str) -> None:
        self.emit(Kind.RECOVERED, at, operator_name=operator, detail=reason)
        self._enter(Custody.WAITING, at)
        if self.tag_state.reads_inside(at):
            self.arm(at, operator, 'recovered')

    def replace_tag(self, at: float, tag: str, operator: str, reason: str) -> None:
        """Use another tag. The alarms of the old one end, as acknowledged by this operator."""
        self.conditions.acknowledge(at, operator, reason)
        self.conditions.end_all(at, Level.ALARM, Level.WARNING, Level.FAULT)
        detail = (
            f'in place of {self.tag}' if self.tag else 'its first tag'
        ) + f': {reason}' * bool(reason)
        self.tag = tag
        self._reset_tag(at)
        if not tag:
            self._enter(Custody.WAITING, at)
        self.emit(Kind.TAG_REPLACED, at, operator_name=operator, detail=detail)

    # Restarts and outages

    def save(self, now: float, present: float) -> SavedPackage:
        """A release runs on through an outage, and the time to come back does not."""
        return_s = self.tag_state.return_by - now if self.tag_state.is_awaited else None
        kept = {name: getattr(self, name) for name in _SAVED_AS_IS}
        return SavedPackage(
            release_s=self.release_remaining_s(present), return_s=return_s, entry=self.entry, **kept
        )

    def restore(self, saved: SavedPackage) -> None:
        """Restore the custody from before a restart. A tag's backlog may reach back to then."""
        for name in _SAVED_AS_IS:
            setattr(self, name, getattr(saved, name))
        self.entry = saved.entry or self.entry
        self.never_guarded = saved.custody in (Custody.WAITING, Custody.UNTAGGED) or (
            saved.never_guarded and saved.custody in TIMED
        )
        self.mark_changed()
        if self.custody is Custody.GUARDED:
            self._since, self.tag_state.was_silent = -math.inf, True
        elif self.custody is Custody.MISSING:
            self.conditions.begin(Level.FAULT, Cause.MISSING, 0.0)

    def expect_back(self, by: float) -> None:
        """Give a tag in custody time to return after a start. A further start gives it no more."""
        if self.in_custody:
            self.tag_state.return_by, self.tag_state.was_silent = (
                min(self.tag_state.return_by, by),
                True,
            )
            self.tag_state.confirmed = False
            self.mark_changed()

    def extend_grace(self, gap_s: float, now: float) -> None:
        """Leave a long outage out of the time to come back, or to be armed."""
        self.tag_state.return_by += gap_s
        if self.custody is Custody.WAITING:
            self._since = min(self._since + gap_s, now)

    # What its tag reports

    def forget_last_round(self) -> None:
        """Forget the last round, since its tag now belongs to another package or to none."""
        self.tag_state.flags, self._arm_at, self.tag_state.resting_since = None, math.inf, math.inf

    def on_contact(self, at: float) -> None:
        """Note a round, usable or not."""
        if not self._seen and self._settings.arm_after_s:
            self._arm_at = at + self._settings.arm_after_s
        self._seen = True

    def on_rounds(self, start: float, end: float, flags: int, lost_anchors: int) -> None:
        """Apply a run of usable rounds that are all alike and have no gap between them."""
        state = self.tag_state
        self.on_contact(start)
        self.advance(start - 2 * SAME_TIME_S)
        state.on_rounds(start, end, flags)
        if state.was_silent:
            self.rules.end_silence(start)
            self.mark_changed()
        if inside := is_inside(flags):
            state.unconfirmed_since, self.rules.due_inside = end, False
        if flags != state.flags or (inside and not state.confirmed):
            state.flags, state.flags_since = flags, start
            self._check_flags(start)
        self.advance(end)
        if inside:
            state.unconfirmed_since = end  # again, since an arming within the run has set it back
            if not state.confirmed:
                state.confirmed = True
                self.mark_changed()
        aboard = self.custody is Custody.GUARDED and not flags & AWAY
        state.lost_anchors = lost_anchors if aboard else 0

    def on_backlog(self, at: float, flags: int, seal_broken: bool) -> None:
        """Apply a round that came late. It can raise an alarm or show a delivery, and no more."""
        if self.custody not in (Custody.GUARDED, Custody.SIGNED_OFF) or at < self._since:
            return
        if self.tag_state.backlog.shows_away(at, bool(flags & AWAY)):
            if self.custody is Custody.GUARDED:
                self.rules.on_away_in_backlog(at, flags)
            elif flags & OUTSIDE:
                self._deliver(at, 'seen to leave')
        if seal_broken:
            self.on_tag_status(at, self.tag_state.battery_v, seal_broken)

    def on_tag_status(self, at: float, battery_v: float, seal_broken: bool) -> None:
        """Apply what a tag reports about itself."""
        self.tag_state.battery_v = battery_v
        if battery_v < self._settings.low_battery_v and self.custody not in CLOSED:
            self.conditions.begin(Level.FAULT, Cause.LOW_BATTERY, at, detail=f'{battery_v:.2f} V')
        elif battery_v > self._settings.low_battery_v + _RECHARGED_V:
            self.conditions.end(Level.FAULT, Cause.LOW_BATTERY, at)
        if seal_broken != self.tag_state.seal_broken:
            self.tag_state.seal_broken = seal_broken
            if self.custody is Custody.GUARDED:
                self.rules.check_seal(at)

    def advance(self, now: float) -> None:
        """Let every timeout up to `now` take effect."""
        now += SAME_TIME_S
        if self.custody is not Custody.GUARDED:
            if self.custody in TIMED:
                self._check_release(now)
            if self.custody is Custody.WAITING:
                self._check_waiting(now)
            elif self.custody is Custody.DELIVERED and not self.tag_removed:
                self._arm_if_resting('back aboard after its delivery')
        if self.custody is Custody.GUARDED:
            self.rules.check_timeouts(now, self._since)

    def _enter(self, custody: Custody, at: float) -> None:
        self.custody, self._since, self.rules.due_inside = custody, at, False
        self._arm_at = self.tag_state.resting_since = self.released_until_stamp = math.inf
        self.conditions.end(Level.FAULT, Cause.NOT_ARMED, at)
        self.conditions.end(Level.FAULT, Cause.MISSING, at)
        self.conditions.end(Level.WARNING, Cause.RELEASE_ENDING, at)
        if custody is not Custody.GUARDED:
            self.tag_state.lost_anchors = 0
            self.conditions.end_all(at, Level.ALARM, Level.WARNING, but=Cause.MANIFEST_MISMATCH)
        if custody in CLOSED:
            self.conditions.end_all(at, Level.FAULT)
        if custody is Custody.MISSING:
            self.conditions.begin(Level.FAULT, Cause.MISSING, at)
        if custody is Custody.WAITING:
            self.never_guarded = True
        if not self.in_custody:
            self.tag_state.return_by = math.inf

    def _guard(self, at: float) -> None:
        self.never_guarded = self.tag_removed = False
        self._enter(Custody.GUARDED, at)
        self.tag_state.confirmed, self.tag_state.unconfirmed_since = (
            self.tag_state.reads_inside(at),
            at,
        )

    def _deliver(self, at: float, detail: str, operator: str = '') -> None:
        self.emit(Kind.DELIVERED, at, operator_name=operator, detail=detail, receiver=self.receiver)
        self._enter(Custody.DELIVERED, at)

    def _check_release(self, now: float) -> None:
        end, signed_off = self.released_until, self.custody is Custody.SIGNED_OFF
        notice_s = min(self._settings.release_warning_s, (end - self._since) / 2)
        if now >= end:
            self.end_release(end, 'it was not seen to leave' * signed_off)
        elif now >= end - notice_s and not self.never_guarded:
            if self.tag_state.reads_inside(now) and not signed_off:
                self.conditions.end(Level.WARNING, Cause.RELEASE_ENDING, now)
            else:
                detail = 'it has not left yet' if signed_off else 'it is not inside'
                self.conditions.begin(Level.WARNING, Cause.RELEASE_ENDING, now, detail=detail)

    def _check_waiting(self, now: float) -> None:
        overdue_at = self._since + self._settings.waiting_fault_s
        if now >= self._arm_at:
            self.arm(self._arm_at, detail='on time, wherever it is')
        elif self._arm_at == math.inf:
            self._arm_if_resting('steadily inside')
        if self.custody is Custody.WAITING and now >= overdue_at:
            self.conditions.begin(Level.FAULT, Cause.NOT_ARMED, overdue_at)

    def _arm_if_resting(self, detail: str) -> None:
        rested_at = self.tag_state.resting_since + self._settings.steadily_inside_s
        if self.tag_state.heard_at + SAME_TIME_S >= rested_at:
            self.arm(rested_at, detail=detail)

    def _check_flags(self, at: float) -> None:
        if self.custody is Custody.SIGNED_OFF and self.tag_state.has(OUTSIDE):
            if (left_at := max(at, self._since)) < self.released_until:
                self._deliver(left_at, 'seen to leave')
        elif self.custody is Custody.DELIVERED:
            self.mark_changed()  # whether it reads as inside decides whether the vehicle is secure
        elif self.custody is Custody.GUARDED:
            self.rules.check_flags(at)
