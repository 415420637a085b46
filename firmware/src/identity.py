"""Who a board is, and what it says of itself when it proves its key."""

import binascii
import struct

import store
import wire
from version import FIRMWARE

if False:  # for mypy
    from settings import Settings


class Identity:
    """Making one counts a boot."""

    def __init__(self, role: int, settings: Settings) -> None:
        self.role = role
        self.name = settings['name'].encode()
        self.key = wire.Key(binascii.unhexlify(settings['key']))
        self.dropped = 0  # records that the backlog had no room for
        self.boot = store.read('boot') + 1
        store.write('boot', self.boot)
        self._radio = bytes((settings['channel'], settings['power_dbm']))

    def proof(self, now: int) -> bytes:
        return struct.pack('>IQI', self.boot, now, self.dropped) + self._radio + FIRMWARE.encode()
