"""Keep other web sites and eavesdroppers from reading the console or acting through it."""

from collections.abc import Collection
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_HEADERS = {
    'Content-Security-Policy': _POLICY,
    'Cross-Origin-Opener-Policy': 'same-origin',
    'Cross-Origin-Resource-Policy': 'same-origin',
    'X-Content-Type-Options': 'nosniff',
    'Referrer-Policy': 'same-origin',
    'Cache-Control': 'no-store',
    'Server': 'rssi-guard',
}


def is_own_host(host_header: str, names: Collection[str]) -> bool:
    """Return whether a browser that sent this Host header meant this console.

    Another site can point its own name at this computer (DNS rebinding), but it cannot make a
    browser take an IP address or localhost for that name.
    """
    try:
        host = urlsplit(f'//{host_header}').hostname or ''
        if host != 'localhost' and host not in names:
            ip_address(host)
    except ValueError:
        return False
    return True


def same_origin_only(names: str) -> Any:
    """Return a middleware that refuses what another site's page may have sent.

    Only POSTs of JSON read or change anything. A browser sends one across sites only after a
    preflight, which nothing here answers. There are no cookies for such a request to carry.
    """
    known = names.lower().split()

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get('Host', '')
        if not is_own_host(host, known):
            raise web.HTTPMisdirectedRequest(text='Add this host name to console.names to use it.')
        if request.headers.get('Origin') not in (None, f'http://{host}', f'https://{host}'):
            raise web.HTTPForbidden(text='Requests from other sites are refused.')
        if request.method == 'POST' and request.content_type != 'application/json':
            raise web.HTTPUnsupportedMediaType(text='Send application/json.')
        return await handler(request)

    return check


@web.middleware
async def https_only(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Send a browser from http:// to https://, and read no request that came in clear."""
    if request.secure:
        return await handler(request)
    if request.method in ('GET', 'HEAD'):
        raise web.HTTPTemporaryRedirect(f'https://{request.host}/')
    raise web.HTTPForbidden(text='This console takes only https://. Load the page again.')


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    """Put the security headers on a response."""
    response.headers.update(_HEADERS)
