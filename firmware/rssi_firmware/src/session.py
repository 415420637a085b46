"""A board's end of one session: lines in, lines out. It does no I/O."""

import gc
import struct

import esp32
import wire

if False:  # for mypy
    from identity import BoardIdentity


class BoardSession:
    """One session. Send `hello`, then what `receive` returns, and reports after a `challenge`."""

    def __init__(self, identity: BoardIdentity, nonce: bytes) -> None:
        self.challenge = b''
        self.confirmed_ms = 0  # the driver has every round up to this uptime
        self.seal_number = 0
        self.must_rejoin = False
        self.mode = wire.BEACON_MODE
        self.ids = b''  # four bytes for each anchor
        self._anchors: int | None = None
        self._identity = identity
        self._hello_body = bytes((wire.VERSION, identity.role)) + nonce + identity.name
        self._up: wire.MacChannel | None = None
        self._down: wire.MacChannel | None = None
        self.hello = wire.MacChannel(identity.key).sign(b'H', self._hello_body)

    def receive(self, line: bytes, now: int) -> bytes:
        """Return the answer to a line from the driver. Raise ValueError if it is not authentic."""
        kind, data = wire.decode(line)
        if self._down is None:
            return self._prove(kind, data, now)
        body = self._down.verify(kind, data)
        if kind == b'A':
            self.mode, self._anchors = body[0], body[1]
            self.ids += body[3:]
        elif kind == b'C':
            if self._identity.role == wire.TAG and len(self.ids) // 4 != self._anchors:
                raise ValueError  # a line of the set-up was lost, so let the session time out
            self.challenge, self.confirmed_ms, self.seal_number = struct.unpack('>4sQI', body)
        elif kind == b'T' and self._up:
            self.must_rejoin = body[0] == wire.TEST_REJOIN
            if body[0] == wire.TEST_MEMORY:
                return self._up.sign(b'M', _free_memory())
        return b''

    def report(self, kind: bytes, challenge: bytes, record: bytes) -> bytes:
        """Return the line of a report."""
        assert self._up
        return self._up.sign(kind, challenge + record)

    def _prove(self, kind: bytes, data: bytes, now: int) -> bytes:
        key, nonce = self._identity.key, data[4:20]
        down = wire.MacChannel(wire.HmacKey(key.mac(b'down', nonce, self._hello_body)))
        down.verify(kind, data)
        self._down = down
        self._up = wire.MacChannel(wire.HmacKey(key.mac(b'up', nonce, self._hello_body)))
        return self._up.sign(b'P', self._identity.proof(now))


def _free_memory() -> bytes:
    """Return the free bytes of MicroPython's heap now, and the fewest ever of ESP-IDF's."""
    gc.collect()
    least = sum(region[3] for region in esp32.idf_heap_info(esp32.HEAP_DATA))
    return struct.pack('>II', gc.mem_free(), least)  # type: ignore[attr-defined]


def record(now: int, battery_mv: int, flags: int, readings: bytes) -> bytes:
    """Return a report without its challenge."""
    return struct.pack('>QHB', now, battery_mv, flags) + readings
