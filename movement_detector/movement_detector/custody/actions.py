"""The operators' actions. The caller of `perform` has already checked their credential."""

from collections.abc import Callable

from movement_detector.custody import delivery, loading, tags, vehicle_actions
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
from movement_detector.custody.false_alarms import declare_false_alarm
from movement_detector.custody.package import CLOSED, PackageGuard
from movement_detector.custody.readiness import not_ready
from movement_detector.custody.vehicle import VehicleGuard
from movement_detector.settings import MAX_RELEASE_S
from rssi_common.causes import Custody, Level
from rssi_common.settings import MAX_TEXT_CHARACTERS
from rssi_common.words import counted
from rssi_common.yaml_file import suggest


def perform(guard: VehicleGuard, action: Action) -> ActionResult:
    """Do all of an action, or none of it."""
    try:
        _check(guard, action)
        named = [guard.manifest.packages[name] for name in dict.fromkeys(action.packages)]
        outcome = _ACTIONS[action.kind](guard, action, named)
    except RefusedError as refusal:
        return ActionResult(False, str(refusal))
    guard.reconcile(action.operator)  # a package that only custody kept listed may go now
    return outcome


def _check(guard: VehicleGuard, action: Action) -> None:
    if action.kind not in _ACTIONS:
        raise RefusedError(f'"{action.kind:.40}" is no action')
    if not action.packages and (
        action.kind in _NEED_NAMES or (action.delivered and action.tag_removed)
    ):
        raise RefusedError('name the package')
    for name in action.packages:
        if name not in guard.manifest.packages:
            hint = suggest(name, guard.manifest.packages)
            raise RefusedError(f'no package "{name:.100}" is listed. {hint}')
    if action.tag_removed and not action.delivered and action.kind != 'hand_over':
        raise RefusedError('only a package that is delivered can be without its tag')
    if not 0 <= action.duration_s <= MAX_RELEASE_S:
        what = 'detour' if action.kind == 'approve_detour' else 'release'
        raise RefusedError(f'a {what} lasts at most {MAX_RELEASE_S // 3600} hours')
    for what, text in ('reason', action.reason), ('receiver', action.receiver):
        if len(text) > MAX_TEXT_CHARACTERS:
            raise RefusedError(f'a {what} has at most {MAX_TEXT_CHARACTERS} characters')


def _arm(guard: VehicleGuard, action: Action, named: list[PackageGuard]) -> ActionResult:
    refuse_any(named, Custody.MISSING)
    packages = named or [
        package
        for package in guard.manifest
        if package.custody is not Custody.MISSING and package.is_expected_aboard(guard.now)
    ]
    if not packages:
        closed = 'every listed package is delivered or missing'
        if any(package.custody is Custody.UNTAGGED for package in guard.manifest):
            closed = 'no package aboard has a tag'
        raise RefusedError(closed if guard.manifest.entries else 'no package is listed')
    for package in packages:
        if not (
            package in guard.manifest.by_tag.get(package.tag, ()) if package.tag else package.listed
        ):
            holder = guard.manifest.holder_of(package.tag)
            why = f'its tag is on {holder.name}' if holder else 'it is not in the manifest'
            raise RefusedError(f'{package.name} cannot be armed: {why}')
    findings = not_ready(guard, packages, whole_load=not named)
    if findings and not action.force:
        return ActionResult(False, 'not ready, so nothing was armed', findings)
    reports = guard.reports.fresh(guard.present).values()
    remarks = ''.join(f'. {each.at_arming.rstrip(".")}' for each in reports if each.at_arming)
    detail = (forced_detail(findings) or 'ready') + remarks
    for package in packages:
        package.arm(guard.present, action.operator, detail)
    message = f'{counted(sum(bool(package.tag) for package in packages), "package")} guarded'
    untagged = [p for p in named or guard.manifest if not p.tag and p.custody not in CLOSED]
    message += sentence('Without a tag, and so not guarded', untagged)
    if not named:
        delivered = [p for p in guard.manifest if p.listed and p.custody is Custody.DELIVERED]
        message += sentence('Delivered, and so not guarded', delivered)
    return ActionResult(True, message + remarks, findings)


def _release(guard: VehicleGuard, action: Action, named: list[PackageGuard]) -> ActionResult:
    if action.delivered:
        return _sign_off(guard, action, named)
    refuse_any(named, *CLOSED, Custody.UNTAGGED)
    packages = named or [
        p for p in guard.manifest if p.tag and p.custody not in (*CLOSED, Custody.SIGNED_OFF)
    ]
    if not packages:
        raise RefusedError('there is no package to release')
    usual_s = guard.settings.disarm_s if action.kind == 'disarm' else guard.settings.removal_s
    duration_s = action.duration_s or usual_s
    for package in packages:
        package.release(guard.present, duration_s, action.operator, action.reason)
    return ActionResult(True, f'{names_of(packages)} released for {duration_in_words(duration_s)}')


def _sign_off(guard: VehicleGuard, action: Action, named: list[PackageGuard]) -> ActionResult:
    refuse_any(named, *([Custody.MISSING] if action.tag_removed else CLOSED))
    aboard = [] if named else [p for p in guard.manifest if p.custody not in CLOSED]
    in_alarm = [package for package in aboard if package.level is Level.ALARM]
    packages = named or [package for package in aboard if package.level is not Level.ALARM]
    left_out = sentence('In alarm, and so signed off only by name', in_alarm)
    if not packages:
        raise RefusedError('there is no package to sign off' + left_out)
    duration_s = action.duration_s or guard.settings.sign_off_s
    for package in packages:
        if action.tag_removed:
            package.deliver_without_tag(guard.present, action.operator, action.reason)
        else:
            package.sign_off(guard.present, duration_s, action.operator, action.reason)
    staying = [package for package in packages if package.custody is Custody.SIGNED_OFF]
    message = f'{names_of(packages)} {"signed off" if staying else "delivered"}'
    message += sentence(
        f'Guarded again if still aboard in {duration_in_words(duration_s)}', staying
    )
    return ActionResult(True, message + left_out)


def _acknowledge(guard: VehicleGuard, action: Action, named: list[PackageGuard]) -> ActionResult:
    holders = [package.conditions for package in named or guard.manifest]
    holders += [] if named else [guard.conditions]
    count = sum(each.acknowledge(guard.present, action.operator, action.reason) for each in holders)
    return ActionResult(True, f'{counted(count, "alarm")} acknowledged')


def _declare_missing(
    guard: VehicleGuard, action: Action, named: list[PackageGuard]
) -> ActionResult:
    for package in named:
        if package.custody in CLOSED:
            raise RefusedError(f'{package.name} is already {package.custody.name.lower()}')
    for package in named:
        package.declare_missing(guard.present, action.operator, action.reason)
    return ActionResult(True, f'{names_of(named)} declared missing')


def _recover(guard: VehicleGuard, action: Action, named: list[PackageGuard]) -> ActionResult:
    for package in named:
        if package.custody is not Custody.MISSING:
            raise RefusedError(f'{package.name} is not missing')
    for package in named:
        guard.manifest.entries.setdefault(package.name, package.entry)
        package.recover(guard.present, action.operator, action.reason)
    unguarded = [package for package in named if package.custody is not Custody.GUARDED]
    message = f'{names_of(named)} recovered'
    return ActionResult(True, message + sentence('Not inside, and so not guarded yet', unguarded))


_NEED_NAMES = (
    'authorize_removal',
    'declare_missing',
    'recover',
    'replace_tag',
    'pair_tag',
    'unlist',
)
_ACTIONS: dict[str, Callable[[VehicleGuard, Action, list[PackageGuard]], ActionResult]] = {
    'arm': _arm,
    'disarm': _release,
    'authorize_removal': _release,
    'acknowledge': _acknowledge,
    'declare_missing': _declare_missing,
    'recover': _recover,
    'declare_false_alarm': declare_false_alarm,
    'replace_tag': tags.replace_tag,
    'pair_tag': tags.pair_tag,
    'load_shipment': loading.load_shipment,
    'pick_up': loading.pick_up,
    'unlist': loading.unlist,
    'close_shipment': loading.close_shipment,
    'begin_stop': delivery.begin_stop,
    'end_stop': delivery.end_stop,
    'hand_over': delivery.hand_over,
    'change_shift': delivery.change_shift,
    'park': vehicle_actions.park,
    'unpark': vehicle_actions.unpark,
    'approve_detour': vehicle_actions.approve_detour,
}
