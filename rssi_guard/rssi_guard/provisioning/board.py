"""Put MicroPython, the firmware and its settings on a board, with esptool and mpremote."""

import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import serial

from rssi_common.errors import UserError
from rssi_common.keys import load_wifi_password
from rssi_common.vehicle import Vehicle
from rssi_driver.registry import BoardName, anchor_ssid
from rssi_driver.server import BAUD
from rssi_driver.settings import DriverSettings
from rssi_driver.wire import Role
from rssi_firmware import SOURCE
from rssi_guard.provisioning.image import FLASH_OFFSET, MicroPythonImage, Version

SETTINGS_VERSION = 1
TIMEOUT_S = 100  # less than a board's watchdog allows once its program is interrupted
FLASH_TIMEOUT_S = 300
PROMPT_TIMEOUT_S = 5
START_TIMEOUT_S = 30  # the first start formats the flash, and every start compiles the firmware
FLASH_BAUD = 460_800
_INTERRUPT = b'\r\x03\x02'  # Ctrl-C ends a program, and Ctrl-B the raw prompt
_PROMPT = rb'>>> '
_RUNNING = rb'rssi-guard: running'
_ERROR = rb'(?m:^\w*Error\b|Brownout|Guru Meditation).*\n'  # of a traceback, or of ESP-IDF
_SECOND_START = rb'(?s:rst:0x.*rst:0x)'  # the ROM prints this at each start

_FREE_PORT = 'The board must be plugged in, and no other program may use its port'
_NEEDS_ESP32 = 'The board must be an ESP32 with MicroPython. --image puts MicroPython on it'
_NEW_DOWNLOAD = 'Press the EN button and try again, or download the image again'
_OTHER_CABLE = 'No key was saved. Try again with another USB cable or another board'

# These run on the board. Only a hash of its key comes back.
_FINGERPRINT = """
import binascii, hashlib, json
try:
    with open('settings.json') as file:
        digest = hashlib.sha256(json.load(file)['key'].encode()).digest()
except (OSError, ValueError, KeyError, TypeError):
    digest = b''
print('answer:' + binascii.hexlify(digest).decode())
"""
_MICROPYTHON = "import sys, esp32; print('answer:%d.%d.%d' % sys.implementation.version[:3])"
_VERSION = "exec(open('version.py').read()); print('answer:' + FIRMWARE)"


def fingerprint(key: bytes) -> str:
    """Return what `MicroPythonBoard.fingerprint` gives for a board that holds this key."""
    return hashlib.sha256(key.hex().encode()).hexdigest()


def board_settings(
    vehicle: Vehicle, board: BoardName, key: bytes, *, battery: bool = False
) -> dict[str, object]:
    """Return a board's settings.json. A tag learns its mode and the anchors from the driver."""
    role, name = board
    network = vehicle.network
    settings: dict[str, object] = {
        'version': SETTINGS_VERSION,
        'role': role.name.lower(),
        'name': name,
        'key': key.hex(),
        'channel': network.channel,
        'power_dbm': network.power_dbm,
    }
    if role is Role.TAG:
        on_wifi = not vehicle.tags[name].serial
        settings |= {'wired': not on_wifi, 'battery': battery}
    else:
        anchor = vehicle.anchors[name]
        on_wifi = anchor.heartbeat
        settings |= {'heartbeat': on_wifi, 'own_ssid': anchor_ssid(anchor, key)}
    if on_wifi:
        settings |= {
            'ssid': network.ssid,
            'password': load_wifi_password(vehicle.keys_path),
            'address': network.address,
            'port': vehicle.settings(DriverSettings).port,
        }
    return settings


class MicroPythonBoard:
    """An ESP32 on a serial port."""

    def __init__(self, port: str) -> None:
        self.port = port

    def has_micropython(self) -> bool:
        """Stop the board's program, and return whether MicroPython's prompt appears."""
        with self._console() as console:
            return bool(_read_until(console, _PROMPT, PROMPT_TIMEOUT_S, _INTERRUPT))

    def micropython_version(self) -> Version:
        return tuple(map(int, self._ask('exec', _MICROPYTHON).split('.')))

    def fingerprint(self) -> str:
        """Return a hash of the key that it holds; empty for a new board."""
        return self._ask('exec', _FINGERPRINT)

    def flash(self, image: MicroPythonImage) -> None:
        """Erase the board, write MicroPython, and wait for its prompt."""
        options = ['--chip', 'esp32', '--port', self.port, '--baud', str(FLASH_BAUD)]
        write = ['write-flash', '--erase-all', hex(FLASH_OFFSET), str(image.path.absolute())]
        advice = 'Try again, and hold the BOOT button of the board until writing starts'
        self._run(['esptool', *options, *write], FLASH_TIMEOUT_S, advice)
        with self._console() as console:  # no Ctrl-C: it could interrupt the formatting
            if not _read_until(console, _PROMPT, START_TIMEOUT_S, b'\r'):
                raise self._error('MicroPython was written, but does not start', _NEW_DOWNLOAD)

    def install(self, settings: dict[str, object]) -> str:
        """Copy the firmware and the settings, and return the firmware's version."""
        with tempfile.TemporaryDirectory() as private:  # a command line is no place for a key
            path = Path(private) / 'settings.json'
            path.write_text(json.dumps(settings, ensure_ascii=False), encoding='utf-8')
            files = [*sorted(SOURCE.glob('*.py')), path]
            copies = [word for file in files for word in ('cp', str(file), f':{file.name}', '+')]
            return self._ask(*copies, 'exec', _VERSION)

    def start(self) -> None:
        """Restart the board, and return only when its firmware says that it runs."""
        with self._console() as console:
            _read_until(console, _PROMPT, PROMPT_TIMEOUT_S, _INTERRUPT)
            console.write(b'import machine; machine.reset()\r')
            said = _read_until(
                console, b'|'.join([_RUNNING, _ERROR, _SECOND_START]), START_TIMEOUT_S
            )
        if error := re.search(_ERROR, said):
            cause = f'it stops with {repr(error[0].strip())[1:]}'
        elif re.search(_SECOND_START, said):
            cause = 'the board restarts again and again'
        elif not said:
            cause = f'the board said nothing for {START_TIMEOUT_S} s'
        else:
            return
        raise self._error(f'the firmware does not run: {cause}', _OTHER_CABLE)

    @contextmanager
    def _console(self) -> Iterator[serial.Serial]:
        try:
            with serial.Serial(self.port, BAUD, timeout=0.25, exclusive=True) as console:
                yield console
        except (serial.SerialException, termios.error) as error:
            raise self._error(str(error), _FREE_PORT) from None

    def _ask(self, *arguments: str) -> str:
        command = ['mpremote', 'connect', f'port:{self.port}', 'resume', *arguments]
        answer = re.search(r'answer:(\S*)', self._run(command, TIMEOUT_S, _NEEDS_ESP32))
        if not answer:
            raise self._error('it gave no answer', _NEEDS_ESP32)
        return answer[1]

    def _run(self, module: list[str], timeout_s: float, advice: str) -> str:
        if not find_spec(module[0]):
            raise UserError(f'this needs {module[0]}. Install it with `pip install {module[0]}`')
        try:
            done = subprocess.run(
                [sys.executable, '-m', *module],
                capture_output=True,
                encoding='utf-8',
                timeout=timeout_s,
                env=os.environ | {'COLUMNS': '1000', 'NO_COLOR': '1'},  # an error stays one line
            )
        except subprocess.TimeoutExpired:
            raise self._error(f'{module[0]} did not finish in {timeout_s} s', advice) from None
        except UnicodeDecodeError:
            raise self._error('its answer is not text', advice) from None
        if done.returncode:
            lines = (done.stdout + done.stderr).strip().splitlines() or [f'{module[0]} failed']
            errors = [line for line in lines if 'error' in line.lower()]
            raise self._error((errors or lines)[-1].strip(' .'), advice)
        return done.stdout

    def _error(self, cause: str, advice: str) -> UserError:
        return UserError(f'port {self.port}: {cause}. {advice}')


def _read_until(console: serial.Serial, pattern: bytes, limit_s: float, keys: bytes = b'') -> bytes:
    """Return what the board prints until it matches, or nothing. `keys` are typed repeatedly."""
    text, deadline_s = b'', time.monotonic() + limit_s
    while time.monotonic() < deadline_s:
        console.write(keys)
        text = text[-4096:] + console.read(4096)
        if re.search(pattern, text):
            return text
    return b''
