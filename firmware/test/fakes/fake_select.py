"""Stands in for `select`. A poll with a timeout waits in the test's time, and does not spin."""

import select as real

import world

POLLIN = real.POLLIN


class poll:  # noqa: N801
    def __init__(self):
        self._real = real.poll()
        self.register = self._real.register

    def poll(self, timeout_ms):
        world.wait(timeout_ms)
        return self._real.poll(0)
