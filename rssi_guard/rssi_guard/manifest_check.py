"""The comparison of a new manifest with the custody that the data folder holds."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from movement_detector.custody.loading import is_finished
from movement_detector.custody.saved import SavedPackage, SavedState
from movement_detector.persistence.recovery import recover
from movement_detector.persistence.snapshot import ReserveFile
from rssi_common.causes import Custody
from rssi_common.errors import UserError
from rssi_common.last_good import load_in_force
from rssi_common.shipment import Package, unused_name

SavedPackages = Mapping[str, SavedPackage]

_ABOARD = (Custody.GUARDED, Custody.RELEASED)


def read_saved(vehicle_path: Path) -> SavedState:
    """Return what the detector knows, whether or not it is running."""
    folder = load_in_force(vehicle_path).data_path
    return recover(folder, ReserveFile(folder)).saved


def has_ended(saved: SavedState) -> bool:
    """Return whether the shipment is closed or finished, so that the next list is a new one."""
    own = (
        p.custody for p in saved.packages.values() if p.listed or p.custody is not Custody.MISSING
    )
    return bool(saved.shipment and saved.shipment.closed) or is_finished(own)


def rename_missing(custody: SavedPackages, packages: dict[str, Package]) -> list[str]:
    """Rename each new package that has the name of a missing one, and return a sentence for it."""
    notes = []
    for name, missing in custody.items():
        if (
            missing.custody is Custody.MISSING
            and name in packages
            and packages[name].tag != missing.tag
        ):
            new = unused_name(name, {*custody, *packages})
            packages[new] = replace(packages.pop(name), name=new)
            notes.append(f'{name} is missing, so the new package is listed as "{new}".')
    return notes


def closed_packages(custody: SavedPackages) -> list[str]:
    """Return the names of the packages that are delivered or missing."""
    closed = Custody.DELIVERED, Custody.MISSING
    return [name for name, package in custody.items() if package.custody in closed]


def check_against_custody(
    custody: SavedPackages, tags: Mapping[str, str], in_file: Collection[str]
) -> list[str]:
    """Return a sentence for each package in custody whose tag differs from `tags`.

    Refuse to drop such a package and give its tag to another, which would then be unguarded.
    """
    notes, carriers = [], {tag: name for name, tag in tags.items()}
    for name, package in custody.items():
        if package.custody not in _ABOARD or package.never_guarded or tags.get(name) == package.tag:
            continue
        stays = f'{name} stays in custody with tag {package.tag}. The vehicle is not secure until'
        if name in tags:
            notes.append(f'{stays} an operator changes its tag with `rssi-guard replace-tag`.')
        elif package.tag in carriers:
            raise UserError(
                f'nothing was changed: package "{carriers[package.tag]}" cannot have tag '
                f'{package.tag}, which is on "{name}". That package is in custody: sign it off '
                'first, with `rssi-guard disarm --delivered`'
            )
        elif name in in_file:
            notes.append(f'{stays} it is listed again, or an operator signs it off.')
    return notes
