"""Put the firmware and its settings on a board, with mpremote."""

import hashlib
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from rssi_common.errors import UserError
from rssi_common.keys import load_wifi_password
from rssi_common.vehicle import Vehicle
from rssi_driver.registry import BoardName, anchor_ssid
from rssi_driver.settings import DriverSettings
from rssi_driver.wire import Role
from rssi_firmware import SOURCE

SETTINGS_VERSION = 1
OLDEST_MICROPYTHON = 1, 24
TIMEOUT_S = 100  # less than a board's watchdog allows once its program is interrupted

# These run on the board. Only a hash of its key comes back.
_PROBE = f"""
import sys, esp32, espnow, binascii, hashlib, json
assert sys.implementation.version[:2] >= {OLDEST_MICROPYTHON}, 'its MicroPython is too old'
try:
    with open('settings.json') as file:
        digest = hashlib.sha256(json.load(file)['key'].encode()).digest()
except (OSError, ValueError, KeyError, TypeError):
    digest = b''
print('answer:' + binascii.hexlify(digest).decode())
"""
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
    """An ESP32 that runs MicroPython, on a serial port or on `auto`, the first USB one."""

    def __init__(self, port: str) -> None:
        self._port = port

    def fingerprint(self) -> str:
        """Return a hash of the key that it holds; empty for a new board."""
        return self._ask('exec', _PROBE)

    def install(self, settings: dict[str, object]) -> str:
        """Copy the firmware and the settings, and return the firmware's version."""
        with tempfile.TemporaryDirectory() as private:  # a command line is no place for a key
            path = Path(private) / 'settings.json'
            path.write_text(json.dumps(settings, ensure_ascii=False), encoding='utf-8')
            files = [*sorted(SOURCE.glob('*.py')), path]
            copies = [word for file in files for word in ('cp', str(file), f':{file.name}', '+')]
            return self._ask(*copies, 'exec', _VERSION)

    def restart(self) -> None:
        """Start the firmware."""
        self._run('reset')

    def _ask(self, *arguments: str) -> str:
        answer = re.search(r'answer:(\S*)', self._run(*arguments))
        if not answer:
            raise self._error('it gave no answer')
        return answer[1]

    def _run(self, *arguments: str) -> str:
        command = [sys.executable, '-m', 'mpremote', 'connect', self._port, 'resume', *arguments]
        try:
            done = subprocess.run(command, capture_output=True, encoding='utf-8', timeout=TIMEOUT_S)
        except subprocess.TimeoutExpired:
            raise self._error(f'it did not finish in {TIMEOUT_S} s') from None
        except UnicodeDecodeError:
            raise self._error('its answer is not text') from None
        if done.returncode:
            raise self._error((done.stdout + done.stderr).strip().rpartition('\n')[2])
        return done.stdout

    def _error(self, cause: str) -> UserError:
        version = '{}.{}'.format(*OLDEST_MICROPYTHON)
        return UserError(
            f'port {self._port}: {cause}. Provisioning needs an ESP32 with MicroPython {version} '
            'or later, on a port that the driver is not using'
        )
