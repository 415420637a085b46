"""A Mosquitto broker as a child process, with the configuration that `centre-setup` wrote."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import suppress

from rssi_centre.broker_setup import BROKER
from rssi_centre.settings import CentreSettings
from rssi_common.errors import UserError

PROGRAM = shutil.which('mosquitto', path=f'{os.environ.get("PATH", "")}:/usr/sbin')
START_S = 30.0


class Mosquitto:
    """A context manager that runs the broker of a centre's folder."""

    def __init__(self, settings: CentreSettings) -> None:
        if not PROGRAM:
            raise UserError('this needs the MQTT broker Mosquitto: apt-get install mosquitto')
        self._command = [PROGRAM, '-c', str(settings.folder / BROKER / 'mosquitto.conf')]
        self._address = settings.broker.host, settings.broker.port
        self._log = settings.folder / BROKER / 'mosquitto.log'

    def __enter__(self) -> 'Mosquitto':
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        """Start it, and wait until it listens."""
        with open(self._log, 'wb') as log:
            self.process = subprocess.Popen(
                self._command, stdin=subprocess.DEVNULL, stderr=log, start_new_session=True
            )
        deadline_s = time.monotonic() + START_S
        while time.monotonic() < deadline_s and self.process.poll() is None:
            with suppress(OSError), socket.create_connection(self._address):
                return
            time.sleep(0.02)
        self.kill()
        raise UserError(f'Mosquitto did not start: {self._log.read_text()[-500:]}')

    def kill(self) -> None:
        """End it at once. It loses the messages that it has not saved."""
        self.process.kill()
        self.process.wait()
