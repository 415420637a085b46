"""What makes the noise: a relay on a serial port, or a command. Neither waits for its device."""

import math
import os
import shutil
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import serial

from rssi_common.errors import explain
from rssi_common.watchdog import end_with_parent
from rssi_guard.siren.settings import SirenSettings

REASON_VARIABLE = 'RSSI_GUARD_REASON'
REFRESH_S = 1.0
STOP_S = 1.0


class Relay:
    """The state is sent again each second, which finds an unplugged relay and resets a new one."""

    def __init__(self, settings: SirenSettings) -> None:
        self.problem = ''
        self.port: serial.Serial | None = None
        self._settings = settings
        self._sounding = False
        self._sent_s = -math.inf

    def update(self, reason: str, now_s: float) -> None:
        """Sound if there is a reason."""
        if bool(reason) != self._sounding or now_s - self._sent_s >= REFRESH_S:
            self._sounding, self._sent_s = bool(reason), now_s
            self._switch(closed=self._sounding != self._settings.fail_safe)

    def close(self) -> None:
        """Leave the relay open, as it is without power."""
        self._switch(closed=False)
        self._release()

    def _switch(self, closed: bool) -> None:
        settings = self._settings
        try:
            if not self.port:
                self.port = serial.serial_for_url(
                    settings.serial, settings.baud, write_timeout=0.1, do_not_open=True
                )
                if not settings.on_hex:
                    self.port.dtr = self.port.rts = closed
                self.port.open()
            if settings.on_hex:
                self.port.write(bytes.fromhex(settings.on_hex if closed else settings.off_hex))
            else:
                self.port.dtr = self.port.rts = closed
            self.problem = ''
        except (OSError, ValueError) as error:
            self.problem = f'the relay on {settings.serial}: {error}'
            self._release()

    def _release(self) -> None:
        if self.port:
            with suppress(OSError):
                self.port.close()
        self.port = None


class Command:
    """Runs the command while the siren sounds, in the vehicle file's folder."""

    def __init__(self, settings: SirenSettings, folder: Path) -> None:
        self._settings = settings
        self._folder = folder
        self._child: subprocess.Popen[bytes] | None = None
        self._sounding: bool | None = None
        self._started_s = -math.inf
        self._failures: dict[object, str] = {}  # of each command's latest run

    @property
    def problem(self) -> str:
        """A missing program is known before an alarm needs it."""
        for program, *_ in filter(None, (self._settings.command, self._settings.off_command)):
            if not shutil.which(self._folder / program if '/' in program else program):
                return f'{program} is not a program that can be run'
        return next(filter(None, self._failures.values()), '')

    def update(self, reason: str, now_s: float) -> None:
        """Sound if there is a reason."""
        if self._child and (code := self._child.poll()) is not None:
            command = self._settings.command if self._sounding else self._settings.off_command
            self._failures[command] = f'{command[0]} ended with code {code}' if code else ''
            self._child = None
        if bool(reason) != self._sounding:
            if self._child and self._sounding:  # it has run until now, so it works
                self._failures[self._settings.command] = ''
            self._sounding, self._started_s = bool(reason), -math.inf
            self._stop()
            if not reason and self._settings.off_command:
                self._start(self._settings.off_command, '')
        if reason and not self._child and now_s - self._started_s >= self._settings.repeat_s:
            self._started_s = now_s
            self._start(self._settings.command, reason)

    def close(self) -> None:
        """Fall silent."""
        self.update('', 0)
        if self._child:
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(STOP_S)
        self._stop()

    def _start(self, command: Sequence[str], reason: str) -> None:
        try:
            self._child = subprocess.Popen(
                command,
                cwd=self._folder,
                env=os.environ | {REASON_VARIABLE: reason},
                stdin=subprocess.DEVNULL,
                start_new_session=True,
                # If this node is killed, nothing else could silence the command.
                preexec_fn=end_with_parent,
            )
        except OSError as error:
            self._failures[command] = explain(error)

    def _stop(self) -> None:
        """End the command, and whatever it has started."""
        if child := self._child:
            for number in (signal.SIGTERM, signal.SIGKILL):
                with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
                    os.killpg(child.pid, number)
                    child.wait(STOP_S)
        self._child = None
