"""Radiation counters on a serial port. Each sends its count once a second."""

import math
import re
from contextlib import suppress

import serial

from rssi_sensors.dose.settings import DoseSettings

RETRY_S = 3.0
MAX_PENDING_BYTES = 4096


class HeartbeatDecoder:
    """The heartbeat of GQ's GMC counters: one unsigned integer, with its highest byte first.

    It has no marker and no checksum. So a count is what arrives between two pauses, if it has the
    right length.
    """

    BAUD = 115_200
    START, STOP = b'<HEARTBEAT1>>', b'<HEARTBEAT0>>'

    def __init__(self, size: int, bits: int) -> None:
        self._size, self._mask = size, 2**bits - 1
        self._pending = b''

    def decode(self, data: bytes) -> list[int | None]:
        """Return the counts that are now complete, with None for garbage. No data is a pause."""
        self._pending += data
        if not self._pending or (data and len(self._pending) < MAX_PENDING_BYTES):
            return []
        burst, self._pending = self._pending, b''
        return [int.from_bytes(burst, 'big') & self._mask if len(burst) == self._size else None]


class LineDecoder:
    """The lines of MightyOhm's kit, such as "CPS, 20, CPM, 1180, uSv/hr, 6.72, FAST"."""

    BAUD = 9600
    START = STOP = b''
    _LINE = re.compile(rb'CPS, *(\d{1,5}), *CPM, *\d+, *uSv/hr, *\d+\.\d+, *(SLOW|FAST|INST)')

    def __init__(self) -> None:
        self._pending = b''

    def decode(self, data: bytes) -> list[int | None]:
        """Return the counts that are now complete, with None for garbage."""
        *lines, rest = (self._pending + data).split(b'\n')
        self._pending = rest[-MAX_PENDING_BYTES:]
        matches = (self._LINE.fullmatch(line.strip()) for line in lines)
        return [int(match[1]) if match else None for match in matches]


def _decoder(counter: str) -> HeartbeatDecoder | LineDecoder:
    if counter == 'mightyohm':
        return LineDecoder()
    # RFC1201 reserves the two highest of its 16 bits.
    return HeartbeatDecoder(2, 14) if counter == 'gq-rfc1201' else HeartbeatDecoder(4, 32)


class SerialCounter:
    """A counter's port, which is opened again whenever it fails. It never waits."""

    def __init__(self, settings: DoseSettings) -> None:
        self.problem = ''  # why the newest attempt gave no count, if that is known
        self._settings = settings
        self._decoder = _decoder(settings.counter)
        self._port: serial.Serial | None = None
        self._retry_s = -math.inf
        self._after_garbage = False

    def read(self, now_s: float) -> list[int]:
        """Return the counts that have arrived. Call it about ten times a second."""
        try:
            if now_s >= self._retry_s and not self._port:
                self._retry_s = now_s + RETRY_S
                self._open()
            data = self._port.read(MAX_PENDING_BYTES) if self._port else b''
            if data:
                self._retry_s = now_s + RETRY_S
            elif self._port and now_s >= self._retry_s:  # it may have been switched off and on
                self._retry_s = now_s + RETRY_S
                self._port.write(self._decoder.START)
        except (OSError, ValueError) as error:
            self.problem = f'{self._settings.serial}: {error}'
            self.close()
            return []
        return self._trusted(self._decoder.decode(data))

    def close(self) -> None:
        """Stop the counter's reports, and close the port."""
        if self._port:
            with suppress(OSError):
                self._port.write(self._decoder.STOP)
            with suppress(OSError):
                self._port.close()
        self._port, self._decoder = None, _decoder(self._settings.counter)

    def _open(self) -> None:
        baud = self._settings.baud or self._decoder.BAUD
        self._port = serial.Serial(
            self._settings.serial, baud, timeout=0, write_timeout=0.1, exclusive=True
        )
        self._port.write(self._decoder.START)
        self.problem = ''

    def _trusted(self, decoded: list[int | None]) -> list[int]:
        """Leave out garbage and the count after it, which may be garbage of the right length."""
        counts = []
        for count in decoded:
            if count is None:
                self.problem = f'the data is not {self._settings.counter}: check counter and baud'
            elif not self._after_garbage:
                self.problem = ''
                counts.append(count)
            self._after_garbage = count is None
        return counts
