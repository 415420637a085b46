"""Wall-clock times. The cores hold them as seconds since 1970."""

from datetime import datetime, timezone
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from builtin_interfaces.msg import Time


def seconds_of(time: 'Time') -> float:
    """Return a ROS time as seconds."""
    return time.sec + time.nanosec * 1e-9


def iso_time(stamp: float | None) -> str | None:
    """Return a time as 2027-01-02T03:04:05.678Z."""
    if stamp is None or not 0 <= stamp < 2**37:  # an edited journal may hold any number
        return None
    time = datetime.fromtimestamp(stamp, timezone.utc)
    return time.isoformat(timespec='milliseconds').replace('+00:00', 'Z')
