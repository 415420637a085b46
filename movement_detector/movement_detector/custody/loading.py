"""The operators' actions that say which packages a shipment has, and when it ends."""

import json
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace

from movement_detector.custody.action import (
    Action,
    ActionResult,
    RefusedError,
    forced_detail,
    names_of,
    refuse_any,
    sentence,
)
from movement_detector.custody.package import CLOSED, PackageGuard
from movement_detector.custody.tags import free_tag, known_tag, refuse_silent
from movement_detector.custody.vehicle import VehicleGuard
from rssi_common.causes import Custody
from rssi_common.events import Kind
from rssi_common.shipment import (
    MAX_PACKAGES,
    Package,
    Shipment,
    check_shipment,
    unused_name,
    with_stops_of,
)
from rssi_common.words import counted

# The saved state must fit its reserved space, and the shipment one record of the journal.
MAX_BYTES, MAX_COMPRESSED_BYTES, MAX_RECORD_BYTES = 4_000_000, 700_000, 900_000


def is_finished(custodies: Iterable[Custody]) -> bool:
    """Return whether a shipment's packages have begun to go, and none is still guarded."""
    found = set(custodies)
    return bool(found & set(CLOSED)) and found <= {*CLOSED, Custody.WAITING, Custody.UNTAGGED}


def load_shipment(guard: VehicleGuard, action: Action, _: list[PackageGuard]) -> ActionResult:
    """Begin a shipment, or correct the open one, which has the same name."""
    manifest, new = guard.manifest, action.shipment
    own = [p for p in manifest if p.listed or p.custody is Custody.DELIVERED]
    continues = manifest.shipment.is_open and not is_finished(p.custody for p in own)
    corrects = continues and new.name == manifest.shipment.name
    if continues and not corrects and any(p.custody in CLOSED for p in own):
        raise RefusedError(
            f'shipment "{manifest.shipment.name}" is under way. Close it first. '
            'To correct it, give the same name'
        )
    kept = [p for p in own if p.in_custody or (corrects and p.custody in CLOSED)]
    if not corrects:
        kept += [p for p in own if p.custody is Custody.UNTAGGED and not continues]
    entries = _entries(guard, new, [p.entry for p in kept], same_shipment=corrects)
    stops = with_stops_of(entries.values(), new.stops)
    if corrects:
        stops = with_stops_of((p.entry for p in kept), stops)
        route = new.route or manifest.shipment.route
        manifest.update(guard.present, action.operator, stops=stops, route=route)
    else:
        begun = replace(new, stops=stops, file_marks=manifest.shipment.file_marks)
        manifest.begin(begun, guard.present, guard.stamp, action.operator)
    names = {package.name for package in kept}
    manifest.entries = {name: e for name, e in manifest.entries.items() if name in names}
    _enter(guard, entries, action.operator)
    message = f'shipment "{new.name}" {"corrected" if corrects else "loaded"}: '
    message += f'{counted(len(new.packages), "package")}, {counted(len(stops), "stop")}'
    carried = [p for p in kept if p.name not in entries and p.custody not in CLOSED]
    message += sentence('Still aboard, and so still listed', carried)
    return ActionResult(True, message + _remarks(guard, new, entries))


def pick_up(guard: VehicleGuard, action: Action, _: list[PackageGuard]) -> ActionResult:
    """Add packages to the open shipment, or correct some. With none open, this begins one."""
    manifest, new = guard.manifest, action.shipment
    if not (new.packages or new.stops or new.route):
        raise RefusedError('name the package')
    entries = _entries(guard, new, list(manifest.entries.values()), manifest.shipment.is_open)
    if not entries and new.packages:
        known = manifest.packages[new.packages[0].name]
        advice = 'arm it by name' if known.custody is Custody.DELIVERED else 'recover it'
        raise RefusedError(f'{known.name} is {known.custody.name.lower()}. If it is back, {advice}')
    added = [name for name in entries if name not in manifest.entries]
    refuse_silent(guard, action, (entries[name].tag for name in added))
    if not manifest.shipment.is_open:
        begun = Shipment(new.name, id=new.id, file_marks=manifest.shipment.file_marks)
        manifest.begin(begun, guard.present, guard.stamp, action.operator)
    stops = {stop.name: stop for stop in (*manifest.shipment.stops, *new.stops)}
    manifest.update(
        guard.present,
        action.operator,
        stops=with_stops_of(entries.values(), stops.values()),
        route=new.route or manifest.shipment.route,
    )
    _enter(guard, entries, action.operator)
    picked = [manifest.packages[name] for name in added]
    for package in picked:
        package.emit(Kind.PICKED_UP, guard.present, operator_name=action.operator)
    message = f'{names_of(picked)} picked up' if picked else 'the shipment is corrected'
    return ActionResult(True, message + _remarks(guard, new, entries))


def unlist(guard: VehicleGuard, action: Action, named: list[PackageGuard]) -> ActionResult:
    """Take wrong entries off the list. A missing package is still shown afterwards."""
    refuse_any(named, Custody.DELIVERED)
    for package in (each for each in named if each.in_custody):
        if not package.is_safely_inside(guard.now):
            raise RefusedError(
                f'{package.name} has an alarm, or does not read as inside. '
                'Hand it over, or declare it missing'
            )
        if not action.reason.strip():
            raise RefusedError(f'{package.name} is guarded, so give a reason')
    for package in named:
        guard.manifest.entries.pop(package.name, None)
        if package.custody is not Custody.MISSING:
            package.withdraw(action.reason)
    missing = [package for package in named if package.custody is Custody.MISSING]
    message = f'{names_of(named)} taken off the list'
    return ActionResult(True, message + sentence('Still shown as missing', missing))


def close_shipment(guard: VehicleGuard, action: Action, _: list[PackageGuard]) -> ActionResult:
    """End the shipment. What is still aboard stays guarded, and joins the next one."""
    manifest = guard.manifest
    if not manifest.shipment.is_open:
        raise RefusedError('no shipment is open')
    findings = [f'{p.name}: it is not delivered' for p in manifest if p.custody not in CLOSED]
    findings += ['an alarm is sounding'] * guard.sounding
    if findings and not action.force:
        return ActionResult(False, 'not finished, so the shipment stays open', findings)
    detail = '. '.join(filter(None, [action.reason, forced_detail(findings)]))
    manifest.close(guard.present, guard.stamp, action.operator, detail)
    delivered = sum(package.custody is Custody.DELIVERED for package in manifest)
    message = f'shipment "{manifest.shipment.name}" closed: {delivered} delivered'
    message += sentence('Missing', [p for p in manifest if p.custody is Custody.MISSING])
    message += sentence('Still aboard', [p for p in manifest if p.is_aboard])
    return ActionResult(True, message, findings)


def _entries(
    guard: VehicleGuard, new: Shipment, staying: Sequence[Package], same_shipment: bool
) -> dict[str, Package]:
    """Return the entries to make for these packages, or refuse them."""
    try:
        check_shipment(new)
    except ValueError as problem:
        raise RefusedError(str(problem)) from None
    packages, entries = guard.manifest.packages, {}
    tags = {tag.casefold(): tag for tag in guard.vehicle.tags}
    taken = {*packages, *(package.name for package in new.packages)}
    for entry in new.packages:
        if entry.tag:
            tag = tags.get(entry.tag.casefold()) or known_tag(guard, entry.tag, entry.name)
            entry = replace(entry, tag=tag, untagged=False)
        known = packages.get(entry.name)
        if known and known.custody is Custody.MISSING and not (known.listed and same_shipment):
            entry = replace(entry, name=unused_name(entry.name, taken))
        elif known and known.custody in CLOSED:
            if same_shipment:
                continue
        elif known and known.in_custody and entry.tag not in ('', known.tag):
            raise RefusedError(
                f'{known.name} is guarded by tag {known.tag}, not {entry.tag}. If that is wrong, '
                'pair it first. If this is another package, give it another name'
            )
        elif known and not entry.tag and (known.in_custody or same_shipment):
            untagged = not known.tag and (entry.untagged or known.entry.untagged)
            entry = replace(entry, tag=known.tag, untagged=untagged)
        entries[entry.name] = entry
    _check_tags(guard, entries, staying)
    _check_size(new, {entry.name: entry for entry in staying} | entries)
    return entries


def _check_tags(
    guard: VehicleGuard, entries: dict[str, Package], staying: Sequence[Package]
) -> None:
    names = {entry.name for entry in staying}
    holders = {
        package.tag: package.name
        for package in guard.manifest
        if package.in_custody
        or package.custody is Custody.MISSING
        or (package.name in names - entries.keys() and package.custody is not Custody.DELIVERED)
    }
    for entry in entries.values():
        if entry.tag and holders.setdefault(entry.tag, entry.name) != entry.name:
            raise RefusedError(
                f'{entry.name} cannot have tag {entry.tag}, which is on {holders[entry.tag]}'
            )


def _check_size(new: Shipment, entries: dict[str, Package]) -> None:
    if len(entries) > MAX_PACKAGES:
        raise RefusedError(f'a shipment has at most {MAX_PACKAGES} packages')
    heading = replace(new, stops=with_stops_of(entries.values(), new.stops), packages=())
    record = json.dumps(heading.as_dict()).encode()
    text = record + json.dumps([entry.as_dict() for entry in entries.values()]).encode()
    if (
        len(record) > MAX_RECORD_BYTES
        or len(text) > MAX_BYTES
        or len(zlib.compress(text, 1)) > MAX_COMPRESSED_BYTES
    ):
        raise RefusedError('the shipment has too much text to store. Leave out its longest columns')


def _enter(guard: VehicleGuard, entries: dict[str, Package], operator: str) -> None:
    free_tag(guard, *(entry.tag for entry in entries.values()))
    guard.manifest.entries |= entries
    guard.reconcile(operator)


def _remarks(guard: VehicleGuard, new: Shipment, entries: dict[str, Package]) -> str:
    packages = [guard.manifest.packages[name] for name in entries]
    given = {package.name for package in new.packages}
    renamed = [package for package in packages if package.name not in given]
    unpaired = [p for p in packages if p.custody is Custody.WAITING and not p.tag]
    untagged = [package for package in packages if package.custody is Custody.UNTAGGED]
    return (
        sentence('Renamed, because a missing package has the name', renamed)
        + sentence('Not paired with a tag yet', unpaired)
        + sentence('Untagged, and so not guarded', untagged)
    )
