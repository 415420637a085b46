"""The comparison of a new manifest with the custody that the data folder holds."""

from collections.abc import Mapping
from pathlib import Path

from movement_detector.custody.saved import SavedPackage
from movement_detector.persistence.recovery import recover
from movement_detector.persistence.snapshot import ReserveFile
from rssi_common.causes import Custody
from rssi_common.errors import UserError
from rssi_common.last_good import load_in_force

SavedPackages = Mapping[str, SavedPackage]

_ABOARD = (Custody.GUARDED, Custody.RELEASED)


def read_custody(vehicle_path: Path) -> SavedPackages:
    """Return the packages that the detector knows, whether or not it is running."""
    folder = load_in_force(vehicle_path).data_path
    return recover(folder, ReserveFile(folder)).saved.packages


def closed_packages(custody: SavedPackages) -> list[str]:
    """Return the names of the packages that are delivered or missing."""
    closed = Custody.DELIVERED, Custody.MISSING
    return [name for name, package in custody.items() if package.custody in closed]


def check_against_custody(custody: SavedPackages, tags: Mapping[str, str]) -> list[str]:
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
        else:
            notes.append(f'{stays} it is listed again, or an operator signs it off.')
    return notes
