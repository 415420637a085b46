"""The link to the driver. Only the driver's challenges show that it is alive."""

import os

from session import BoardSession

if False:  # for mypy
    from identity import BoardIdentity
    from transports import SerialTransport, TcpTransport

LINK_TIMEOUT_MS = 2500
RETRY_MS = 250
# lwIP repeats a lost packet only after 1.5 s, so a new connection is quicker. The time for each
# step of a handshake doubles with each failure, up to LINK_TIMEOUT_MS, in case the driver is busy.
HANDSHAKE_MS = 300
_MAX_LINE_BYTES = 256
_MAX_UNSENT_BYTES = 8192


class DriverLink:
    """A session on a transport, which is opened again whenever it is lost."""

    def __init__(self, identity: BoardIdentity, transport: TcpTransport | SerialTransport) -> None:
        self.session: BoardSession | None = None  # only while reports can be sent
        self._identity = identity
        self._transport = transport
        self._current: BoardSession | None = None
        self._due = 0  # when to give up the current session, or to start the next
        self._handshake_ms = HANDSHAKE_MS
        self._unread = self._unsent = b''

    @property
    def in_handshake(self) -> bool:
        return self._current is not None and self.session is None

    @property
    def is_idle(self) -> bool:
        return self.session is not None and not self._unsent

    def poll(self, now: int) -> None:
        """Move the link on as far as it goes without waiting."""
        try:
            if not self._transport.is_usable():
                self._handshake_ms = HANDSHAKE_MS
                self._drop(now)
            elif self._current:
                self._read(self._current, now)
                self._flush()
                if now >= self._due:
                    self._time_out(now)
            if not self._current and now >= self._due and self._transport.is_usable():
                self._open(now)
        except OSError:
            self._drop(now + RETRY_MS)

    def send(self, kind: bytes, challenge: bytes, record: bytes, now: int) -> None:
        """Send a report in the current session."""
        assert self.session
        self._unsent += self.session.report(kind, challenge, record)
        try:
            self._flush()
        except OSError:
            self._drop(now + RETRY_MS)
        if len(self._unsent) > _MAX_UNSENT_BYTES:
            self._drop(now)

    def _open(self, now: int) -> None:
        self._transport.open(now)
        self._current = BoardSession(self._identity, os.urandom(16))
        self._unsent, self._due = self._current.hello, now + self._handshake_ms
        self._flush()

    def _time_out(self, now: int) -> None:
        if not self.session:
            self._handshake_ms = min(2 * self._handshake_ms, LINK_TIMEOUT_MS)
        self._transport.on_timeout(now)
        self._drop(now)

    def _drop(self, retry: int) -> None:
        self._transport.close()
        self.session = self._current = None
        self._unread = self._unsent = b''
        self._due = retry

    def _read(self, session: BoardSession, now: int) -> None:
        lines = (self._unread + self._transport.read()).split(b'\n')
        self._unread = lines.pop()[-_MAX_LINE_BYTES:]
        for line in lines:
            try:
                self._unsent += session.receive(line, now)
            except ValueError:
                continue
            self._due = now + (LINK_TIMEOUT_MS if session.challenge else self._handshake_ms)
        if session.challenge:
            self.session, self._handshake_ms = session, HANDSHAKE_MS
        if session.must_rejoin:
            self._transport.rejoin(now)

    def _flush(self) -> None:
        if self._unsent:
            self._unsent = self._unsent[self._transport.write(self._unsent) :]
