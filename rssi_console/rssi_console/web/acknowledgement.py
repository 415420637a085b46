"""Limit an acknowledgement to the alarms that the page showed."""

from collections.abc import Set
from typing import Any

from rssi_common.errors import UserError


def packages_to_acknowledge(overview: dict[str, Any] | None, shown: Set[str]) -> list[str]:
    """Return the `packages` of a request that silences no alarm outside `shown`.

    The service covers a package's alarms together, and the vehicle's only with all others. So an
    alarm that was shown goes on sounding if it cannot be silenced without a new one.
    """
    if not overview:
        raise UserError('The detector is not reporting, so nothing was done.')
    sounding = {p['name']: p['sounding_alarms'] for p in overview['packages']}
    sounding = {name: alarms for name, alarms in sounding.items() if alarms}
    covered = [name for name, alarms in sounding.items() if shown >= set(alarms)]
    of_vehicle = set(overview['sounding_alarms'])
    if of_vehicle and shown >= of_vehicle and len(covered) == len(sounding):
        return []
    if covered:
        return covered
    if sounding or of_vehicle:
        raise UserError('There is a new alarm. Read it, then acknowledge again.')
    raise UserError('No alarm is sounding.')
