"""Measures rounds from the anchors' beacons, all the time or for part of each second."""

import struct

import espnow
import machine
import wire

if False:  # for mypy
    from typing import Any

    from link import DriverLink
    from summary import MeanRssi
    from uptime import Uptime
    from wifi import Wifi

ROUND_MS = 200
DUTY_PERIOD_MS = 1000
RECEIVE_TIMEOUT_MS = 3000
MAX_SENDERS = 300
_LEAD_MS = 50  # a round also takes the frames that came just before it began
_PER_ANCHOR = 4
_FRAMES_PER_STEP = 128  # the whole queue


class BeaconSampler:
    """A source of rounds that reads ESP-NOW's queue, where each frame has its own RSSI."""

    KIND = b'R'

    def __init__(self, wifi: Wifi, means: MeanRssi, ids: bytes, uptime: Uptime, duty: bool) -> None:
        self.readings: bytes | None = None  # of the round that has ended, if it was measured
        self._means = means
        self._wifi = wifi
        self._uptime = uptime
        self._slots = {ids[at : at + 4]: at // 4 for at in range(0, len(ids), 4)}
        self._slots.pop(bytes(4), None)  # an anchor that has no key yet
        self._anchors = len(ids) // 4
        self._period_ms = DUTY_PERIOD_MS if duty else ROUND_MS
        # Duty mode allocates the queue each second, and a small one always finds room.
        self._queue_bytes = 1024 if duty else 4096
        self._frame: list[Any] = [None, bytearray(espnow.MAX_DATA_LEN), 0, 0]
        self._radio = espnow.ESPNow()
        self._ends: int | None = None
        self._receiving = False

    def is_due(self, now: int, link: DriverLink) -> bool:
        """Return whether to `begin` a round now."""
        if self._ends is None or now >= self._ends + self._period_ms - ROUND_MS:
            return True
        # Espressif says that ESP-NOW keeps the receiver on; MicroPython says that `pm` decides.
        self._stop_radio()
        self._wifi.set_awake(False)
        return False

    def restart(self) -> None:
        """Make a new round due at once."""
        self._ends = None

    def begin(self, now: int) -> None:
        # Keep the period, unless we are late by a whole round.
        next_end = now if self._ends is None else self._ends + self._period_ms
        self._ends = next_end if now < next_end <= now + ROUND_MS else now + ROUND_MS
        self._began = now - _LEAD_MS
        self._heard: list[bytes] = []
        self._counts = bytearray(self._anchors)
        self._measured = True
        self._wifi.set_awake(True)
        if not self._receiving:
            self._radio.config(rxbuf=self._queue_bytes)
            self._radio.active(True)
            self._receiving, self._frame_ms = True, now

    def measure(self, now: int) -> bool:
        """Go on with the round, and return whether it has ended."""
        assert self._ends is not None
        self._measured = self._measured and self._wifi.is_listening
        try:
            self._drain(now)
        except ValueError:  # an oversized frame has damaged the queue
            self._measured = False
            self._stop_radio()
        if now < self._ends:
            return False
        self._check_radio(now)
        self.readings = b''.join(self._heard) if self._measured else None
        return True

    def close(self) -> None:
        self._stop_radio()
        self._wifi.set_awake(True)

    def _drain(self, now: int) -> None:
        frame = self._frame
        for _ in range(_FRAMES_PER_STEP if self._receiving else 0):
            size = self._radio.recvinto(frame, 0)
            if not size:
                break
            self._frame_ms = now
            if size != wire.BEACON_BYTES or self._uptime.age(frame[3]) > now - self._began:
                continue
            start, anchor, token = struct.unpack_from('2s4s16s', frame[1])
            slot = self._slots.get(anchor) if start == wire.BEACON_START else None
            if slot is not None and self._counts[slot] < _PER_ANCHOR:
                dbm = wire.reading(frame[2])
                self._heard.append(struct.pack('Bb16s', slot, dbm, token))
                self._counts[slot] += 1
                self._means.add(slot, dbm)

    def _check_radio(self, now: int) -> None:
        if len(self._radio.peers_table) > MAX_SENDERS:  # nothing else frees that table
            machine.reset()
        if now - self._frame_ms > RECEIVE_TIMEOUT_MS:  # reception can stop without an error
            self._stop_radio()

    def _stop_radio(self) -> None:
        if self._receiving:
            self._radio.active(False)
            self._receiving = False
