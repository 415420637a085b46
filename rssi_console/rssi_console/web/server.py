"""Serve a web application from a thread of its own, so that no browser can hold up a node."""

import asyncio
import logging
import socket
import ssl
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from aiohttp import web
from aiohttp.http import HttpProcessingError

from rssi_common.errors import UserError

RETRY_S = 2.0
HANDSHAKE_S = 10.0
MAX_HANDSHAKES = (
    256  # past this, the oldest connection that has not finished its handshake is dropped
)
_TLS_HANDSHAKE = b'\x16'  # the first byte of a TLS connection


class WebServer:
    """An HTTP and HTTPS server in its own thread.

    It keeps trying to listen, because a port in use must not end a process that also guards.
    `tls` gives the context for HTTPS, or None. With one, the port still answers plain HTTP, so
    that the application can redirect it.
    """

    def __init__(
        self,
        application: web.Application,
        host: str,
        port: int,
        tls: Callable[[], ssl.SSLContext | None],
    ) -> None:
        self.port = 0  # until it listens
        self.problem = ''
        self.tried = threading.Event()  # set once there is a port or a problem
        self._application = application
        self._address = host, port
        self._tls = tls
        self._handshakes: dict[asyncio.Task[None], None] = {}
        self._loop = asyncio.new_event_loop()
        self._serving = self._loop.create_task(self._serve())
        self._thread = threading.Thread(target=self._run, name='console', daemon=True)
        self._thread.start()

    def submit(self, function: Callable[..., object], *arguments: Any) -> None:
        """Have the server's thread make a call."""
        with suppress(RuntimeError):  # it has been closed
            self._loop.call_soon_threadsafe(function, *arguments)

    def close(self) -> None:
        self.submit(self._serving.cancel)
        self._thread.join()

    def _run(self) -> None:
        with suppress(asyncio.CancelledError):
            self._loop.run_until_complete(self._serving)
        self._loop.close()

    async def _serve(self) -> None:
        # aiohttp would log a traceback for each malformed request, which anybody can send.
        logger = logging.getLogger(__name__)
        logger.addFilter(_is_server_error)
        runner = web.AppRunner(self._application, access_log=None, logger=logger)
        await runner.setup()
        try:
            while True:
                try:
                    await self._listen(runner)
                except (OSError, UserError) as error:
                    self.port, self.problem = 0, str(error)
                    self.tried.set()
                    await asyncio.sleep(RETRY_S)
        finally:
            for task in self._handshakes:
                task.cancel()
            await runner.cleanup()

    async def _listen(self, runner: web.AppRunner) -> None:
        context = self._tls()
        family = socket.AF_INET6 if ':' in self._address[0] else socket.AF_INET
        with socket.create_server(self._address, family=family) as listener:
            listener.setblocking(False)
            self.port, self.problem = listener.getsockname()[1], ''
            self.tried.set()
            while True:
                await self._readable(listener)
                with suppress(BlockingIOError, ConnectionError):
                    connection = listener.accept()[0]
                    task = asyncio.create_task(self._accept(connection, runner, context))
                    task.add_done_callback(self._handshakes.pop)
                    self._handshakes[task] = None
                if len(self._handshakes) > MAX_HANDSHAKES:
                    next(iter(self._handshakes)).cancel()

    async def _accept(
        self, connection: socket.socket, runner: web.AppRunner, context: ssl.SSLContext | None
    ) -> None:
        """Give a connection to aiohttp, with TLS if that is what the client speaks."""
        assert runner.server
        try:
            connection.setblocking(False)
            await asyncio.wait_for(self._readable(connection), HANDSHAKE_S)
            secure = connection.recv(1, socket.MSG_PEEK) == _TLS_HANDSHAKE
            await self._loop.connect_accepted_socket(
                runner.server, connection, ssl=context if secure else None
            )
        except (OSError, asyncio.TimeoutError, asyncio.CancelledError):
            connection.close()

    async def _readable(self, connection: socket.socket) -> None:
        ready = asyncio.Event()
        self._loop.add_reader(connection, ready.set)
        try:
            await ready.wait()
        finally:
            self._loop.remove_reader(connection)


def _is_server_error(record: logging.LogRecord) -> bool:
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))
