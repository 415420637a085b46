"""The console's routes. The page asks for each update, so it always knows how old its data is."""

import json
import math
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from aiohttp import web

from rssi_common.operators import Operators
from rssi_console.web.base import STATIC, base_application, files_in
from rssi_console.web.forms import Form
from rssi_console.web.logins import Logins
from rssi_console.web.sessions import LoginSession, SessionStore
from rssi_console.web.settings import ConsoleSettings
from rssi_console.web.survey_api import SurveyApi
from rssi_console.web.view_model import ViewModel

LONG_POLL_S = 0.5  # the longest that a request for an update waits for a change
MAX_ACTION_BYTES = 20_000_000  # from an operator: a consignment, as a file or as it was read

# Takes the action's name, its form and the session; returns the answer as JSON values.
ActionHandler = Callable[[str, Form, LoginSession], Awaitable[dict[str, Any]]]


@dataclass(frozen=True)
class PageExtension:
    """Controls that another package adds to the page."""

    group: str  # its actions are posted to /api/<group>/<name>
    handle: ActionHandler
    describe: Callable[[Form], dict[str, Any]]  # takes a poll; returns the update's `extension`
    script: Path  # served in place of static/extension.js


class ConsoleApp:
    """The web application: static files, logins, updates and actions.

    The attributes that end in `_s` are times on the monotonic clock, for the node to read.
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
        self.polled_s = self.audible_s = -math.inf
        self.logins = Logins(
            sessions, lambda: Operators.in_force(view.vehicle), journal_wrong_login
        )
        self._settings = settings
        self._view = view
        self._survey = survey
        self._handlers = dict(handlers)
        self._extension: PageExtension | None = None

    def application(self, extension: PageExtension | None = None) -> web.Application:
        """Return the aiohttp application."""
        files, self._extension = files_in(STATIC), extension
        if extension:
            files['extension.js'] = extension.script
            self._handlers[extension.group] = extension.handle
        app = base_application(self._settings.names, self._settings.https, files)
        self.logins.add_routes(app)
        app.router.add_post('/api/poll', self._poll)
        app.router.add_post('/api/{group}/{name}', self._action)
        return app

    async def _poll(self, request: web.Request) -> web.Response:
        form, session = await Form.from_request(request), self.logins.session(request)
        if not session and not self._settings.local_only:
            raise web.HTTPUnauthorized(text='Log in to see this vehicle.')
        asked_s = self.polled_s = time.monotonic()
        if form.flag('audible'):
            self.audible_s = asked_s
        await self._view.wait_for_change(form.integer('version'), LONG_POLL_S)
        survey = self._survey.describe(session) if form.flag('survey') else None
        update = self._view.describe(form.text('tag'), form.text('contents_id')) | {
            'survey': survey,
            'extension': self._extension.describe(form) if self._extension else None,
            'operator': session.operator if session else None,
            'held_s': time.monotonic() - asked_s,
        }
        return web.json_response(update, dumps=partial(json.dumps, default=vars))

    async def _action(self, request: web.Request) -> web.Response:
        session = self.logins.acting_session(request)
        form = await Form.from_request(request.clone(client_max_size=MAX_ACTION_BYTES))
        if not (handle := self._handlers.get(request.match_info['group'])):
            raise web.HTTPNotFound
        answer = await handle(request.match_info['name'], form, session)
        self._view.notify()
        return web.json_response(answer)
