"""The routes by which an operator logs in to a page and out again."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import suppress
from ipaddress import ip_address

from aiohttp import web

from rssi_common.errors import UserError
from rssi_common.operators import Attempts, Operators
from rssi_console.web.forms import Form
from rssi_console.web.sessions import DailyQuota, LoginSession, SessionStore


class Logins:
    """Checks secrets, limits guessing, and finds the session of a request.

    `record_wrong_login` gets the operator's name, if there is such a one, and the address.
    """

    def __init__(
        self,
        sessions: SessionStore,
        operators: Callable[[], Operators],
        record_wrong_login: Callable[[str, str], None],
    ) -> None:
        self.sessions = sessions
        self.lockout_s = -math.inf  # on the monotonic clock
        self._operators = operators
        self._record_wrong_login = record_wrong_login
        self._record_quota = DailyQuota()
        # Apart, so that guesses from the network never lock out the screen in the cab.
        self._local_attempts, self._remote_attempts = Attempts(), Attempts()
        self._verifying = asyncio.Lock()  # so that parallel guesses gain nothing

    def add_routes(self, app: web.Application) -> None:
        app.router.add_post('/api/login', self._login)
        app.router.add_post('/api/logout', self._logout)

    def session(self, request: web.Request) -> LoginSession | None:
        """Return the request's session, unless its operator was removed or has a new secret."""
        session = self.sessions.find(_token(request), time.monotonic())
        with suppress(UserError, OSError):  # a damaged file must not hide an alarm
            if session and session.salt != self._operators().salt(session.operator).hex():
                return None
        return session

    def acting_session(self, request: web.Request) -> LoginSession:
        """Return the session of a request to act, which needs a recent login."""
        session = self.session(request)
        if not session or session.secret is None:
            raise web.HTTPUnauthorized(text='Log in to do this.')
        session.acted_s = time.monotonic()
        return session

    async def _login(self, request: web.Request) -> web.Response:
        form, address = await Form.from_request(request), request.remote or ''
        name, secret = form.text('name').strip(), form.text('secret')
        local = address and ip_address(address).is_loopback
        attempts = self._local_attempts if local else self._remote_attempts
        async with self._verifying:
            now_s, operators = time.monotonic(), self._operators()
            salt = operators.salt(name).hex()
            # By address: counting by name would let anybody lock the driver out.
            if not attempts.allowed(address, now_s):
                self.lockout_s = now_s
                raise web.HTTPTooManyRequests(text='Too many attempts. Try again in a minute.')
            if not await asyncio.to_thread(operators.verify, name, secret):
                attempts.failed(address, now_s)
                if self._record_quota.try_acquire(now_s):
                    self._record_wrong_login(name if salt else '', address)  # it may be a secret
                else:
                    self.lockout_s = now_s
                raise web.HTTPForbidden(text='Wrong name or secret.')
        self.sessions.close(_token(request))
        token = self.sessions.open(name, salt, secret, time.monotonic())
        return web.json_response({'token': token})

    async def _logout(self, request: web.Request) -> web.Response:
        self.sessions.close(_token(request))
        return web.json_response({})


def _token(request: web.Request) -> str:
    return request.headers.get('Authorization', '').removeprefix('Bearer ')
