"""The steady clock of the nodes."""

import os
import time
from functools import cache
from pathlib import Path


def steady_time() -> float:
    """Return the seconds since this computer booted. Unlike `time.monotonic`, it counts sleep."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)


@cache
def boot_id() -> str:
    """Return a text that is the same for exactly those processes that share `steady_time`."""
    return Path('/proc/sys/kernel/random/boot_id').read_text()[:8]


def time_zone_name() -> str:
    """Return the name of this computer's time zone, such as Europe/Berlin, or '' if it has none."""
    named = os.environ.get('TZ', '').removeprefix(':') or '/etc/localtime'
    return os.path.realpath(Path('/usr/share/zoneinfo', named)).partition('/zoneinfo/')[2]
