"""The boards' secret keys: one file in the vehicle's keys folder, for its owner alone."""

import codecs
import json
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from rssi_common.errors import UserError
from rssi_common.secret_file import read_copy, read_private, save_secrets
from rssi_common.storage import write_atomic
from rssi_common.vehicle import Vehicle
from rssi_common.versioned import versioned_json

VERSION = 1
KEY_BYTES = 32
FILE_NAME = 'boards.json'
WIFI_FILE_NAME = 'wifi-password'


@dataclass(frozen=True)
class Keys:
    """Keys by board name. They are left out of `repr`, so that no log or traceback shows them."""

    tags: dict[str, bytes] = field(default_factory=dict, repr=False)
    anchors: dict[str, bytes] = field(default_factory=dict, repr=False)
    simulated: bool = False  # the simulator uses no other keys, so it never poses as a real board


def new_key() -> bytes:
    """Return a key for one board."""
    return secrets.token_bytes(KEY_BYTES)


def load_keys(folder: Path) -> Keys:
    """Return a vehicle's keys: none until a board has been provisioned."""
    path = folder / FILE_NAME
    return parse_keys(path, read_private(path)) if path.exists() else Keys()


def keys_in_force(vehicle: Vehicle) -> Keys:
    """Return the keys that go with a vehicle from `load_in_force`."""
    path = vehicle.keys_path / FILE_NAME
    if vehicle.last_good and (copy := read_copy(path)):
        with suppress(UserError):
            return parse_keys(path, copy)
    return load_keys(vehicle.keys_path)


def parse_keys(path: Path, content: bytes) -> Keys:
    """Check the content of a key file. `path` is for messages."""
    damaged = 'damaged. Restore it, or delete it and provision every board again'
    with versioned_json(path, content, VERSION, damaged) as stored:
        return Keys(_decode(stored['tags']), _decode(stored['anchors']), bool(stored['simulated']))


def save_keys(folder: Path, keys: Keys) -> None:
    """Replace a vehicle's keys in one step."""
    save_secrets(folder / FILE_NAME, encode_keys(keys))


def encode_keys(keys: Keys) -> bytes:
    """Return the content of a key file."""
    stored = {
        'version': VERSION,
        'simulated': keys.simulated,
        'tags': {name: key.hex() for name, key in keys.tags.items()},
        'anchors': {name: key.hex() for name, key in keys.anchors.items()},
    }
    return json.dumps(stored, indent=1).encode()


def create_wifi_password(folder: Path) -> None:
    """Make up a password for the vehicle's access point, unless it has one."""
    if not (folder / WIFI_FILE_NAME).exists():
        write_atomic(folder / WIFI_FILE_NAME, f'{secrets.token_hex(16)}\n'.encode(), private=True)


def load_wifi_password(folder: Path) -> str:
    """Return the password of the vehicle's access point."""
    path = folder / WIFI_FILE_NAME
    content = read_private(path) if path.exists() else b''
    password = content.removeprefix(codecs.BOM_UTF8).strip(b'\r\n')
    if not re.fullmatch(rb'[ -~]{8,63}', password):
        raise UserError(f"{path}: must hold the access point's password, 8 to 63 ASCII characters")
    return password.decode()


def _decode(stored: dict[str, str]) -> dict[str, bytes]:
    keys = {name: bytes.fromhex(text) for name, text in stored.items()}
    if any(len(key) != KEY_BYTES for key in keys.values()):
        raise ValueError
    return keys
