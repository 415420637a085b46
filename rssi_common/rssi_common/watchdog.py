"""The watchdog: the kernel kills a process that hangs, so that its supervisor restarts it.

A thread or SIGALRM would not do: neither acts on a stopped process. A POSIX timer that sends
SIGKILL does, under launch, systemd and `rssi-guard run` alike.
"""

import ctypes
import os
import signal
import threading
import time
import traceback
from collections.abc import Collection

SUPERVISOR_VARIABLE = 'RSSI_GUARD_SUPERVISOR'

_PR_SET_PDEATHSIG = 1
_libc = ctypes.CDLL(None, use_errno=True)


def end_with_parent() -> None:
    """Get SIGTERM when the thread that started this process ends."""
    _libc.prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGTERM))


def end_with_supervisor() -> None:
    """Get SIGTERM if `rssi-guard run` is killed, so that no orphan keeps a port from the next."""
    if supervisor := os.environ.pop(SUPERVISOR_VARIABLE, None):
        end_with_parent()
        if os.getppid() != int(supervisor):
            signal.raise_signal(signal.SIGTERM)


def end_with_any_thread() -> None:
    """End this process when an exception ends any of its threads, so that it is started again.

    Nothing is closed first: that could wait for the dead thread, and every node survives a kill.
    """

    def end(death: threading.ExceptHookArgs) -> None:
        try:
            traceback.print_exception(death.exc_value)
        finally:
            os._exit(1)

    threading.excepthook = end


def shared_timeout(timeouts_s: Collection[float]) -> float:
    """Return the timeout of nodes that share a process: the longest, and 0 is longer than any."""
    return 0.0 if 0 in timeouts_s else max(timeouts_s)


class _SignalEvent(ctypes.Structure):
    """struct sigevent. The zeros in `rest` start with SIGEV_SIGNAL."""

    _fields_ = (('value', ctypes.c_void_p), ('signal', ctypes.c_int), ('rest', ctypes.c_int * 14))


class Watchdog:
    """Kills this process `timeout_s` after the last `feed`. With 0 it never does."""

    def __init__(self, timeout_s: float) -> None:
        seconds, fraction = divmod(timeout_s, 1)
        # struct itimerspec: no interval, then the expiry
        self._expiry = (ctypes.c_long * 4)(0, 0, int(seconds), int(fraction * 1e9))
        self._timer = ctypes.c_void_p()
        event = _SignalEvent(signal=signal.SIGKILL)
        if _libc.timer_create(time.CLOCK_MONOTONIC, ctypes.byref(event), ctypes.byref(self._timer)):
            raise OSError(ctypes.get_errno(), 'cannot create the watchdog timer')

    def feed(self) -> None:
        _libc.timer_settime(self._timer, 0, self._expiry, None)

    def close(self) -> None:
        _libc.timer_delete(self._timer)
