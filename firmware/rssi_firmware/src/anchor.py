"""An anchor: signed beacons, the paper's access point, and a heartbeat to the driver."""

import binascii
import os

import espnow
import machine
import network
import wire
from identity import BoardIdentity
from link import DriverLink
from session import record
from transports import TcpTransport
from uptime import Uptime
from wifi import Wifi

if False:  # for mypy
    from settings import Settings

BEACON_MS = 100
HEARTBEAT_MS = 1000
_BROADCAST = b'\xff' * 6
_MAX_TICKS = 1 << 32  # 497 days
_MAX_FAILURES = 150  # longer than an attempt to join

# Each attempt to join takes the beacons off their channel for a moment, so an anchor that is out of
# the access point's reach soon tries only every ten minutes.
_BACKOFF_MS = (5_000, 15_000, 30_000, 60_000, 600_000)


class AnchorFirmware:
    """The program of an anchor."""

    def __init__(self, settings: Settings) -> None:
        self._uptime = Uptime()
        self._identity = BoardIdentity(wire.ANCHOR, settings)
        self._id = self._identity.key.mac(b'id')[:4]
        wifi = Wifi(settings, retries=0, backoff_ms=_BACKOFF_MS)
        _start_access_point(settings)
        self._link = (
            DriverLink(self._identity, TcpTransport(wifi, settings))
            if settings['heartbeat']
            else None
        )
        self._radio = espnow.ESPNow()
        self._radio.active(True)
        self._radio.add_peer(_BROADCAST)
        self._beacon_due = self._heartbeat_due = self._failures = 0

    def step(self) -> None:
        """Do what is due, without waiting."""
        now = self._uptime.now()
        if now >= self._beacon_due:
            self._beacon_due = now - now % BEACON_MS + BEACON_MS
            self._broadcast(now // wire.TICK_MS)
        if not self._link:
            return
        self._link.poll(now)
        session = self._link.session
        if session and now >= self._heartbeat_due and not self._failures:
            self._heartbeat_due = now + HEARTBEAT_MS
            self._link.send(b'R', session.challenge, record(now, 0, 0, b''), now)

    def _broadcast(self, ticks: int) -> None:
        if ticks >= _MAX_TICKS or self._failures > _MAX_FAILURES:
            machine.reset()
        beacon = wire.beacon(self._identity.key, self._id, self._identity.boot, ticks)
        try:
            self._radio.send(_BROADCAST, beacon, False)
            self._failures = 0
        except OSError:  # its queue is full, or the radio is on another channel
            self._failures += 1


def _start_access_point(settings: Settings) -> None:
    """Start the access point that scanning tags see. Its password is random: nobody can join."""
    access_point = network.WLAN(network.WLAN.IF_AP)
    access_point.active(True)
    access_point.config(
        ssid=settings['own_ssid'],
        channel=settings['channel'],
        security=network.WLAN.SEC_WPA2,
        key=binascii.hexlify(os.urandom(16)),
        max_clients=1,
    )
    access_point.config(txpower=settings['power_dbm'])
