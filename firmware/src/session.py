"""A board's end of one session: lines in, lines out. It does no I/O."""

import struct

import wire

if False:  # for mypy
    from identity import Identity


class Session:
    """Send `hello`, then whatever `take` returns, and reports once there is a `challenge`."""

    def __init__(self, identity: Identity, nonce: bytes) -> None:
        self.challenge = b''
        self.confirmed_ms = 0  # the driver has every round up to this uptime
        self.seal_number = 0
        self.mode = wire.BEACON_MODE
        self.ids = b''  # four bytes for each anchor
        self._anchors: int | None = None
        self._identity = identity
        self._greeting = bytes((wire.VERSION, identity.role)) + nonce + identity.name
        self._up: wire.Channel | None = None
        self._down: wire.Channel | None = None
        self.hello = wire.Channel(identity.key).seal(b'H', self._greeting)

    def take(self, line: bytes, now: int) -> bytes:
        """Return the answer to a line from the driver. Raise ValueError if it is not authentic."""
        kind, data = wire.decode(line)
        if self._down is None:
            return self._prove(kind, data, now)
        body = self._down.open(kind, data)
        if kind == b'A':
            self.mode, self._anchors = body[0], body[1]
            self.ids += body[3:]
        elif kind == b'C':
            if self._identity.role == wire.TAG and len(self.ids) // 4 != self._anchors:
                raise ValueError  # noise took a line of the set-up, so let the session lapse
            self.challenge, self.confirmed_ms, self.seal_number = struct.unpack('>4sQI', body)
        return b''

    def report(self, kind: bytes, challenge: bytes, record: bytes) -> bytes:
        """Return the line of a report."""
        assert self._up
        return self._up.seal(kind, challenge + record)

    def _prove(self, kind: bytes, data: bytes, now: int) -> bytes:
        key, nonce = self._identity.key, data[4:20]
        down = wire.Channel(wire.Key(key.mac(b'down', nonce, self._greeting)))
        down.open(kind, data)
        self._down = down
        self._up = wire.Channel(wire.Key(key.mac(b'up', nonce, self._greeting)))
        return self._up.seal(b'P', self._identity.proof(now))


def record(now: int, battery_mv: int, flags: int, readings: bytes) -> bytes:
    """Return a report without its challenge."""
    return struct.pack('>QHB', now, battery_mv, flags) + readings
