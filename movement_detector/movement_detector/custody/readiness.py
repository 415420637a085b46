"""The checks before a trip, which `arm` reports."""

from collections.abc import Iterator, Sequence

import numpy as np

from movement_detector.custody.package import PackageGuard
from movement_detector.custody.vehicle import VehicleGuard
from movement_detector.inference.flags import DetectionFlag
from rssi_common.causes import Cause, Custody, Level, in_words

# Our estimate of the charge that is left in a lithium-ion cell under a light load.
_VOLTS = (3.4, 3.6, 3.7, 3.8, 3.9, 4.0, 4.2)
_CHARGE = (0.0, 0.15, 0.35, 0.55, 0.68, 0.8, 1.0)


def not_ready(guard: VehicleGuard, packages: Sequence[PackageGuard], whole_load: bool) -> list[str]:
    """Return a sentence for each thing that is not ready."""
    found = [f'{p.name}: {problem}' for p in packages for problem in _of_package(guard, p)]
    for package in guard.manifest:
        if mismatch := package.conditions.find(Level.WARNING, Cause.MANIFEST_MISMATCH):
            found.append(f'{package.name}: {mismatch.raised.detail}')
        elif whole_load and (problem := _of_custody(guard, package)):
            found.append(f'{package.name}: {problem}')
    for condition in guard.conditions.of(Level.ALARM, Level.WARNING, Level.FAULT):
        found.append(in_words(condition.raised.cause, condition.raised.subject))
    if not guard.nodes.is_audible(guard.now):
        found.append('nobody would hear an alarm: no siren, uplink or unmuted console is working')
    return list(dict.fromkeys(found))


def _of_custody(guard: VehicleGuard, package: PackageGuard) -> str:
    if package.custody is Custody.SIGNED_OFF:
        return 'it is signed off, but has not left. Hand it over, or arm it by name'
    if package.custody is Custody.MISSING and package.listed:
        return 'it is missing. Recover it, or remove it from the manifest'
    gone = package.custody is Custody.DELIVERED and not package.is_expected_aboard(guard.now)
    if package.listed and gone and guard.is_of_earlier_trip(package):
        return 'it was delivered on an earlier trip. Arm it by name, or close the shipment'
    return ''


def _of_package(guard: VehicleGuard, package: PackageGuard) -> Iterator[str]:
    if not package.tag:
        if not package.entry.untagged:
            yield 'it has no tag. Pair it with one, or say that it travels untagged'
        return
    flags = package.tag_state.flags or 0
    if not package.tag_state.is_reporting(guard.now):
        yield in_words(Cause.SILENT)
    elif flags & (DetectionFlag.OUTSIDE | DetectionFlag.SHIELDED):
        yield 'it does not read as inside'
    elif flags & DetectionFlag.HANDLED:
        yield 'it is being moved'
    elif flags != DetectionFlag.INSIDE:
        yield 'it reads as doubtful where it is; stow it further from the doors'
    if package.tag_state.seal_broken:
        yield in_words(Cause.SEAL_BROKEN)
    hours = np.interp(package.tag_state.battery_v, _VOLTS, _CHARGE) * guard.settings.battery_life_h
    if hours < guard.settings.trip_h:
        yield f'its battery has about {hours:.0f} h left, for a trip of {guard.settings.trip_h:g} h'
    for condition in package.conditions.of(Level.ALARM, Level.FAULT):
        if condition.raised.cause not in (Cause.NOT_ARMED, Cause.LOW_BATTERY):
            yield in_words(condition.raised.cause)
