"""One round of one tag, as the driver passes it on. It mirrors RssiScan.msg."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from rssi_common.readings import WEAKEST_DBM

NOT_MEASURED, HEARD, NOT_HEARD, REJECTED = range(4)


@dataclass(slots=True)
class Scan:
    """One round. `status` and `rssi_dbm` have an entry for each anchor."""

    tag: str
    steady_s: float
    status: list[int]
    rssi_dbm: list[float]
    battery_v: float = math.nan
    seal_broken: bool = False
    backlog: bool = False


def in_range(dbm: float) -> bool:
    """Return whether a radio can have measured this. Faulty ones give 0, or unsigned bytes."""
    return WEAKEST_DBM <= dbm < 0


def check_readings(values: Sequence[float], not_heard: float) -> tuple[list[int], list[float]]:
    """Return the status and the dBm of readings that come without beacons."""
    status = [HEARD if in_range(v) else NOT_HEARD if v == not_heard else REJECTED for v in values]
    return status, [float(value) if in_range(value) else math.nan for value in values]
