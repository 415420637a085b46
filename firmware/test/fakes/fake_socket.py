"""Stands in for `socket`: real sockets, with lost packets, that carry nothing without Wi-Fi."""

import errno
import socket as real

import world
from fake_radio import station

RETRANSMIT_MS = 1500  # lwIP's first retransmission

getaddrinfo = real.getaddrinfo
_abandoned = []  # closed out of reach, so the other end never learns of it
_lost = {'lost_syns': 0, 'lost_segments': 0}


def _loses(kind):
    if _lost[kind] >= world.state[kind]:
        return False
    _lost[kind] += 1
    return True


class socket:  # noqa: N801
    def __init__(self):
        self._real = real.socket()
        self.setblocking, self.setsockopt = self._real.setblocking, self._real.setsockopt
        self._join = None
        self._held = b''  # a lost segment, and all that follows it

    def connect(self, address):
        self._address = address
        self._send_syn()
        raise OSError(errno.EINPROGRESS)

    def write(self, data):
        self._retransmit()
        if self._join is None:
            return None
        if not self._is_alive():
            return len(data)
        if not self._held and not _loses('lost_segments'):
            return self._real.write(data[:200])  # writes can be partial
        if not self._held:
            self._due = world.now() + RETRANSMIT_MS
        self._held += data
        return len(data)

    def read(self, size):
        self._retransmit()
        return self._real.read(size) if self._is_alive() else None

    def close(self):
        if self._is_alive() or self._join is None:
            self._real.close()
        else:
            _abandoned.append(self._real)

    def _send_syn(self):
        self._due = world.now() + RETRANSMIT_MS
        if station.passes_traffic() and not world.state['firewall'] and not _loses('lost_syns'):
            self._join = station.joins
            self._real.connect(self._address)

    def _retransmit(self):
        if self._join is None and world.now() >= self._due:
            try:
                self._send_syn()
            except OSError as error:
                if error.errno != errno.EINPROGRESS:
                    raise
        elif self._held and world.now() >= self._due and self._is_alive():
            self._real.write(self._held)
            self._held = b''

    def _is_alive(self):
        return self._join == station.joins and station.passes_traffic()
