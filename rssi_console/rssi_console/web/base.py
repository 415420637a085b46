"""What every page's web application starts from: its files, access rules and error messages."""

from collections.abc import Mapping
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from rssi_common.errors import UserError, explain
from rssi_console.web import access

STATIC = Path(__file__).with_name('static')
MAX_REQUEST_BYTES = 100_000


def files_in(folder: Path) -> dict[str, Path]:
    """Return a folder's files by their names."""
    return {file.name: file for file in folder.iterdir()}


def base_application(names: str, https: bool, files: Mapping[str, Path]) -> web.Application:
    """Return an application that serves these files. `names` are the host names to accept."""
    middlewares = [access.same_origin_only(names), _explain_errors]
    if https:
        middlewares.append(access.https_only)
    app = web.Application(middlewares=middlewares, client_max_size=MAX_REQUEST_BYTES)
    app.on_response_prepare.append(access.add_headers)
    for name, file in files.items():
        app.router.add_get('/' + name.removesuffix('index.html'), _file_handler(file))
    return app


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
