"""Non-blocking log output, so that a slow, full or read-only disk does not stop a node."""

import io
import os
import stat
import sys
import threading
from contextlib import suppress

# Otherwise `rclpy.init` fails unless it can make a file, and each start leaves one more.
NO_LOG_FILE = ('--ros-args', '--disable-external-lib-logs', '--')
DRAIN_S = 2.0


def drop_output_when_blocked() -> None:
    """Drop log lines, and do not wait, while the pipe to `run` or `launch` is full."""
    for name, descriptor in (('stdout', 1), ('stderr', 2)):
        with suppress(OSError):
            if stat.S_ISFIFO(os.fstat(descriptor).st_mode):
                # Opened anew, so that other processes that write to the pipe keep their mode.
                own = os.open(f'/proc/self/fd/{descriptor}', os.O_WRONLY | os.O_NONBLOCK)
                os.dup2(own, descriptor)
                os.close(own)
                unbuffered = io.FileIO(descriptor, 'w', closefd=False)  # a buffer would raise
                stream = io.TextIOWrapper(
                    unbuffered, 'utf-8', 'surrogateescape', write_through=True
                )
                setattr(sys, name, stream)


class LogPipe:
    """A pipe to our standard error. When that blocks, only the thread that copies waits."""

    def __init__(self) -> None:
        source, self.descriptor = os.pipe()
        os.set_blocking(self.descriptor, False)
        self._copier = threading.Thread(target=_copy, args=[source], name='logs', daemon=True)
        self._copier.start()

    def write_line(self, line: str) -> None:
        """Add a line, if there is room."""
        with suppress(BlockingIOError):
            os.write(self.descriptor, f'{line}\n'.encode())

    def close(self) -> None:
        """Pass on what is left. Call it once the other writers have ended."""
        os.close(self.descriptor)
        self._copier.join(DRAIN_S)


def _copy(source: int) -> None:
    while text := os.read(source, 65536):
        with suppress(OSError):  # a full disk, or a terminal that has gone
            os.write(2, text)
    os.close(source)
