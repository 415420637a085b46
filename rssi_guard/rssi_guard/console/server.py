"""Serve a web application from a thread of its own, so that no browser can hold up a node."""

import asyncio
import logging
import ssl
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from aiohttp import web
from aiohttp.http import HttpProcessingError

RETRY_S = 2.0


class Server:
    """Keeps trying to listen, because a port in use must not end a process that also guards."""

    def __init__(
        self, application: web.Application, host: str, port: int, certificate: Path | None
    ) -> None:
        self.port = 0  # until it listens
        self.problem = ''
        self._application = application
        self._address = host, port
        self._certificate = certificate
        self._loop = asyncio.new_event_loop()
        self._closing = asyncio.Event()
        self._thread = threading.Thread(target=self._run, name='console', daemon=True)
        self._thread.start()

    def submit(self, function: Callable[..., object], *arguments: Any) -> None:
        """Have the server's thread make a call."""
        with suppress(RuntimeError):  # it has been closed
            self._loop.call_soon_threadsafe(function, *arguments)

    def close(self) -> None:
        self.submit(self._closing.set)
        self._thread.join()

    def _run(self) -> None:
        self._loop.run_until_complete(self._serve())
        self._loop.close()

    async def _serve(self) -> None:
        # aiohttp would log a traceback for each malformed request, which anybody can send.
        logger = logging.getLogger(__name__)
        logger.addFilter(_is_our_fault)
        runner = web.AppRunner(self._application, access_log=None, logger=logger)
        await runner.setup()
        listening = asyncio.create_task(self._listen(runner))
        await self._closing.wait()
        listening.cancel()
        await runner.cleanup()

    async def _listen(self, runner: web.AppRunner) -> None:
        while not self.port:
            try:
                await self._open(runner)
            except OSError as error:
                self.problem = error.strerror or str(error)
                await asyncio.sleep(RETRY_S)

    async def _open(self, runner: web.AppRunner) -> None:
        site = web.TCPSite(runner, *self._address, ssl_context=self._tls())
        try:
            await site.start()
        except OSError:
            await site.stop()
            raise
        self.port, self.problem = runner.addresses[0][1], ''

    def _tls(self) -> ssl.SSLContext | None:
        if not self._certificate:
            return None
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        try:
            context.load_cert_chain(self._certificate, password='')
        except OSError as error:
            raise OSError(f'{self._certificate} holds no certificate with its key') from error
        return context


def _is_our_fault(record: logging.LogRecord) -> bool:
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))
