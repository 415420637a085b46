"""The siren's outputs: a relay on a serial port, or a command. Neither waits for its device."""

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
from rssi_outputs.siren.decision import ALARM, NO_HEARTBEAT, TEST
from rssi_outputs.siren.settings import SirenSettings

REASON_VARIABLE = 'RSSI_GUARD_REASON'
REFRESH_S = 1.0
STOP_S = 1.0
RETEST_S = 30.0
_SELF_TEST = 'self_test'


class Relay:
    """A relay on a serial port.

    The state is sent again each second, which finds an unplugged relay and resets a new one.
    """

    def __init__(self, settings: SirenSettings) -> None:
        self.problem = ''
        self.port: serial.Serial | None = None
        self._settings = settings
        self._sounding = False
        self._sent_s = -math.inf

    @property
    def works(self) -> bool:
        """Whether the port took the latest state. A relay cannot say that it has switched."""
        return self.port is not None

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
    """A command that runs while the siren sounds, in the vehicle file's folder.

    It tests itself at the start, and again `RETEST_S` after a failure.
    """

    def __init__(self, settings: SirenSettings, folder: Path) -> None:
        self._passed = False
        self._settings = settings
        self._folder = folder
        self._child: subprocess.Popen[bytes] | None = None
        self._running: Sequence[str] = ()
        self._result_recorded = True
        self._reason = ''
        self._started_s = -math.inf
        self._test_due_s = -math.inf
        self._off_due_s = math.inf
        self._failures: dict[Sequence[str], str] = {}  # of each command's latest run

    @property
    def problem(self) -> str:
        """What is wrong, or empty. A missing program is known before anything runs."""
        settings = self._settings
        for command in filter(
            None, (settings.command, settings.off_command, settings.test_command)
        ):
            program = command[0]
            if not shutil.which(self._folder / program if '/' in program else program):
                return f'{program} is not a program that can be run'
        return next(filter(None, self._failures.values()), '')

    @property
    def works(self) -> bool:
        """Whether it has been seen to work, and has not failed since."""
        return self._passed and not self.problem

    def update(self, reason: str, now_s: float) -> None:
        """Sound if there is a reason, or if a self-test is due."""
        self._poll(now_s)
        if not reason and now_s >= self._test_due_s:
            reason = _SELF_TEST
        if reason != self._reason and {reason, self._reason} != {ALARM, NO_HEARTBEAT}:
            self._stop()
            self._started_s = -math.inf
            self._off_due_s = -math.inf if self._settings.off_command else math.inf
        self._reason = reason
        if not reason and now_s >= self._off_due_s:
            self._off_due_s = math.inf
            self._start(self._settings.off_command, '', now_s)
        if reason and not self._child and self._is_due(now_s):
            self._started_s = now_s
            if reason == _SELF_TEST:
                self._start(self._settings.test_command or self._settings.command, TEST, now_s)
            else:
                self._start(self._settings.command, reason, now_s)

    def close(self) -> None:
        """Stop the sound."""
        if self._reason:
            self._stop()
            if self._settings.off_command:
                self._start(self._settings.off_command, '', 0)
        if self._child:
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(STOP_S)
        self._stop()

    def _is_due(self, now_s: float) -> bool:
        repeat_s = self._settings.repeat_s if self._reason in (ALARM, NO_HEARTBEAT) else math.inf
        return now_s - self._started_s >= repeat_s

    def _poll(self, now_s: float) -> None:
        """Record the command's result when it ends, or has sounded for as long as a test does."""
        if not self._child:
            return
        if code := self._child.poll():
            self._record_result(f'{self._running[0]} ended with code {code}', now_s)
        elif not self._result_recorded and (
            code == 0 or (self._reason and now_s - self._started_s >= self._settings.test_s)
        ):
            self._record_result('', now_s)
        if code is not None:
            self._child = None

    def _record_result(self, failure: str, now_s: float) -> None:
        self._result_recorded, self._failures[self._running] = True, failure
        again_s = now_s + RETEST_S if failure else math.inf
        if self._reason:
            self._test_due_s, self._passed = again_s, self._passed or not failure
        else:
            self._off_due_s = again_s

    def _start(self, command: Sequence[str], reason: str, now_s: float) -> None:
        self._running, self._result_recorded = command, False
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
            self._record_result(explain(error), now_s)

    def _stop(self) -> None:
        """End the command, and whatever it has started."""
        if child := self._child:
            for number in (signal.SIGTERM, signal.SIGKILL):
                with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
                    os.killpg(child.pid, number)
                    child.wait(STOP_S)
        self._child = None
