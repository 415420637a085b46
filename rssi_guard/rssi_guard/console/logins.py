"""Who is logged in. Time is an argument."""

import secrets
from dataclasses import dataclass, field

MAX_SESSIONS = 64
UNUSED_S = 12 * 3600  # an open page uses its session each second


@dataclass
class Session:
    """The services need the secret with each request, so it is kept for a while, in memory."""

    operator: str
    secret: str | None = field(repr=False)
    used_s: float
    acted_s: float


class Sessions:
    """A session reads for as long as it is used, but acts only for `login_s` after its last act."""

    def __init__(self, login_s: float) -> None:
        self._login_s = login_s
        self._by_token: dict[str, Session] = {}

    def open(self, operator: str, secret: str, now_s: float) -> str:
        """Return the token of a new session."""
        if len(self._by_token) >= MAX_SESSIONS:
            self.close(min(self._by_token, key=lambda token: self._by_token[token].used_s))
        token = secrets.token_urlsafe(32)
        self._by_token[token] = Session(operator, secret, now_s, now_s)
        return token

    def close(self, token: str) -> None:
        self._by_token.pop(token, None)

    def find(self, token: str, now_s: float) -> Session | None:
        """Return the session of a token, if it still has one."""
        self.expire(now_s)
        if session := self._by_token.get(token):
            session.used_s = now_s
        return session

    def expire(self, now_s: float) -> None:
        """Forget the sessions and secrets whose time is up."""
        for token, session in list(self._by_token.items()):
            if now_s - session.acted_s > self._login_s:
                session.secret = None
            if now_s - session.used_s > UNUSED_S:
                self.close(token)
