"""The two transports to the driver. Both are non-blocking, and raise OSError when they fail."""

import errno
import select
import socket
import sys

if False:  # for mypy
    from typing import Any

    from settings import Settings
    from wifi import Wifi

# A computer without a driver refuses at once. So silence means that Wi-Fi is dead, which the radio
# takes 6 s to notice, and sometimes never does. But one packet can be lost, and straight after a
# join the cause is more likely a firewall, or a computer that is still starting.
_SILENT_CONNECTS, _SILENT_CONNECTS_AFTER_JOIN = 2, 20
_IPPROTO_TCP, _TCP_NODELAY = 6, 1
_READ_BYTES = 256


class TcpTransport:
    """A TCP connection over the vehicle's Wi-Fi."""

    def __init__(self, wifi: Wifi, settings: Settings) -> None:
        self._wifi = wifi
        self._address = socket.getaddrinfo(settings['address'], settings['port'])[0][-1]
        self._socket: Any = None  # unlike CPython's, it has `read` and `write`
        self._connected = False
        self._join = self._connects_left = 0

    def is_usable(self) -> bool:
        return self._wifi.joined

    def open(self, now: int) -> None:
        if self._join != self._wifi.joins:
            self._join, self._connects_left = self._wifi.joins, _SILENT_CONNECTS_AFTER_JOIN
        self._connected = False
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

    def on_timeout(self, now: int) -> None:
        """Leave the Wi-Fi if too many connections in a row have had no answer."""
        if not self._connected:
            self._connects_left -= 1
            if self._connects_left <= 0:
                self._wifi.leave(now)

    def rejoin(self, now: int) -> None:
        self._wifi.leave(now)

    def write(self, data: bytes) -> int:
        """Return how many of the bytes were taken."""
        try:
            taken = self._socket.write(data) or 0
        except OSError:  # a refusal is an answer too
            self._connects_left = _SILENT_CONNECTS
            raise
        if taken:
            self._connected, self._connects_left = True, _SILENT_CONNECTS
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

    def is_usable(self) -> bool:
        return True

    def open(self, now: int) -> None:
        pass

    def on_timeout(self, now: int) -> None:
        pass

    def rejoin(self, now: int) -> None:
        pass

    def write(self, data: bytes) -> int:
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
