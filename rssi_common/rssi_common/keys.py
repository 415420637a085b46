"""The boards' secret keys: one file in the vehicle's keys folder, for its owner alone."""

import json
import secrets
from dataclasses import dataclass, field
from pathlib import Path

from rssi_common.errors import UserError
from rssi_common.storage import write_atomic
from rssi_common.versioned import versioned_json
from rssi_common.yaml_file import read_bounded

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


def if_private(path: Path) -> Path:
    """Return the path of a file that holds a secret, unless others can read it too."""
    if path.stat().st_mode & 0o077:
        raise UserError(f'{path}: other users have access to this secret. Run: chmod 600 {path}')
    return path


def read_private(path: Path) -> bytes:
    """Return the content of such a file."""
    return read_bounded(if_private(path))


def load_keys(folder: Path) -> Keys:
    """Return a vehicle's keys: none until a board has been provisioned."""
    path = folder / FILE_NAME
    if not path.exists():
        return Keys()
    damaged = 'damaged. Restore it, or delete it and provision every board again'
    with versioned_json(path, read_private(path), VERSION, damaged) as stored:
        return Keys(_decode(stored['tags']), _decode(stored['anchors']), bool(stored['simulated']))


def save_keys(folder: Path, keys: Keys) -> None:
    """Replace a vehicle's keys in one step."""
    stored = {
        'version': VERSION,
        'simulated': keys.simulated,
        'tags': {name: key.hex() for name, key in keys.tags.items()},
        'anchors': {name: key.hex() for name, key in keys.anchors.items()},
    }
    write_atomic(folder / FILE_NAME, json.dumps(stored, indent=1).encode(), private=True)


def create_wifi_password(folder: Path) -> None:
    """Make up a password for the vehicle's access point, unless it has one."""
    if not (folder / WIFI_FILE_NAME).exists():
        write_atomic(folder / WIFI_FILE_NAME, f'{secrets.token_hex(16)}\n'.encode(), private=True)


def load_wifi_password(folder: Path) -> str:
    """Return the password of the vehicle's access point."""
    path = folder / WIFI_FILE_NAME
    content = read_private(path) if path.exists() else b''
    password = content.decode('utf-8-sig', 'replace').strip('\r\n')
    if not (8 <= len(password) <= 63 and password.isascii() and password.isprintable()):
        raise UserError(f"{path}: must hold the access point's password, 8 to 63 ASCII characters")
    return password


def _decode(stored: dict[str, str]) -> dict[str, bytes]:
    keys = {name: bytes.fromhex(text) for name, text in stored.items()}
    if any(len(key) != KEY_BYTES for key in keys.values()):
        raise ValueError
    return keys
