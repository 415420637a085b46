"""The operators' actions. The caller of `perform` has already checked their credential."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from movement_detector.custody.package import CLOSED, PackageGuard
from movement_detector.custody.readiness import not_ready
from movement_detector.custody.vehicle import VehicleGuard
from movement_detector.settings import MAX_RELEASE_S
from rssi_common.causes import Custody, Level
from rssi_common.settings import MAX_TEXT_CHARACTERS
from rssi_common.words import counted
from rssi_common.yaml_file import suggest

MAX_FINDINGS_IN_JOURNAL = 10
MAX_NAMES_IN_ANSWER = 5


@dataclass(frozen=True)
class Action:
    """One request of an operator. OperatorAction.msg explains the fields."""

    kind: str
    operator: str
    packages: Sequence[str] = ()
    duration_s: float = 0.0
    delivered: bool = False
    reason: str = ''
    force: bool = False
    tag_removed: bool = False
    tag: str = ''


@dataclass(frozen=True)
class ActionResult:
    """The answer to the operator."""

    success: bool
    message: str
    not_ready: Sequence[str] = ()


class _RefusedError(Exception):
    """Ends an action before it has changed anything. Its text is the answer."""


def perform(guard: VehicleGuard, action: Action) -> ActionResult:
    """Do all of an action, or none of it."""
    try:
        _check(guard, action)
        named = [guard.manifest.packages[name] for name in dict.fromkeys(action.packages)]
        outcome = _ACTIONS[action.kind](guard, action, named)
    except _RefusedError as refusal:
        return ActionResult(False, str(refusal))
    guard.reload(guard.vehicle)  # a package that only custody kept listed may go now
    return outcome


def _check(guard: VehicleGuard, action: Action) -> None:
    if action.kind not in _ACTIONS:
        raise _RefusedError(f'"{action.kind:.40}" is no action')
    if not action.packages and (action.tag_removed or action.kind not in _MAY_COVER_ALL):
        raise _RefusedError('name the package')
    for name in action.packages:
        if name not in guard.manifest.packages:
            hint = suggest(name, guard.manifest.packages)
            raise _RefusedError(f'no package "{name:.100}" is listed. {hint}')
    if action.tag_removed and not action.delivered:
        raise _RefusedError('only a package that is delivered can be without its tag')
    if not 0 <= action.duration_s <= MAX_RELEASE_S:
        raise _RefusedError(f'a release lasts at most {MAX_RELEASE_S // 3600} hours')
    if len(action.reason) > MAX_TEXT_CHARACTERS:
        raise _RefusedError(f'a reason has at most {MAX_TEXT_CHARACTERS} characters')


def _refuse_any(packages: Sequence[PackageGuard], *custodies: Custody) -> None:
    for package in packages:
        if package.custody in custodies:
            advice = '. Recover it first' * (package.custody is Custody.MISSING)
            raise _RefusedError(f'{package.name} is {package.custody.name.lower()}{advice}')


def _arm(guard: VehicleGuard, action: Action, named: list[PackageGuard]) -> ActionResult:
    _refuse_any(named, Custody.MISSING)
    packages = named or [
        package
        for package in guard.manifest
        if package.custody is not Custody.MISSING and package.is_expected_aboard(guard.now)
    ]
    if not packages:
        closed = 'every listed package is delivered or missing'
        raise _RefusedError(closed if guard.vehicle.packages else 'no package is listed')
    for package in packages:
        if package not in guard.manifest.by_tag.get(package.tag, ()):
            holder = guard.manifest.holder_of(package.tag)
            why = f'its tag is on {holder.name}' if holder else 'it is not in the manifest'
            raise _RefusedError(f'{package.name} cannot be armed: {why}')
    findings = not_ready(guard, packages, whole_load=not named)
    if findings and not action.force:
        return ActionResult(False, 'not ready, so nothing was armed', findings)
    detail = 'forced: ' + '; '.join(findings[:MAX_FINDINGS_IN_JOURNAL]) if findings else 'ready'
    for package in packages:
        package.arm(guard.present, action.operator, detail)
    message = f'{counted(len(packages), "package")} guarded'
    if not named:
        delivered = [p for p in guard.manifest if p.listed and p.custody is Custody.DELIVERED]
        message += _sentence('Delivered, and so not guarded', delivered)
    return ActionResult(True, message, findings)


def _release(guard: VehicleGuard, action: Action, named: list[PackageGuard]) -> ActionResult:
    if action.delivered:
        return _sign_off(guard, action, named)
    _refuse_any(named, *CLOSED)
    packages = named or [
        p for p in guard.manifest if p.custody not in (*CLOSED, Custody.SIGNED_OFF)
    ]
    if not packages:
        raise _RefusedError('there is no package to release')
    usual_s = guard.settings.disarm_s if action.kind == 'disarm' else guard.settings.removal_s
    duration_s = action.duration_s or usual_s
    for package in packages:
        package.release(guard.present, duration_s, action.operator, action.reason)
    return ActionResult(True, f'{_names(packages)} released for {_duration(duration_s)}')


def _sign_off(guard: VehicleGuard, action: Action, named: list[PackageGuard]) -> ActionResult:
    _refuse_any(named, *([Custody.MISSING] if action.tag_removed else CLOSED))
    aboard = [] if named else [p for p in guard.manifest if p.custody not in CLOSED]
    in_alarm = [package for package in aboard if package.level is Level.ALARM]
    packages = named or [package for package in aboard if package.level is not Level.ALARM]
    left_out = _sentence('In alarm, and so signed off only by name', in_alarm)
    if not packages:
        raise _RefusedError('there is no package to sign off' + left_out)
    duration_s = action.duration_s or guard.settings.sign_off_s
    for package in packages:
        if action.tag_removed:
            package.deliver_without_tag(guard.present, action.operator, action.reason)
        else:
            package.sign_off(guard.present, duration_s, action.operator, action.reason)
    staying = [package for package in packages if package.custody is Custody.SIGNED_OFF]
    message = f'{_names(packages)} {"signed off" if staying else "delivered"}'
    message += _sentence(f'Guarded again if still aboard in {_duration(duration_s)}', staying)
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
            raise _RefusedError(f'{package.name} is already {package.custody.name.lower()}')
    for package in named:
        package.declare_missing(guard.present, action.operator, action.reason)
    return ActionResult(True, f'{_names(named)} declared missing')


def _recover(guard: VehicleGuard, action: Action, named: list[PackageGuard]) -> ActionResult:
    for package in named:
        if package.custody is not Custody.MISSING:
            raise _RefusedError(f'{package.name} is not missing')
    for package in named:
        package.recover(guard.present, action.operator, action.reason)
    unguarded = [package for package in named if package.custody is not Custody.GUARDED]
    message = f'{_names(named)} recovered'
    return ActionResult(True, message + _sentence('Not inside, and so not guarded yet', unguarded))


def _replace_tag(guard: VehicleGuard, action: Action, named: list[PackageGuard]) -> ActionResult:
    if len(named) > 1:
        raise _RefusedError('a tag is replaced on one package at a time')
    _refuse_any(named, *CLOSED)
    if not named[0].in_custody:
        raise _RefusedError(f'{named[0].name} is not guarded yet: change its tag in the manifest')
    changes = _tag_changes(guard, named[0], action.tag or _listed_tag(guard, named[0]))
    for tag in changes.values():
        if not action.force and not guard.is_heard(tag):
            raise _RefusedError(f'tag {tag} is silent. Switch it on first')
    for package, tag in changes.items():
        package.replace_tag(guard.present, tag, action.operator, action.reason)
    return ActionResult(True, '; '.join(f'{p.name} now has tag {p.tag}' for p in changes))


def _tag_changes(guard: VehicleGuard, first: PackageGuard, tag: str) -> dict[PackageGuard, str]:
    """Return the new tag of each package. Those whose tags were mixed up change together."""
    if tag == first.tag:
        raise _RefusedError(f'{first.name} has tag {tag} already. Name the new tag')
    if tag not in guard.vehicle.tags:
        raise _RefusedError(f'no tag is named "{tag:.40}". {suggest(tag, guard.vehicle.tags)}')
    for entry in guard.vehicle.packages.values():
        if entry.tag == tag and entry.name != first.name:
            raise _RefusedError(f'the manifest gives tag {tag} to {entry.name}')
    changes = {first: tag}
    while (holder := guard.manifest.holder_of(tag)) and holder not in changes:
        if not holder.listed:
            raise _RefusedError(f'tag {tag} is still on {holder.name}')
        tag = changes[holder] = _listed_tag(guard, holder)
    return changes


def _listed_tag(guard: VehicleGuard, package: PackageGuard) -> str:
    return guard.vehicle.packages[package.name].tag if package.listed else package.tag


def _names(packages: Sequence[PackageGuard]) -> str:
    if len(packages) > MAX_NAMES_IN_ANSWER:
        return counted(len(packages), 'package')
    return ', '.join(package.name for package in packages)


def _sentence(what: str, packages: Sequence[PackageGuard]) -> str:
    """Return a further sentence about these packages, or '' if there are none."""
    return f'. {what}: {_names(packages)}' if packages else ''


def _duration(seconds: float) -> str:
    return f'{seconds:.3g} s' if seconds < 60 else f'{seconds / 60:.4g} min'


_MAY_COVER_ALL = ('arm', 'disarm', 'acknowledge')
_ACTIONS: dict[str, Callable[[VehicleGuard, Action, list[PackageGuard]], ActionResult]] = {
    'arm': _arm,
    'disarm': _release,
    'authorize_removal': _release,
    'acknowledge': _acknowledge,
    'declare_missing': _declare_missing,
    'recover': _recover,
    'replace_tag': _replace_tag,
}
