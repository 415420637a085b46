"""Local times, to stand beside UTC. A zone of None is that of this computer."""

from datetime import datetime, timezone, tzinfo
from zoneinfo import ZoneInfo

from rssi_common.stamps import iso_time


def zone_named(name: str) -> tzinfo | None:
    """Return the zone with a name such as Europe/Berlin, if this computer knows it."""
    try:
        return ZoneInfo(name) if name else None
    except (LookupError, ValueError, OSError):
        return None


def local_iso_time(stamp: float, zone: tzinfo | None) -> str | None:
    """Return a time as 2027-01-02T04:04:05+01:00."""
    return iso_time(stamp) and _local(stamp, zone).isoformat(timespec='seconds')


def local_and_utc(stamp: float, zone: tzinfo | None) -> list[str]:
    """Return the local time, and then UTC if that differs. Its date is only given if needed."""
    if not iso_time(stamp):
        return ['no valid time']
    local, utc = _local(stamp, zone), _local(stamp, timezone.utc)
    if not local.utcoffset():
        return [f'{utc:%Y-%m-%d %H:%M:%S} UTC']
    day = '' if local.date() == utc.date() else f'{utc:%Y-%m-%d} '
    return [f'{local:%Y-%m-%d %H:%M:%S %Z}', f'{day}{utc:%H:%M:%S} UTC']


def _local(stamp: float, zone: tzinfo | None) -> datetime:
    return datetime.fromtimestamp(stamp, timezone.utc).astimezone(zone)
