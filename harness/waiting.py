"""Waiting on a condition."""

import time
from collections.abc import Callable
from typing import TypeVar

Found = TypeVar('Found')


def wait_until(condition: Callable[[], Found], timeout_s: float = 90.0) -> Found:
    """Return the first true value of a condition, or raise TimeoutError."""
    deadline_s = time.monotonic() + timeout_s
    while not (found := condition()):
        if time.monotonic() > deadline_s:
            raise TimeoutError(condition)
        time.sleep(0.05)
    return found
