"""The operators' actions on the way: stops, handing over, and the change of shift."""

from movement_detector.custody.action import (
    Action,
    ActionResult,
    RefusedError,
    duration_in_words,
    forced_detail,
    names_of,
    refuse_any,
    sentence,
)
from movement_detector.custody.package import CLOSED, TIMED, PackageGuard
from movement_detector.custody.vehicle import VehicleGuard
from rssi_common.causes import Custody, Level
from rssi_common.events import Kind
from rssi_common.words import counted
from rssi_common.yaml_file import suggest


def begin_stop(guard: VehicleGuard, action: Action, _: list[PackageGuard]) -> ActionResult:
    """Release one stop's packages. The stop before it ends."""
    manifest, now = guard.manifest, guard.present
    name, before = _stop_named(guard, action.stop), manifest.stops.current
    if before and not action.stop:
        raise RefusedError(f'stop {before} has not ended. End it, or name the next stop')
    if name != before:
        manifest.stops.end(manifest, now, action.operator)
    manifest.stops.begin(name, manifest, now, action.operator)
    here = [p for p in manifest if p.entry.stop == name and p.custody not in CLOSED]
    in_alarm = [package for package in here if package.level is Level.ALARM]
    released = [p for p in here if p.tag and p not in in_alarm and not p.receiver]
    duration_s = action.duration_s or guard.settings.disarm_s
    for package in released:
        package.release(now, duration_s, action.operator, f'for stop {name}')
    message = f'stop {name}: {names_of(released) or "no package"} released'
    message += f' for {duration_in_words(duration_s)}' * bool(released)
    message += sentence('Without a tag, and also for this stop', [p for p in here if not p.tag])
    return ActionResult(True, message + sentence('In alarm, and so not released', in_alarm))


def end_stop(guard: VehicleGuard, action: Action, _: list[PackageGuard]) -> ActionResult:
    """Guard again what is still aboard. A reason ends the warnings of what should have left."""
    manifest, now = guard.manifest, guard.present
    name, due = manifest.stops.current, [p for p in manifest if manifest.stops.is_due(p)]
    if not name and (action.undo or not due):
        raise RefusedError('no stop is under way')
    if not name and not action.reason.strip():
        raise RefusedError(f'say why this stays aboard: {names_of(due)}')
    staying = [package for package in due if not name or package.entry.stop == name]
    if not action.force and not action.reason.strip():
        for package in staying:
            if package.custody in TIMED and not package.tag_state.reads_inside(guard.now):
                raise RefusedError(
                    f'{package.name} is not inside. Hand it over, or put it back. '
                    'If you give a reason, the stop ends, and that package gives an alarm'
                )
    manifest.stops.end(manifest, now, action.operator, action.undo)
    if action.reason.strip() and not action.undo:
        for package in staying:
            package.keep_aboard(now, action.operator, action.reason)
    message = f'stop {name} {"is still to come" if action.undo else "ended"}' if name else 'noted'
    return ActionResult(True, message + sentence('Not delivered', staying))


def hand_over(guard: VehicleGuard, action: Action, named: list[PackageGuard]) -> ActionResult:
    """Sign packages off to a receiver, or correct the receiver of delivered ones."""
    if not (receiver := ' '.join(action.receiver.split())):
        raise RefusedError('name the receiver')
    refuse_any(named, Custody.MISSING)
    packages, stop = named or _of_this_stop(guard), guard.manifest.stops.current
    corrected = [package for package in packages if package.custody is Custody.DELIVERED]
    leaving = [package for package in packages if package.custody is not Custody.DELIVERED]
    for package in leaving:
        if stop and package.entry.stop not in ('', stop) and not action.force:
            raise RefusedError(f'{package.name} is for stop {package.entry.stop}, not for {stop}')
    now, duration_s = guard.present, guard.settings.sign_off_s
    for package in corrected:
        package.correct_receiver(now, receiver, action.operator, action.reason)
    for package in packages:
        if action.tag_removed and package.tag and not package.tag_removed:
            package.deliver_without_tag(now, action.operator, action.reason, receiver)
        elif package.custody is not Custody.DELIVERED:
            package.sign_off(now, duration_s, action.operator, action.reason, receiver)
    aboard = [package for package in leaving if package.custody is Custody.SIGNED_OFF]
    message = f'{names_of(packages)} handed over to {receiver}'
    message += sentence('The receiver is corrected for', corrected)
    return ActionResult(True, message + sentence('Not seen to leave yet', aboard))


def change_shift(guard: VehicleGuard, action: Action, _: list[PackageGuard]) -> ActionResult:
    """Let an operator take over, once the radio has confirmed each package in custody."""
    held = [package for package in guard.manifest if package.in_custody]
    findings = [
        f'{p.name}: it {"has an alarm" if p.level is Level.ALARM else "does not read as inside"}'
        for p in held
        if not p.is_safely_inside(guard.present)
    ]
    if findings and not action.force:
        return ActionResult(False, 'not all is aboard, so the shift did not change', findings)
    before, guard.manifest.on_duty = guard.manifest.on_duty, action.operator
    checked = f'{len(held) - len(findings)} of {counted(len(held), "package")} confirmed inside'
    parts = f'from {before}' * bool(before), checked, action.reason, forced_detail(findings)
    detail = '. '.join(filter(None, parts))
    guard.emit(Kind.SHIFT_CHANGED, guard.present, operator_name=action.operator, detail=detail)
    untagged = [package for package in guard.manifest if package.custody is Custody.UNTAGGED]
    message = f'{action.operator} is on duty: {checked}'
    return ActionResult(True, message + sentence('Untagged, so check by eye', untagged), findings)


def _stop_named(guard: VehicleGuard, typed: str) -> str:
    manifest = guard.manifest
    if not manifest.shipment.is_open:
        raise RefusedError('no shipment is open')
    names = [stop.name for stop in manifest.shipment.stops]
    if not names:
        raise RefusedError('this shipment has no stops. Hand its packages over by name')
    if not typed:
        if name := manifest.stops.next_of(manifest.shipment.stops, manifest):
            return name
        raise RefusedError('no stop is left. To return to one, name it')
    alike = [name for name in names if name.casefold() == typed.casefold()]
    if not alike:
        raise RefusedError(f'no stop is named "{typed:.100}". {suggest(typed[:100], names)}')
    return typed if typed in alike else alike[0]


def _of_this_stop(guard: VehicleGuard) -> list[PackageGuard]:
    if not (stop := guard.manifest.stops.current):
        raise RefusedError('no stop is under way. Begin one, or name the packages')
    here = [p for p in guard.manifest if p.entry.stop == stop and p.custody not in CLOSED]
    # One that is in alarm may have been stolen, and one that was never guarded never loaded.
    packages = [p for p in here if p.is_aboard and p.level is not Level.ALARM]
    packages = [package for package in packages if not package.receiver] or packages
    if not packages:
        raise RefusedError(
            'there is no package to hand over' + sentence('Handed over only by name', here)
        )
    if len(consignees := {package.entry.consignee for package in packages} - {''}) > 1:
        raise RefusedError(f'this stop has {len(consignees)} consignees. Name the packages of one')
    return packages
