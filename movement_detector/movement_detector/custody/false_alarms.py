"""The operator's action that declares alarms false."""

from movement_detector.custody.action import Action, ActionResult, RefusedError, refuse_any
from movement_detector.custody.conditions import Conditions
from movement_detector.custody.package import PackageGuard
from movement_detector.custody.vehicle import VehicleGuard
from rssi_common.causes import Custody, Level, in_words
from rssi_common.words import counted


def declare_false_alarm(
    guard: VehicleGuard, action: Action, named: list[PackageGuard]
) -> ActionResult:
    """Declare the standing alarms false, or else the last ones. `undo` withdraws that."""
    owners = {package.conditions: package for package in named or guard.manifest}
    holders = [*owners, *([] if named else [guard.conditions])]
    if action.undo:
        holders = [each for each in holders if each.declared_false]
    else:
        holders = [each for each in holders if each.last_alarms]
    if not holders:
        what = 'been declared false' if action.undo else 'to be declared false'
        raise RefusedError(f'no alarm has {what} since the detector started')
    if not named:
        standing = [each for each in holders if each.of(Level.ALARM) and not action.undo]
        holders = standing or [max(holders, key=lambda each: _newest(each, action.undo))]
    if action.undo:
        count = sum(each.withdraw_false(guard.present, action.operator) for each in holders)
        return ActionResult(True, f'{counted(count, "alarm")} no longer declared false')
    for conditions in holders:
        _check(guard, conditions, owners.get(conditions))
    count = sum(c.declare_false(guard.present, action.operator, action.reason) for c in holders)
    return ActionResult(True, f'{counted(count, "alarm")} declared false')


def _newest(conditions: Conditions, declared: bool) -> float:
    return (conditions.declared_false if declared else conditions.last_alarms)[-1].stamp


def _check(guard: VehicleGuard, conditions: Conditions, package: PackageGuard | None) -> None:
    whose = f'{package.name}: ' if package else ''
    for alarm in conditions.of(Level.ALARM):
        if alarm.present:
            cause = in_words(alarm.raised.cause, alarm.raised.subject)
            raise RefusedError(f'{whose}the cause has not gone: {cause}')
    if package and package.custody is not Custody.DELIVERED:
        refuse_any([package], Custody.MISSING)
        if not package.tag_state.reads_inside(guard.now):
            raise RefusedError(f'{whose}it does not read as inside')
