"""Login sessions. This module reads no clock."""

import hashlib
import json
import secrets
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from rssi_common.versioned import MALFORMED

VERSION = 1
SESSIONS_FILE = 'console-sessions.json'  # in the data folder
MAX_SESSIONS = 64
UNUSED_S = 12 * 3600  # an open page uses its session each second
JOURNALLED_A_DAY = 500  # wrong logins


@dataclass
class LoginSession:
    """One login. The services need the secret with each request, so it stays in memory."""

    operator: str
    salt: str  # of the operator's secret at the login, which shows when that has been changed
    secret: str | None = field(repr=False)
    used_s: float
    acted_s: float


class SessionStore:
    """The open login sessions.

    A session can read for as long as it is used. It can act for `login_s` after its last action.
    `save` gets what `restore` needs after a restart. It holds no secret, and only hashes of tokens.
    """

    def __init__(self, login_s: float, save: Callable[[bytes], None]) -> None:
        self._login_s = login_s
        self._save = save
        self._by_hash: dict[str, LoginSession] = {}

    def restore(self, saved: bytes, now_s: float) -> None:
        """Let the sessions of an earlier run read again. A damaged file is ignored."""
        with suppress(*MALFORMED):
            stored = json.loads(saved)
            if stored['version'] == VERSION:
                for key, (operator, salt) in stored['sessions'].items():
                    self._by_hash[key] = LoginSession(str(operator), str(salt), None, now_s, now_s)

    def open(self, operator: str, salt: str, secret: str, now_s: float) -> str:
        """Return the token of a new session."""
        if len(self._by_hash) >= MAX_SESSIONS:
            del self._by_hash[min(self._by_hash, key=lambda key: self._by_hash[key].used_s)]
        token = secrets.token_urlsafe(32)
        self._by_hash[_hash(token)] = LoginSession(operator, salt, secret, now_s, now_s)
        self._persist()
        return token

    def close(self, token: str) -> None:
        if self._by_hash.pop(_hash(token), None):
            self._persist()

    def find(self, token: str, now_s: float) -> LoginSession | None:
        """Return the session of a token, if it still has one."""
        self.expire(now_s)
        if session := self._by_hash.get(_hash(token)):
            session.used_s = now_s
        return session

    def expire(self, now_s: float) -> None:
        """Forget the sessions and secrets whose time is up."""
        for key, session in list(self._by_hash.items()):
            if now_s - session.acted_s > self._login_s:
                session.secret = None
            if now_s - session.used_s > UNUSED_S:
                del self._by_hash[key]
                self._persist()

    def _persist(self) -> None:
        sessions = {key: (each.operator, each.salt) for key, each in self._by_hash.items()}
        self._save(json.dumps({'version': VERSION, 'sessions': sessions}).encode())


class DailyQuota:
    """A daily limit on the wrong logins that are journalled, so that they cannot fill the disk."""

    def __init__(self) -> None:
        self._acquired_s: deque[float] = deque(maxlen=JOURNALLED_A_DAY)

    def try_acquire(self, now_s: float) -> bool:
        """Return whether there is room for one more."""
        if len(self._acquired_s) == JOURNALLED_A_DAY and now_s - self._acquired_s[0] < 86_400:
            return False
        self._acquired_s.append(now_s)
        return True


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors='surrogatepass')).hexdigest()
