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
_MAX_SILENT_MS = 15_000  # longer than an attempt to join
_JOIN_MS = 8000

# A join stops the beacons for 2 or 3 s. So an anchor waits until the tags are back after an outage,
# and each anchor waits for a different time. It is still back within 30 s of the access point.
_MIN_PAUSE_MS, _PAUSE_SPREAD_MS = 9000, 7000


class AnchorFirmware:
    """The program of an anchor."""

    reports_on_console = False

    def __init__(self, settings: Settings) -> None:
        self.uptime = Uptime()
        self._identity = BoardIdentity(wire.ANCHOR, settings)
        self._id = self._identity.key.mac(b'id')[:4]
        attempt = _MIN_PAUSE_MS + _PAUSE_SPREAD_MS * self._id[0] // 256, _JOIN_MS
        self._wifi = Wifi(settings, retries=0, schedule=(attempt, attempt))
        _start_access_point(settings)
        self._link = None
        if settings['heartbeat']:
            self._link = DriverLink(self._identity, TcpTransport(self._wifi, settings))
        self._radio = espnow.ESPNow()
        self._start_radio()
        self._beacon_due = self._heartbeat_due = self._sent_ms = 0

    def step(self) -> None:
        """Do what is due. Only a full send queue makes it wait, for up to 2 s."""
        now = self.uptime.now()
        self._wifi.poll(now)
        if self._link:
            self._link.poll(now)
            session = self._link.session
            if session and now >= self._heartbeat_due and now - self._sent_ms < HEARTBEAT_MS:
                self._heartbeat_due = now + HEARTBEAT_MS
                self._link.send(b'R', session.challenge, record(now, 0, 0, b''), now)
        if now >= self._beacon_due:
            self._beacon_due = now - now % BEACON_MS + BEACON_MS
            self._broadcast(now)

    def _broadcast(self, now: int) -> None:
        ticks = now // wire.TICK_MS
        if ticks >= _MAX_TICKS:
            machine.reset()
        beacon = wire.beacon(self._identity.key, self._id, self._identity.boot, ticks)
        try:
            self._radio.send(_BROADCAST, beacon, False)
            self._sent_ms = now
        except OSError:  # its queue is full, or the radio is on another channel
            silent_ms = self.uptime.now() - self._sent_ms
            if silent_ms > _MAX_SILENT_MS:
                machine.reset()
            if silent_ms > HEARTBEAT_MS:
                self._radio.active(False)
                self._start_radio()

    def _start_radio(self) -> None:
        self._radio.active(True)
        self._radio.add_peer(_BROADCAST)


def _start_access_point(settings: Settings) -> None:
    """Start the access point that scanning tags see. Its password is random: nobody can join.

    It also brings the radio back to its channel as soon as a search for the vehicle's has failed.
    """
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
