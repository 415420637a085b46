"""Who may arm, release and acknowledge. Only salted scrypt hashes of their secrets are stored."""

import hashlib
import hmac
import json
import secrets
import unicodedata
from collections import deque
from pathlib import Path

from rssi_common.errors import UserError
from rssi_common.last_good import copy_of
from rssi_common.secret_file import changing_secrets, read_copy, read_private, save_secrets
from rssi_common.storage import write_atomic
from rssi_common.vehicle import Vehicle
from rssi_common.versioned import versioned_json

VERSION = 1
FILE_NAME = 'operators.json'
MIN_SECRET_CHARACTERS = 6
MAX_CHARACTERS = 100

_Entry = tuple[bytes, bytes]  # salt and hash


class Operators:
    """The operators' file. It is read at each use, so a change takes effect at once."""

    def __init__(self, keys_folder: Path, *, last_good: bool = False) -> None:
        """With `last_good`, the last good copy stands in for a damaged or missing file."""
        self.path = keys_folder / FILE_NAME
        self._last_good = last_good

    @classmethod
    def in_force(cls, vehicle: Vehicle) -> 'Operators':
        """Return the operators that go with a vehicle from `load_in_force`."""
        return cls(vehicle.keys_path, last_good=vehicle.last_good)

    def names(self) -> list[str]:
        return list(self._load())

    def salt(self, name: str) -> bytes:
        """Return the salt of an operator's secret, which changes with it; empty if unknown."""
        return self._load().get(name, (b'', b''))[0]

    def add(self, name: str, secret: str) -> None:
        """Add an operator, or give one a new secret."""
        if not (0 < len(name) <= MAX_CHARACTERS and name.isprintable() and name == name.strip()):
            raise UserError(f"an operator's name needs 1 to {MAX_CHARACTERS} printable characters")
        if not MIN_SECRET_CHARACTERS <= len(secret) <= MAX_CHARACTERS:
            raise UserError(
                f'a secret needs {MIN_SECRET_CHARACTERS} to {MAX_CHARACTERS} characters'
            )
        salt = secrets.token_bytes(16)
        entry = salt, _hash(secret, salt)
        with changing_secrets(self.path.parent):
            self._save(self._load() | {name: entry})

    def remove(self, name: str) -> None:
        with changing_secrets(self.path.parent):
            entries = self._load()
            if not entries.pop(name, None):
                raise UserError(f'{self.path}: no operator is named "{name}"')
            self._save(entries)

    def verify(self, name: str, secret: str) -> bool:
        """Return whether this is an operator's secret. An unknown name takes as long."""
        salt, expected = self._load().get(name, (b'', b''))
        return hmac.compare_digest(_hash(secret, salt), expected)

    def _load(self) -> dict[str, _Entry]:
        try:
            return parse_operators(self.path, read_private(self.path))
        except (UserError, OSError) as error:
            if self._last_good and (copy := read_copy(self.path)):
                return parse_operators(self.path, copy)
            if isinstance(error, FileNotFoundError):
                return {}
            raise

    def _save(self, entries: dict[str, _Entry]) -> None:
        stored = {name: {'salt': s.hex(), 'hash': h.hex()} for name, (s, h) in entries.items()}
        content = json.dumps({'version': VERSION, 'operators': stored}, indent=1).encode()
        save_secrets(self.path, content)
        if copy_of(self.path).exists():  # the detector may be off, and any good file is in force
            write_atomic(copy_of(self.path), content, private=True)


def parse_operators(path: Path, content: bytes) -> dict[str, _Entry]:
    """Check the content of an operators' file. `path` is for messages."""
    damaged = 'damaged. Restore it, or delete it and add the operators again'
    with versioned_json(path, content, VERSION, damaged) as stored:
        return {
            name: (bytes.fromhex(entry['salt']), bytes.fromhex(entry['hash']))
            for name, entry in stored['operators'].items()
        }


class Attempts:
    """A rate limit on wrong secrets. It slows guessing, and bounds the time spent hashing."""

    WINDOW_S = 60.0
    PER_NAME = 5
    IN_ALL = 20

    def __init__(self) -> None:
        self._failures: deque[tuple[float, str]] = deque()

    def allowed(self, name: str, now: float) -> bool:
        while self._failures and self._failures[0][0] < now - self.WINDOW_S:
            self._failures.popleft()
        own = sum(failed == name for _, failed in self._failures)
        return own < self.PER_NAME and len(self._failures) < self.IN_ALL

    def failed(self, name: str, now: float) -> None:
        self._failures.append((now, name))


def _hash(secret: str, salt: bytes) -> bytes:
    typed = unicodedata.normalize('NFKC', secret).encode(errors='surrogatepass')
    return hashlib.scrypt(typed, salt=salt, n=2**13, r=8, p=2, dklen=32)
