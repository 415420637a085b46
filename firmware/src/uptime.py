"""Milliseconds since the start. The only module that knows that ticks wrap every 12.4 days."""

import time

_TICK_MASK = (1 << 30) - 1


class Uptime:
    def __init__(self):
        self._ticks = time.ticks_ms()
        self._ms = 0

    def now(self):
        """Return the uptime. It must be called at least every six days."""
        ticks = time.ticks_ms()
        self._ms += time.ticks_diff(ticks, self._ticks)
        self._ticks = ticks
        return self._ms

    def age(self, arrival):
        """Return how long before the last `now` a frame came. ESP-NOW does not wrap its ticks."""
        return time.ticks_diff(self._ticks, arrival & _TICK_MASK)
