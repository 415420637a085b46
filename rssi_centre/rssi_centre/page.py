"""The centre's page: its routes and its server. Everything but the files needs a login."""

import asyncio
import logging
import ssl
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from ipaddress import ip_address
from pathlib import Path

from aiohttp import web

from rssi_centre.service import CentreService
from rssi_centre.settings import CentreSettings
from rssi_common.errors import UserError
from rssi_common.operators import Operators
from rssi_common.storage import write_atomic
from rssi_console.web import base, tls
from rssi_console.web.forms import Form
from rssi_console.web.logins import Logins
from rssi_console.web.server import WebServer
from rssi_console.web.sessions import SessionStore

STATIC = Path(__file__).with_name('static')
SHARED_FILES = ('api.js', 'base.css', 'dialogs.js', 'dom.js', 'icon.svg', 'sound.js')  # the cab's
SESSIONS_FILE = 'sessions.json'  # in the data folder
CERTIFICATE_FILE = 'page.pem'  # in the keys folder
POLL_S = 0.3
LOGIN_S = 12 * 3600.0  # after an operator's last act, the next needs a login
LISTEN_S = 10.0

_log = logging.getLogger(__name__)


class CentreApp:
    """The routes. No route reaches a vehicle."""

    def __init__(self, service: CentreService) -> None:
        self._service = service
        settings = service.settings
        saved = settings.data_path / SESSIONS_FILE
        sessions = SessionStore(LOGIN_S, partial(write_atomic, saved, private=True))
        with suppress(OSError):
            sessions.restore(saved.read_bytes(), time.monotonic())
        self._logins = Logins(sessions, partial(Operators, settings.keys_path), _log_wrong_login)

    def application(self) -> web.Application:
        page = self._service.settings.page
        files = {name: base.STATIC / name for name in SHARED_FILES} | base.files_in(STATIC)
        app = base.base_application(page.names, page.https, files)
        self._logins.add_routes(app)
        app.router.add_post('/api/poll', self._poll)
        app.router.add_post('/api/incident/{act:take|note|close}', self._act)
        return app

    async def _poll(self, request: web.Request) -> web.Response:
        form, asked_s = await Form.from_request(request), time.monotonic()
        if not (session := self._logins.session(request)):
            raise web.HTTPUnauthorized(text='Log in to see the fleet.')
        if form.integer('version'):
            await asyncio.sleep(POLL_S)
        held_s = time.monotonic() - asked_s
        update = await asyncio.to_thread(
            self._service.describe, form.text('search'), form.text('opened')
        )
        extra = {'version': 1, 'operator': session.operator, 'held_s': held_s}
        return web.json_response(update | extra)

    async def _act(self, request: web.Request) -> web.Response:
        form = await Form.from_request(request)
        operator = self._logins.acting_session(request).operator
        await asyncio.to_thread(self._perform, request.match_info['act'], form, operator)
        return web.json_response({})

    def _perform(self, act: str, form: Form, operator: str) -> None:
        incident, text, now = form.integer('incident'), form.text('note'), time.time()
        with self._service.transaction() as fleet:
            if act == 'take':
                fleet.incidents.take(incident, operator, now)
            elif act == 'note':
                fleet.incidents.add_note(incident, operator, text, now)
            else:
                outcome, seen = form.text('outcome'), form.integer('losses')
                fleet.close_incident(incident, operator, outcome, text, seen, now)


@contextmanager
def serving(service: CentreService) -> Iterator[str]:
    """Serve the page, and yield its address."""
    page, context = service.settings.page, _tls_context(service.settings)
    application = CentreApp(service).application()
    with closing(WebServer(application, page.host, page.port, lambda: context)) as server:
        server.tried.wait(LISTEN_S)
        if not server.port:
            raise UserError(f'the page cannot be served: {server.problem}')
        host = 'localhost' if ip_address(page.host).is_unspecified else page.host
        host = next(iter(page.names.split()), f'[{host}]' if ':' in host else host)
        yield f'{"https" if context else "http"}://{host}:{server.port}/'


def _tls_context(settings: CentreSettings) -> ssl.SSLContext | None:
    page = settings.page
    if not page.https:
        return None
    if page.certificate:
        return tls.read_certificate(settings.folder / page.certificate).context
    path = settings.keys_path / CERTIFICATE_FILE
    hosts = [page.host, 'localhost', *page.names.split()]
    if not (own := tls.covering_certificate(path, hosts)):
        own = tls.make_certificate('rssi-guard centre', hosts)
        write_atomic(path, own.pem, private=True)
    _log.warning("The SHA-256 of the page's certificate is %s", own.fingerprint)
    return own.context


def _log_wrong_login(operator: str, address: str) -> None:
    _log.warning('a wrong login from %s, as %s', address, operator or 'an unknown operator')
