"""The operators' actions on the vehicle itself: parking, and detours."""

from movement_detector.custody.action import Action, ActionResult, RefusedError, duration_in_words
from movement_detector.custody.package import PackageGuard
from movement_detector.custody.vehicle import VehicleGuard
from rssi_common.events import Kind

DETOUR_S = 3600.0


def park(guard: VehicleGuard, action: Action, _: list[PackageGuard]) -> ActionResult:
    """Park the vehicle where it is now, and say what cannot be watched."""
    if 'route' not in guard.reports.fresh(guard.present) and not action.force:
        raise RefusedError(
            'the route node is not running, so nothing would watch the parked vehicle. '
            'It needs `route: {enabled: true}` in the vehicle file'
        )
    if guard.sensors.door_open and not action.force:
        raise RefusedError('a door is open. Shut it first')
    _change(guard, action, Kind.PARKED)
    message = 'parked'
    if not guard.sensors.has_door_switch(guard.now):
        message += '. No door switch is reporting, so an open door is not noticed'
    if not guard.mode.parked_position:
        message += '. There is no fix, so movement is noticed only when there is one'
    return ActionResult(True, message)


def unpark(guard: VehicleGuard, action: Action, _: list[PackageGuard]) -> ActionResult:
    """End the parked state. Its alarms stay until they are acknowledged."""
    if not guard.mode.parked:
        raise RefusedError('the vehicle is not parked')
    _change(guard, action, Kind.UNPARKED)
    return ActionResult(True, 'no longer parked')


def approve_detour(guard: VehicleGuard, action: Action, _: list[PackageGuard]) -> ActionResult:
    """Begin a detour, which replaces any earlier one, or end it."""
    if action.undo:
        if not guard.detour_remaining_s:
            raise RefusedError('no detour is approved')
        _change(guard, action, Kind.DETOUR_ENDED)
        return ActionResult(True, 'the detour has ended')
    duration_s = action.duration_s or DETOUR_S
    _change(guard, action, Kind.DETOUR_APPROVED, duration_s)
    return ActionResult(True, f'a detour is approved for {duration_in_words(duration_s)}')


def _change(guard: VehicleGuard, action: Action, kind: Kind, duration_s: float = 0.0) -> None:
    said = {'operator_name': action.operator, 'detail': action.reason, 'duration_s': duration_s}
    event = guard.emit(kind, guard.present, **said)
    event.stamp, event.position = guard.present_stamp, guard.sensors.position(guard.now)
    guard.mode.apply(event)
