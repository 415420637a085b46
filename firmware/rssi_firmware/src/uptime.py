"""Milliseconds since the start. The only module that knows that ticks wrap every 12.4 days."""

from time import ticks_diff, ticks_ms  # type: ignore[attr-defined]

_TICK_MASK = (1 << 30) - 1


class Uptime:
    """A clock that never wraps."""

    def __init__(self) -> None:
        self._ticks = ticks_ms()
        self._ms = 0

    def now(self) -> int:
        """Return the uptime. It must be called at least every six days."""
        ticks = ticks_ms()
        self._ms += ticks_diff(ticks, self._ticks)
        self._ticks = ticks
        return self._ms

    def age(self, arrival: int) -> int:
        """Return how long before the last `now` a frame came. ESP-NOW does not wrap its ticks."""
        return ticks_diff(self._ticks, arrival & _TICK_MASK)
