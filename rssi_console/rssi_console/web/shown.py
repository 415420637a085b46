"""Limit an operator's action to what the page showed."""

import hashlib
from collections.abc import Collection, Set

from rssi_common.errors import UserError
from rssi_common.overview import Overview


def load_id(overview: Overview) -> str:
    """Return an id that changes with the packages that an action on a stop or on all covers."""
    packages = sorted((line.name, line.stop) for line in overview.packages)
    facts = overview.shipment_id, overview.stop, packages
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:12]


def check_alarms_were_shown(overview: Overview, names: Collection[str], shown: Set[str]) -> None:
    """Refuse an action on packages, or without names on all, if one has an alarm not shown."""
    for line in overview.packages:
        if not shown >= set(line.sounding_alarms) and (not names or line.name in names):
            raise UserError(f'Nothing was done. There is a new alarm: {line.name}: {line.text}.')


def packages_to_acknowledge(overview: Overview, shown: Set[str]) -> list[str]:
    """Return the `packages` of a request that silences no alarm outside `shown`.

    The service covers a package's alarms together, and the vehicle's only with all others. So an
    alarm that was shown goes on sounding if it cannot be silenced without a new one.
    """
    sounding = [line for line in overview.packages if line.sounding_alarms]
    covered = [line.name for line in sounding if shown >= set(line.sounding_alarms)]
    of_vehicle = set(overview.sounding_alarms)
    if of_vehicle and shown >= of_vehicle and len(covered) == len(sounding):
        return []
    if covered:
        return covered
    if sounding or of_vehicle:
        raise UserError('There is a new alarm. Read it, then acknowledge again.')
    raise UserError('No alarm is sounding.')
