"""The operators' actions that say which tag is on a package."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from movement_detector.custody.action import Action, ActionResult, RefusedError, refuse_any
from movement_detector.custody.package import CLOSED, PackageGuard
from movement_detector.custody.vehicle import VehicleGuard
from rssi_common.causes import Custody, Level
from rssi_common.yaml_file import suggest


def replace_tag(guard: VehicleGuard, action: Action, named: list[PackageGuard]) -> ActionResult:
    """Guard a package by another tag. Those whose tags the manifest has mixed up change too."""
    package = _only(named)
    tag = action.tag or _listed_tag(guard, package)
    if tag == package.tag:
        raise RefusedError(f'{package.name} has tag {tag or "none"} already. Name the new tag')
    tag = known_tag(guard, tag)
    if (other := _listed_with(guard, tag)) and other is not package:
        raise RefusedError(f'the manifest gives tag {tag} to {other.name}')
    changes = {package: tag}
    while (holder := guard.manifest.holder_of(tag)) and holder not in changes:
        if not holder.listed:
            raise RefusedError(f'tag {tag} is still on {holder.name}')
        tag = changes[holder] = _listed_tag(guard, holder)
    return _change(guard, action, changes)


def pair_tag(guard: VehicleGuard, action: Action, named: list[PackageGuard]) -> ActionResult:
    """Give a package a tag, or none. A package that had this tag gets the other's in exchange."""
    package = _only(named)
    if action.untagged:
        if action.tag:
            raise RefusedError('give either a tag, or none')
        return _change(guard, action, {package: ''})
    spares = _spare_tags(guard)
    if not action.tag and (package.tag or len(spares) != 1):  # a guess must not replace a tag
        raise RefusedError(
            f'name the tag. Spare and switched on: {", ".join(spares[:30]) or "none"}'
        )
    tag = known_tag(guard, action.tag or spares[0])
    if tag == package.tag:
        raise RefusedError(f'{package.name} has tag {tag} already')
    changes = {package: tag}
    other = guard.manifest.holder_of(tag) or _listed_with(guard, tag)
    if other and other is not package:
        refuse_any([other], Custody.MISSING)
        changes[other] = package.tag
    for each in changes:
        if each.level is Level.ALARM:
            raise RefusedError(f'{each.name} has an alarm. To give it a new tag, replace its tag')
    return _change(guard, action, changes)


def known_tag(guard: VehicleGuard, typed: str, package: str = '') -> str:
    """Return the tag with this name in any letter case, or refuse it."""
    for tag in guard.vehicle.tags:
        if tag.casefold() == typed.casefold():
            return tag
    whose = f'{package}: ' * bool(package)
    raise RefusedError(
        f'{whose}no tag is named "{typed:.40}". {suggest(typed[:40], guard.vehicle.tags)}'
    )


def refuse_silent(guard: VehicleGuard, action: Action, tags: Iterable[str]) -> None:
    """Refuse an action that is not forced if one of these tags is silent."""
    for tag in filter(None, tags):
        if not action.force and not guard.is_heard(tag):
            raise RefusedError(f'tag {tag} is silent. Switch it on first')


def free_tag(guard: VehicleGuard, *tags: str) -> None:
    """Unlist the delivered packages that had these tags. Their deliveries stand."""
    wanted = set(filter(None, tags))
    for package in guard.manifest:
        if package.custody is Custody.DELIVERED and package.tag in wanted:
            guard.manifest.entries.pop(package.name, None)


def _only(named: list[PackageGuard]) -> PackageGuard:
    if len(named) > 1:
        raise RefusedError('a tag is changed on one package at a time')
    refuse_any(named, *CLOSED)
    return named[0]


def _change(guard: VehicleGuard, action: Action, tags: Mapping[PackageGuard, str]) -> ActionResult:
    refuse_silent(guard, action, tags.values())
    for package, tag in tags.items():
        if package.in_custody and not tag and not package.is_safely_inside(guard.now):
            raise RefusedError(f'{package.name} is not confirmed inside, so it keeps its tag')
    free_tag(guard, *tags.values())
    for package, tag in tags.items():
        if tag != package.tag:
            package.replace_tag(guard.present, tag, action.operator, action.reason)
        if package.listed:
            untagged = action.untagged and not tag
            guard.manifest.entries[package.name] = replace(
                package.entry, tag=tag, untagged=untagged
            )
    answers = (
        f'{p.name} now has tag {p.tag}' if p.tag else f'{p.name} has no tag, and is not guarded'
        for p in tags
    )
    return ActionResult(True, '; '.join(answers))


def _listed_tag(guard: VehicleGuard, package: PackageGuard) -> str:
    return guard.manifest.entries[package.name].tag if package.listed else package.tag


def _listed_with(guard: VehicleGuard, tag: str) -> PackageGuard | None:
    """Return the package, not yet delivered, to which the manifest gives a tag."""
    aboard = (package for package in guard.manifest if package.custody is not Custody.DELIVERED)
    return next((package for package in aboard if _listed_tag(guard, package) == tag), None)


def _spare_tags(guard: VehicleGuard) -> list[str]:
    used = {
        tag
        for package in guard.manifest
        if not package.tag_removed and (package.listed or package.custody is not Custody.DELIVERED)
        for tag in (package.tag, _listed_tag(guard, package))
    }
    return [tag for tag in guard.vehicle.tags if tag not in used and guard.is_heard(tag)]
