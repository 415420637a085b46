"""The executor of every node's process."""

from types import SimpleNamespace
from typing import Any

from rclpy.executors import SingleThreadedExecutor

_NO_WAKE = SimpleNamespace(trigger=lambda: None)


class NodeExecutor(SingleThreadedExecutor):
    """A single-threaded executor that builds one wait set for each message instead of two.

    After each callback, rclpy wakes the executor, so that other threads renew their wait sets.
    With one thread, that only makes the next wait return at once with no work. A release of rclpy
    without `_make_handler` runs as it always does.
    """

    def _make_handler(self, *args: Any, **options: Any) -> Any:
        guard: Any = self._guard  # type: ignore[has-type, unused-ignore]
        self._guard: Any = _NO_WAKE  # the handler keeps the guard condition that it finds here
        try:
            return super()._make_handler(*args, **options)
        finally:
            self._guard = guard
