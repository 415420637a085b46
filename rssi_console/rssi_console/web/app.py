"""The console's routes. The page asks for each update, so it always knows how old its data is."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

from rssi_common.errors import UserError, explain
from rssi_common.operators import Attempts, Operators
from rssi_console.web import access
from rssi_console.web.forms import Form
from rssi_console.web.sessions import DailyQuota, LoginSession, SessionStore
from rssi_console.web.settings import ConsoleSettings
from rssi_console.web.survey_api import SurveyApi
from rssi_console.web.view_model import ViewModel

STATIC = Path(__file__).with_name('static')
LONG_POLL_S = 0.5  # the longest that a request for an update waits for a change
MAX_REQUEST_BYTES = 100_000  # room for the ids of seven alarms on each of 1,000 packages

# Takes the action's name, its form and the session; returns the answer as JSON values.
ActionHandler = Callable[[str, Form, LoginSession], Awaitable[dict[str, Any]]]


@dataclass(frozen=True)
class PageExtension:
    """Controls that another package adds to the page."""

    group: str  # its actions are posted to /api/<group>/<name>
    handle: ActionHandler
    script: Path  # served in place of static/extension.js


class ConsoleApp:
    """The web application: static files, logins, updates and actions.

    The attributes that end in `_s` are times on the monotonic clock, for the node to read.
    `journal_wrong_login` gets the operator's name, if there is such a one, and the address.
    """

    def __init__(
        self,
        settings: ConsoleSettings,
        view: ViewModel,
        survey: SurveyApi,
        handlers: Mapping[str, ActionHandler],
        sessions: SessionStore,
        journal_wrong_login: Callable[[str, str], None],
    ) -> None:
        self.polled_s = self.audible_s = self.lockout_s = -math.inf
        self.sessions = sessions
        self._settings = settings
        self._view = view
        self._survey = survey
        self._handlers = dict(handlers)
        self._journal_wrong_login = journal_wrong_login
        self._journal_quota = DailyQuota()
        # Apart, so that guesses from the network never lock out the screen in the cab.
        self._local_attempts, self._remote_attempts = Attempts(), Attempts()
        self._verifying = asyncio.Lock()  # so that parallel guesses gain nothing

    def application(self, extension: PageExtension | None = None) -> web.Application:
        """Return the aiohttp application."""
        middlewares = [access.same_origin_only(self._settings.names), _explain_errors]
        if self._settings.https:
            middlewares.append(access.https_only)
        app = web.Application(middlewares=middlewares, client_max_size=MAX_REQUEST_BYTES)
        app.on_response_prepare.append(access.add_headers)
        files = {file.name: file for file in STATIC.iterdir()}
        if extension:
            files['extension.js'], self._handlers[extension.group] = (
                extension.script,
                extension.handle,
            )
        for name, file in files.items():
            app.router.add_get('/' + name.removesuffix('index.html'), _file_handler(file))
        app.router.add_post('/api/login', self._login)
        app.router.add_post('/api/logout', self._logout)
        app.router.add_post('/api/poll', self._poll)
        app.router.add_post('/api/{group}/{name}', self._action)
        return app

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
                if self._journal_quota.try_acquire(now_s):
                    self._journal_wrong_login(name if salt else '', address)  # it may be a secret
                else:
                    self.lockout_s = now_s
                raise web.HTTPForbidden(text='Wrong name or secret.')
        self.sessions.close(_token(request))
        token = self.sessions.open(name, salt, secret, time.monotonic())
        return web.json_response({'token': token})

    async def _logout(self, request: web.Request) -> web.Response:
        self.sessions.close(_token(request))
        return web.json_response({})

    async def _poll(self, request: web.Request) -> web.Response:
        form, session = await Form.from_request(request), self._session(request)
        if not session and not self._settings.local_only:
            raise web.HTTPUnauthorized(text='Log in to see this vehicle.')
        asked_s = self.polled_s = time.monotonic()
        if form.flag('audible'):
            self.audible_s = asked_s
        await self._view.wait_for_change(form.integer('version'), LONG_POLL_S)
        survey = self._survey.describe() if form.flag('survey') else None
        update = self._view.describe(form.text('tag')) | {
            'survey': survey,
            'operator': session.operator if session else None,
            'held_s': time.monotonic() - asked_s,
        }
        return web.json_response(update)

    async def _action(self, request: web.Request) -> web.Response:
        form, session = await Form.from_request(request), self._session(request)
        if not session or session.secret is None:
            raise web.HTTPUnauthorized(text='Log in to do this.')
        if not (handle := self._handlers.get(request.match_info['group'])):
            raise web.HTTPNotFound
        session.acted_s = time.monotonic()
        answer = await handle(request.match_info['name'], form, session)
        self._view.notify()
        return web.json_response(answer)

    def _session(self, request: web.Request) -> LoginSession | None:
        """Return the request's session, unless its operator was removed or has a new secret."""
        session = self.sessions.find(_token(request), time.monotonic())
        with suppress(UserError, OSError):  # a damaged file must not hide an alarm
            if session and session.salt != self._operators().salt(session.operator).hex():
                return None
        return session

    def _operators(self) -> Operators:
        return Operators.in_force(self._view.vehicle)


def _token(request: web.Request) -> str:
    return request.headers.get('Authorization', '').removeprefix('Bearer ')


def _file_handler(file: Path) -> Handler:
    async def serve(_: web.Request) -> web.FileResponse:
        return web.FileResponse(file)

    return serve


@web.middleware
async def _explain_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except (UserError, OSError) as error:
        raise web.HTTPBadRequest(text=explain(error)) from None
