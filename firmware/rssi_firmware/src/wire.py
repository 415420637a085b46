"""The bytes of the protocol in docs/protocol.md. MicroPython has no hmac module."""

import binascii
import struct
from hashlib import sha256

VERSION = 1
TAG, ANCHOR = 1, 2
BEACON_MODE, DUTY_MODE, SCAN_MODE = 0, 1, 2
MEASURED, SEAL_BROKEN, BACKLOG = 1, 2, 4
TEST_MEMORY, TEST_REJOIN = 0, 1
NOT_HEARD = -128
BEACON_START = b'R\x01'
BEACON_BYTES = 22
TICK_MS = 10
_MAC_BYTES = 16


class HmacKey:
    """HMAC-SHA256 under a key of at most 64 bytes."""

    def __init__(self, key: bytes) -> None:
        key += bytes(64 - len(key))
        self._inner = bytes(byte ^ 0x36 for byte in key)
        self._outer = bytes(byte ^ 0x5C for byte in key)

    def mac(self, *parts: bytes) -> bytes:
        inner = sha256(self._inner)
        for part in parts:
            inner.update(part)
        return sha256(self._outer + inner.digest()).digest()


class MacChannel:
    """One direction of a link. One end only signs, and the other only verifies."""

    def __init__(self, key: HmacKey) -> None:
        self._key = key
        self._counter = 0

    def sign(self, kind: bytes, body: bytes) -> bytes:
        """Return the next line to send."""
        self._counter += 1
        signed = struct.pack('>I', self._counter) + body
        return b'$' + kind + binascii.b2a_base64(signed + self._mac(kind, signed))

    def verify(self, kind: bytes, data: bytes) -> bytes:
        """Return the body of a decoded line. Raise ValueError unless it is authentic and new."""
        signed, mac = data[:-_MAC_BYTES], data[-_MAC_BYTES:]
        expected, difference = self._mac(kind, signed), 0
        for index in range(_MAC_BYTES):  # in constant time
            difference |= mac[index] ^ expected[index]
        counter = struct.unpack_from('>I', signed)[0]
        if difference or counter <= self._counter:
            raise ValueError
        self._counter = counter
        return signed[4:]

    def _mac(self, kind: bytes, signed: bytes) -> bytes:
        return self._key.mac(bytes((VERSION,)), kind, signed)[:_MAC_BYTES]


def decode(line: bytes) -> tuple[bytes, bytes]:
    """Return the kind and the bytes of a line, after any noise, or raise ValueError."""
    start = line.rindex(b'$')
    data = binascii.a2b_base64(line[start + 2 :])
    if len(data) < 4 + _MAC_BYTES:
        raise ValueError
    return line[start + 1 : start + 2], data


def beacon(key: HmacKey, anchor_id: bytes, boot: int, ticks: int) -> bytes:
    """Return what an anchor broadcasts."""
    moment = struct.pack('>II', boot, ticks)
    return BEACON_START + anchor_id + moment + key.mac(b'beacon', moment)[:8]


def reading(dbm: int) -> int:
    """Return a strength that fits a signed byte. `struct` would turn a faulty 206 into -50."""
    return dbm if NOT_HEARD < dbm < 0 else 0
