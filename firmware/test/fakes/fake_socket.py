"""Stands in for `socket`. These are real sockets, but they carry nothing while Wi-Fi is dead."""

import errno
import socket as real

from fake_radio import station

getaddrinfo = real.getaddrinfo
_abandoned = []  # closed out of reach, so the other end never learns of it


class socket:  # noqa: N801
    def __init__(self):
        self._real = real.socket()
        self.setblocking, self.setsockopt = self._real.setblocking, self._real.setsockopt
        self._join = None

    def connect(self, address):
        if not station.passes_traffic():
            raise OSError(errno.EINPROGRESS)
        self._join = station.joins
        self._real.connect(address)

    def write(self, data):
        if self._is_alive():
            return self._real.write(data[:200])  # writes can be partial
        return None if self._join is None else len(data)

    def read(self, size):
        return self._real.read(size) if self._is_alive() else None

    def close(self):
        if self._is_alive() or self._join is None:
            self._real.close()
        else:
            _abandoned.append(self._real)

    def _is_alive(self):
        return self._join == station.joins and station.passes_traffic()
