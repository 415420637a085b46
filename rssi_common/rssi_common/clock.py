"""The steady clock of the nodes."""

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
