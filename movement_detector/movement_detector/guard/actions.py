"""What operators can do. Whoever calls `perform` has already checked their credential."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from movement_detector.guard.package import PackageGuard
from movement_detector.guard.readiness import not_ready
from movement_detector.guard.vehicle import VehicleGuard
from movement_detector.settings import MAX_RELEASE_S
from rssi_common.causes import Custody
from rssi_common.settings import MAX_TEXT_CHARACTERS
from rssi_common.words import counted
from rssi_common.yaml_file import suggest

MAX_FINDINGS_IN_JOURNAL = 10


@dataclass(frozen=True)
class Action:
    """OperatorAction.msg explains these."""

    kind: str
    operator: str
    packages: Sequence[str] = ()
    duration_s: float = 0.0
    delivered: bool = False
    reason: str = ''
    force: bool = False


@dataclass(frozen=True)
class Outcome:
    """The answer to the operator."""

    success: bool
    message: str
    not_ready: Sequence[str] = ()


def perform(guard: VehicleGuard, action: Action) -> Outcome:
    """Do all of an action, or none of it."""
    if problem := _objection(guard, action):
        return Outcome(False, problem)
    named = [guard.manifest.packages[name] for name in dict.fromkeys(action.packages)]
    outcome = _ACTIONS[action.kind](guard, action, named or list(guard.manifest))
    guard.follow(guard.vehicle)  # a package that only custody kept listed may go now
    return outcome


def _objection(guard: VehicleGuard, action: Action) -> str:
    if action.kind not in _ACTIONS:
        return f'"{action.kind:.40}" is no action'
    if action.kind == 'authorize_removal' and len(action.packages) != 1:
        return 'a removal covers exactly one package'
    for name in action.packages:
        if name not in guard.manifest.packages:
            return f'no package "{name:.100}" is listed. {suggest(name, guard.manifest.packages)}'
    if not 0 <= action.duration_s <= MAX_RELEASE_S:
        return f'a release lasts at most {MAX_RELEASE_S // 3600} hours'
    if len(action.reason) > MAX_TEXT_CHARACTERS:
        return f'a reason has at most {MAX_TEXT_CHARACTERS} characters'
    return ''


def _arm(guard: VehicleGuard, action: Action, packages: list[PackageGuard]) -> Outcome:
    if not action.packages:  # one that was signed off is only taken back by name
        packages = _aboard(packages)
    if not packages:
        return Outcome(False, 'no package is listed')
    findings = not_ready(guard, packages)
    if findings and not action.force:
        return Outcome(False, 'not ready, so nothing was armed', findings)
    detail = 'forced: ' + '; '.join(findings[:MAX_FINDINGS_IN_JOURNAL]) if findings else 'ready'
    for package in packages:
        package.arm(guard.present, action.operator, detail)
    return Outcome(True, f'{counted(len(packages), "package")} guarded', findings)


def _release(guard: VehicleGuard, action: Action, packages: list[PackageGuard]) -> Outcome:
    packages = _aboard(packages)
    if not packages:
        return Outcome(False, 'there is no package to release')
    usual_s = guard.settings.disarm_s if action.kind == 'disarm' else guard.settings.removal_s
    duration_s = action.duration_s or usual_s
    for package in packages:
        if action.delivered:
            package.deliver(guard.present, action.operator, action.reason)
        else:
            package.release(guard.present, duration_s, action.operator, action.reason)
    what = 'signed off as delivered' if action.delivered else f'released for {duration_s:g} s'
    return Outcome(True, f'{counted(len(packages), "package")} {what}')


def _acknowledge(guard: VehicleGuard, action: Action, packages: list[PackageGuard]) -> Outcome:
    holders = [package.conditions for package in packages]
    holders += [] if action.packages else [guard.conditions]
    count = sum(each.acknowledge(guard.present, action.operator, action.reason) for each in holders)
    return Outcome(True, f'{counted(count, "alarm")} acknowledged')


def _aboard(packages: list[PackageGuard]) -> list[PackageGuard]:
    return [package for package in packages if package.custody is not Custody.DELIVERED]


_ACTIONS: dict[str, Callable[[VehicleGuard, Action, list[PackageGuard]], Outcome]] = {
    'arm': _arm,
    'disarm': _release,
    'authorize_removal': _release,
    'acknowledge': _acknowledge,
}
