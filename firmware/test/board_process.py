"""The unchanged firmware on MicroPython's unix port, in an environment that a test sets."""

import json
import os
import shutil
import struct
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from rssi_firmware import SOURCE

HERE = Path(__file__).parent
HEAP = 'heapsize=108k'  # the fakes use about 20 kB of it
RESET_CODE = 3


def program(name):
    """Return the path of `micropython` or `mpy-cross`."""
    folders = f'{sys.prefix}/micropython/bin{os.pathsep}{os.environ["PATH"]}'
    if found := shutil.which(name, path=folders):
        return found
    give_up = pytest.fail if os.environ.get('CI') else pytest.skip
    return give_up(
        f'needs {name}: micromamba create -p .venv/micropython -c conda-forge micropython'
    )


def variables(source=SOURCE):
    return {'MICROPYPATH': f'{source}:{HERE / "fakes"}'}


@dataclass
class Environment:
    """What the fakes see."""

    channel: int = 6
    in_reach: bool = True
    join_ms: int = 3000  # with DHCP, from when the access point is in reach
    disconnect_ms: int = 100
    association: int = 0  # a change cuts the board off until it joins again
    notice_loss_ms: int | None = 6000  # None for never
    radio_refuses: bool = False
    lost_syns: int = 0  # in all: one more loses the next
    lost_segments: int = 0
    firewall: bool = False  # it drops every SYN
    send_stuck: int = 0  # a change blocks ESP-NOW's sending until it is restarted
    wedged: int = 0  # a change stops ESP-NOW's reception until it is restarted
    scan_fails: bool = False
    access_points: list = field(default_factory=list)  # (hex SSID, dBm)
    seal_open: bool = False
    ctrl_c: bool = False
    battery_mv: int = 3900
    wifi_free_bytes: int = 45_000


class BoardProcess:
    """It runs only within `step`, and starts again after a reset. `console` is its serial port."""

    def __init__(self, folder, settings, first_tick=0, console=None, source=SOURCE):
        self.environment = Environment()
        self.events = []
        self.resets = 0
        self._folder = folder
        self._first_tick = first_tick
        self._console = console
        self._source = source
        self._process = None
        folder.mkdir(exist_ok=True)
        (folder / 'settings.json').write_text(json.dumps(settings))

    def step(self, now_ms, frames=()):
        """Run it until it sleeps again, and return what it did. Frames are (sender, bytes, dBm)."""
        if not self._process:
            self._start(now_ms)
        heard = [(sender, message.hex(), dbm) for sender, message, dbm in frames]
        ticks = self._first_tick + now_ms - self._started_ms
        message = json.dumps({**vars(self.environment), 'ticks': ticks, 'frames': heard}).encode()
        os.write(self._to_board, struct.pack('I', len(message)) + message)
        return self._await_sleep()

    def count(self, kind):
        return sum(event[0] == kind for event in self.events)

    def cut_power(self):
        if self._process:
            self._process.kill()
            self._process.wait()
            self._process = None
            os.close(self._to_board)
            self._from_board.close()

    def _start(self, now_ms):
        self._started_ms = now_ms
        (from_test, self._to_board), (from_board, to_test) = os.pipe(), os.pipe()
        script = 'import world, hardware; world.connect(); import main; world.exchange(0)'
        self._process = subprocess.Popen(
            [program('micropython'), '-X', HEAP, '-c', script],
            cwd=self._folder,
            env=variables(self._source) | {'FROM_TEST': str(from_test), 'TO_TEST': str(to_test)},
            pass_fds=(from_test, to_test),
            stdin=self._console or subprocess.DEVNULL,
            stdout=self._console,
        )
        os.close(from_test)
        os.close(to_test)
        self._from_board = os.fdopen(from_board, 'rb')
        self._await_sleep()

    def _await_sleep(self):
        if head := self._from_board.read(4):
            _, events = json.loads(self._from_board.read(*struct.unpack('I', head)))
            self.events += events
            return events
        assert self._process.wait() == RESET_CODE
        self.resets += 1
        self.cut_power()
        return []
