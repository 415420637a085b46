"""The TCP server and the serial ports, with the limits that keep one link from delaying another."""

import os
import resource
import selectors
import socket
import termios
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import serial

from rssi_common.errors import UserError
from rssi_driver.aggregator import ScanAggregator
from rssi_driver.connection import Connection
from rssi_driver.settings import DriverSettings

BAUD = 115_200
REOPEN_S = 0.5
MAINTENANCE_S = 0.1

# A token bucket for each link. A line costs 1 credit, and so do `_BYTES_PER_CREDIT` bytes. A link
# without credit is not read, so a flood slows only its sender. A tag needs about 10 a second.
CREDIT_PER_S = 100.0
MAX_CREDIT = 400.0
_BYTES_PER_CREDIT = 512

_READ_BYTES = 16_384
_UNAUTHENTICATED_READ_BYTES = 128  # a tag's hello
_UNAUTHENTICATED_PER_PASS = 32
_IP_FREEBIND = 15  # Linux: bind to the access point's address before it is up


@dataclass(eq=False)
class _OpenLink:
    """A socket or serial port, with its rate limit."""

    stream: socket.socket | serial.Serial
    connection: Connection
    credited_s: float
    credit: float = MAX_CREDIT
    paused: bool = False


class LinkServer:
    """The server that moves bytes between boards and `Connection`s. Use it from one thread."""

    def __init__(
        self, aggregator: ScanAggregator, settings: DriverSettings, clock: Callable[[], float]
    ) -> None:
        self._clock = clock
        self.port_problems: dict[str, str] = {}
        self._aggregator = aggregator
        self._settings = settings
        self._links: set[_OpenLink] = set()
        self._ports: dict[str, _OpenLink] = {}
        self._maintained_s = self._opened_s = 0.0
        self._server = _listen(
            (settings.host or aggregator.registry.network.address, settings.port)
        )
        self.address: tuple[str, int] = self._server.getsockname()
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._server, selectors.EVENT_READ)

    @property
    def count(self) -> int:
        return len(self._links)

    def poll(self, timeout_s: float) -> None:
        """Wait for traffic and handle it. Unauthenticated links get a limited share."""
        ready = [key.data for key, _ in self._selector.select(timeout_s)]
        unauthenticated = [link for link in ready if link and link.connection.is_unauthenticated]
        unauthenticated.sort(key=lambda link: (not link.connection.has_hello, -link.credit))
        for link in [link for link in ready if link and not link.connection.is_unauthenticated]:
            self._read(link, _READ_BYTES)
        for link in unauthenticated[:_UNAUTHENTICATED_PER_PASS]:
            self._read(link, _UNAUTHENTICATED_READ_BYTES)
        now = self._clock()
        if None in ready:
            self._accept(now)
        if now - self._maintained_s >= MAINTENANCE_S:
            self._maintain(now)
        if now - self._opened_s >= REOPEN_S:
            self._update_ports(now)

    def close(self) -> None:
        """Close every link, and stop listening."""
        for link in list(self._links):
            self._drop(link)
        self._selector.close()
        self._server.close()

    def _add(self, stream: socket.socket | serial.Serial, origin: str, now: float) -> _OpenLink:
        wired = isinstance(stream, serial.Serial)
        connection = Connection(
            self._aggregator, origin, now, self._settings.max_delay_s, wired=wired
        )
        link = _OpenLink(stream, connection, now)
        self._links.add(link)
        self._selector.register(stream, selectors.EVENT_READ, link)
        return link

    def _drop(self, link: _OpenLink, reason: str = 'closed') -> None:
        self._aggregator.problems.counts[f'links_{reason}'] += 1
        self._links.remove(link)
        if not link.paused:
            self._selector.unregister(link.stream)
        link.connection.close()
        link.stream.close()

    def _accept(self, now: float) -> None:
        with suppress(OSError):  # nobody else is waiting, or the caller has already gone
            for _ in range(_UNAUTHENTICATED_PER_PASS):
                stream, (host, _) = self._server.accept()
                stream.setblocking(False)
                stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._add(stream, host, now)
        unauthenticated = [link for link in self._links if link.connection.is_unauthenticated]
        if (excess := len(unauthenticated) - self._settings.max_strangers) > 0:
            unauthenticated.sort(key=lambda link: link.connection.deadline_s)
            for link in unauthenticated[:excess]:
                self._drop(link, 'crowded_out')

    def _read(self, link: _OpenLink, size: int) -> None:
        try:
            data = os.read(link.stream.fileno(), size)
        except BlockingIOError:
            return
        except OSError:
            data = b''
        if not data:
            self._drop(link)
            return
        now = self._clock()
        link.credit -= link.connection.receive(data, now) + len(data) / _BYTES_PER_CREDIT
        if link.credit < 0:
            link.connection.report_bad_data('more traffic than a board sends', now)
            link.paused = True
            self._selector.unregister(link.stream)
        self._write(link, now)

    def _write(self, link: _OpenLink, now: float) -> None:
        if data := link.connection.pop_output(now):
            with suppress(OSError):
                if os.write(link.stream.fileno(), data) == len(data):
                    return
            self._drop(link)  # we send so little that a full buffer means that nobody reads

    def _maintain(self, now: float) -> None:
        self._maintained_s = now
        for link in list(self._links):
            if link.connection.is_expired(now):
                self._drop(link, 'idle' if now > link.connection.deadline_s else 'replaced')
                continue
            link.credit = min(link.credit + (now - link.credited_s) * CREDIT_PER_S, MAX_CREDIT)
            link.credited_s = now
            if link.paused and link.credit > 0:
                link.paused = False
                self._selector.register(link.stream, selectors.EVENT_READ, link)
            self._write(link, now)

    def _update_ports(self, now: float) -> None:
        """Open the serial ports of the registry, again after unplugging, and close all others."""
        self._opened_s = now
        wanted, problems = self._aggregator.registry.serial_ports, {}
        for port, link in list(self._ports.items()):
            if port not in wanted and link in self._links:
                self._drop(link)
            if link not in self._links:
                del self._ports[port]
        for port in wanted - self._ports.keys():
            try:
                stream = serial.Serial(port, BAUD, timeout=0, exclusive=True)
                self._ports[port] = self._add(stream, port, now)
            except (OSError, termios.error) as error:
                problems[port] = str(error)
        self.port_problems = problems


def _listen(address: tuple[str, int]) -> socket.socket:
    # The usual 1,024 descriptors are too few for the most connections that we allow.
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    server = socket.socket()
    try:
        server.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        server.setsockopt(socket.IPPROTO_IP, _IP_FREEBIND, 1)
        server.bind(address)
        server.listen(socket.SOMAXCONN)
    except OSError as error:
        server.close()
        raise UserError(
            f'cannot listen on {address[0]}:{address[1]}: {error.strerror}. '
            'See network.address and driver.port in the vehicle file'
        ) from None
    server.setblocking(False)
    return server
