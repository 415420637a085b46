"""The two transports to the driver. Both are non-blocking, and raise OSError when they fail."""

import errno
import select
import socket
import sys

if False:  # for mypy
    from typing import Any

    from settings import Settings
    from wifi import Wifi

CONNECT_MS = 700
_IPPROTO_TCP, _TCP_NODELAY = 6, 1
_READ_BYTES = 256


class TcpTransport:
    """A TCP connection over the vehicle's Wi-Fi."""

    def __init__(self, wifi: Wifi, settings: Settings) -> None:
        self._wifi = wifi
        self._address = socket.getaddrinfo(settings['address'], settings['port'])[0][-1]
        self._socket: Any = None  # unlike CPython's, it has `read` and `write`
        self._opened = 0
        self._connected = False

    def is_usable(self, now: int) -> bool:
        return self._wifi.is_joined(now)

    def open(self, now: int) -> None:
        self._opened, self._connected = now, False
        self._socket = socket.socket()
        self._socket.setblocking(False)
        self._socket.setsockopt(_IPPROTO_TCP, _TCP_NODELAY, 1)
        try:
            self._socket.connect(self._address)
        except OSError as error:
            if error.errno == errno.EHOSTUNREACH:
                self._wifi.leave(now)
            if error.errno != errno.EINPROGRESS:
                raise

    def write(self, data: bytes, now: int) -> int:
        """Return how many of the bytes were taken."""
        taken = self._socket.write(data) or 0
        if taken:
            self._connected = True
        elif not self._connected and now - self._opened > CONNECT_MS:
            # A computer without a driver refuses at once. Silence means that Wi-Fi is dead, which
            # the radio takes 6 s to notice, and sometimes never does.
            self._wifi.leave(now)
            raise OSError(errno.ETIMEDOUT)
        return taken

    def read(self) -> bytes:
        data = self._socket.read(_READ_BYTES) if self._connected else None
        if data == b'':
            raise OSError(errno.ECONNRESET)
        return data or b''

    def close(self) -> None:
        if self._socket:
            self._socket.close()
            self._socket = None


class SerialTransport:
    """The USB console, which is always there."""

    def __init__(self) -> None:
        self._poll = select.poll()
        self._poll.register(sys.stdin, select.POLLIN)

    def is_usable(self, now: int) -> bool:
        return True

    def open(self, now: int) -> None:
        pass

    def write(self, data: bytes, now: int) -> int:
        return sys.stdout.buffer.write(data)

    def read(self) -> bytes:
        data = b''
        while len(data) < _READ_BYTES and self._poll.poll(0):
            byte = sys.stdin.buffer.read(1)
            if not byte:
                break
            data += byte
        return data

    def close(self) -> None:
        pass
