"""Measures rounds as the paper does, by Wi-Fi scans. Each one blocks for about 2.4 s."""

from hashlib import sha256

import wire

if False:  # for mypy
    from link import DriverLink
    from summary import MeanRssi
    from wifi import Wifi

PERIOD_MS = 2500
_JOIN_SOON_MS = 500


class ScanSampler:
    """A source of rounds that scans for access points. It has the methods of `BeaconSampler`."""

    KIND = b'S'

    def __init__(self, wifi: Wifi, means: MeanRssi, ids: bytes) -> None:
        self.readings: bytes | None = None
        self._means = means
        self._wifi = wifi
        self._ids = [ids[at : at + 4] for at in range(0, len(ids), 4)]
        self._due = 0

    def is_due(self, now: int, link: DriverLink) -> bool:
        """Return whether to `begin` a round now. A scan must not delay a new session."""
        connecting = link.in_handshake or self._wifi.joins_within(_JOIN_SOON_MS, now)
        return now >= self._due and not connecting

    def restart(self) -> None:
        self._due = 0

    def begin(self, now: int) -> None:
        self._due = now + PERIOD_MS

    def measure(self, now: int) -> bool:
        try:
            found = self._wifi.station.scan()
        except (OSError, RuntimeError):
            found = []
        # A scan that fails to start also finds nothing.
        self.readings = self._readings(found) if found else None
        return True

    def close(self) -> None:
        pass

    def _readings(self, found: list[tuple[bytes, bytes, int, int, int, bool]]) -> bytes:
        strongest: dict[bytes, int] = {}
        for access_point in found:  # a name is any bytes, so it is never decoded
            name = sha256(access_point[0]).digest()[:4]
            dbm = wire.reading(access_point[3])
            strongest[name] = max(dbm, strongest.get(name, dbm))
        for slot, name in enumerate(self._ids):
            self._means.add(slot, strongest.get(name, 0))
        return bytes(strongest.get(name, wire.NOT_HEARD) & 0xFF for name in self._ids)
