"""A board's identity, which it sends in the handshake."""

import binascii
import struct

import store
import wire
from version import FIRMWARE

if False:  # for mypy
    from settings import Settings


class BoardIdentity:
    """A board's name, key and boot count. Creating it adds one to the boot count."""

    def __init__(self, role: int, settings: Settings) -> None:
        self.role = role
        self.name = settings['name'].encode()
        self.key = wire.HmacKey(binascii.unhexlify(settings['key']))
        self.dropped = 0  # records that the backlog had no room for
        self.boot = store.read('boot') + 1
        store.write('boot', self.boot)
        self._radio = bytes((settings['channel'], settings['power_dbm']))

    def proof(self, now: int) -> bytes:
        return struct.pack('>IQI', self.boot, now, self.dropped) + self._radio + FIRMWARE.encode()
