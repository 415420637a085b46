"""The bytes of the protocol in docs/protocol.md: lines, frames, their layouts and their keys."""

import base64
import binascii
import hashlib
import hmac
from dataclasses import dataclass
from enum import IntEnum, IntFlag
from struct import Struct

VERSION = 1
MAX_LINE_BYTES = 8192
NONCE_BYTES = 16
MAC_BYTES = 16
ID_BYTES = 4
IDS_PER_LINE = 16  # a board's serial input buffer is small
NOT_HEARD = -128
START = b'$'

# Kinds of frame, from the board...
HELLO, PROOF, ROUND, SUMMARY, MEMORY = b'H', b'P', b'R', b'S', b'M'
# ...and from the driver.
NONCE, SETUP, CHALLENGE, TEST = b'N', b'A', b'C', b'T'

HELLO_HEAD = Struct(f'>BB{NONCE_BYTES}s')  # version, role, nonce; then the name
PROOF_HEAD = Struct('>IQIBB')  # boot, uptime ms, backlog dropped, channel, power; then firmware
SETUP_HEAD = Struct('>BBB')  # mode, anchors in all, slot of the first id; then ids
CHALLENGE_BODY = Struct('>4sQI')  # challenge, uptime ms of the newest round received, seal number
REPORT_HEAD = Struct('>4sQHB')  # challenge, uptime ms, battery mV, flags; then readings
BEACON_READING = Struct('>Bb16s')  # slot, dBm, token
TOKEN = Struct('>II8s')  # boot, uptime in ticks, MAC
MEMORY_BODY = Struct('>II')  # free bytes: of MicroPython now, and the fewest ever of ESP-IDF
TICK_S = 0.01
_COUNTER = Struct('>I')


class Role(IntEnum):
    """What a board is."""

    TAG = 1
    ANCHOR = 2


class Request(IntEnum):
    """What the self-test asks of a board."""

    MEMORY = 0
    REJOIN = 1


class Flag(IntFlag):
    """The flags of a report."""

    MEASURED = 1
    SEAL_BROKEN = 2
    BACKLOG = 4


class ProtocolError(Exception):
    """The bytes do not have the form that the protocol asks for."""


class AuthenticationError(Exception):
    """The sender does not hold the key, or the line was changed or sent before."""


class LineSplitter:
    """A splitter of a byte stream into lines. It keeps only the end of a line that is too long."""

    def __init__(self) -> None:
        self._rest = b''

    @property
    def overflowing(self) -> bool:
        """Whether the unfinished line is already too long."""
        return len(self._rest) == MAX_LINE_BYTES

    def feed(self, data: bytes) -> list[bytes]:
        """Return the lines that these bytes complete. CR and LF both end one."""
        *lines, rest = data.replace(b'\r', b'\n').split(b'\n')
        if lines:
            lines[0], self._rest = self._rest + lines[0], b''
        self._rest = (self._rest + rest)[-MAX_LINE_BYTES:]
        return [line[-MAX_LINE_BYTES:] for line in lines if line]


@dataclass(frozen=True, slots=True)
class Frame:
    """A line that has been decoded but not yet authenticated."""

    kind: bytes
    counter: int
    body: bytes
    mac: bytes


def decode(text: bytes) -> Frame:
    """Decode what follows a line's start mark."""
    try:
        data = base64.b64decode(text[1:], validate=True)
    except binascii.Error:
        raise ProtocolError('a line that is not base64') from None
    if len(data) < _COUNTER.size + MAC_BYTES:
        raise ProtocolError('a line that is too short')
    (counter,) = _COUNTER.unpack_from(data)
    return Frame(text[:1], counter, data[_COUNTER.size : -MAC_BYTES], data[-MAC_BYTES:])


def split(head: Struct, body: bytes) -> tuple[tuple, bytes]:  # type: ignore[type-arg]
    """Return the fixed fields of a body, and what follows them."""
    if len(body) < head.size:
        raise ProtocolError('a frame that is too short for its kind')
    return head.unpack_from(body), body[head.size :]


class AuthenticatedChannel:
    """One direction of a link. One end only signs, and the other only verifies."""

    def __init__(self, key: bytes) -> None:
        self._keyed = hmac.new(key, bytes([VERSION]), 'sha256')
        self._counter = 0

    def sign(self, kind: bytes, body: bytes) -> bytes:
        """Return the next line to send."""
        self._counter += 1
        signed = _COUNTER.pack(self._counter) + body
        return START + kind + binascii.b2a_base64(signed + self._mac(kind + signed))

    def verify(self, frame: Frame) -> bytes:
        """Return the body of a frame that is authentic and new."""
        signed = frame.kind + _COUNTER.pack(frame.counter) + frame.body
        if not hmac.compare_digest(frame.mac, self._mac(signed)):
            raise AuthenticationError('a line with the wrong key, or from another session')
        if frame.counter <= self._counter:
            raise AuthenticationError('a line that was sent before')
        self._counter = frame.counter
        return frame.body

    def _mac(self, signed: bytes) -> bytes:
        mac = self._keyed.copy()
        mac.update(signed)
        return mac.digest()[:MAC_BYTES]


def session_channels(
    key: bytes, hello: bytes, nonce: bytes
) -> tuple[AuthenticatedChannel, AuthenticatedChannel]:
    """Return the channels up from the board and down to it, given both ends' opening bodies."""
    up, down = (hmac.digest(key, label + nonce + hello, 'sha256') for label in (b'up', b'down'))
    return AuthenticatedChannel(up), AuthenticatedChannel(down)


def anchor_id(key: bytes) -> bytes:
    """Return the public id by which tags tell an anchor's beacons from other vehicles'."""
    return hmac.digest(key, b'id', 'sha256')[:ID_BYTES]


def ssid_id(ssid: str) -> bytes:
    """Return the id by which a scanning tag knows an access point."""
    return hashlib.sha256(ssid.encode()).digest()[:ID_BYTES]


def beacon_token(key: bytes, boot: int, ticks: int) -> bytes:
    """Return the part of a beacon that tags pass on."""
    mac = hmac.digest(key, b'beacon' + _COUNTER.pack(boot) + _COUNTER.pack(ticks), 'sha256')
    return TOKEN.pack(boot, ticks, mac)  # which keeps the first eight bytes
