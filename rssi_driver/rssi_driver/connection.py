"""The driver's end of one link: bytes in, bytes and reports out. It does no I/O."""

import math
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field

from rssi_common.causes import Cause
from rssi_driver import wire
from rssi_driver.aggregator import BoardReport, ScanAggregator
from rssi_driver.board_state import BoardState
from rssi_driver.wire import AuthenticatedChannel, AuthenticationError, Frame, ProtocolError, Role

HANDSHAKE_S = 5.0
IDLE_S = 15.0
CHALLENGE_S = 1.0
SCAN_ALLOWANCE_S = 3.0
_MAX_CHALLENGES = 64


@dataclass
class _DriverSession:
    """The keys and challenges that follow from one hello."""

    board: BoardState
    up: AuthenticatedChannel
    down: AuthenticatedChannel
    boot: int | None = None  # known once the board has proved its key
    challenges: dict[bytes, float] = field(default_factory=dict)  # when each was sent
    challenged_s: float = -math.inf


class Connection:
    """The protocol on one link. A wired one never expires: a restarted board sends a new hello."""

    def __init__(
        self,
        aggregator: ScanAggregator,
        origin: str,
        now: float,
        max_delay_s: float,
        *,
        wired: bool = False,
        random: Callable[[int], bytes] = secrets.token_bytes,
    ) -> None:
        self.deadline_s = now + HANDSHAKE_S  # only useful lines move it
        self._aggregator = aggregator
        self._origin = origin
        self._max_delay_s = max_delay_s
        self._wired = wired
        self._random = random
        self._lines = wire.LineSplitter()
        self._session: _DriverSession | None = None
        self._outgoing = b''

    @property
    def board(self) -> BoardState | None:
        """The board that is authenticated on this connection."""
        session = self._session
        return session.board if session and session.board.session is session else None

    @property
    def is_unauthenticated(self) -> bool:
        """Whether it could be anyone on the network."""
        return not (self._wired or self.board)

    @property
    def has_hello(self) -> bool:
        """Whether a hello with a valid key has arrived."""
        return self._session is not None

    def receive(self, data: bytes, now: float) -> int:
        """Handle bytes from the link, and return the number of lines that they completed."""
        lines = self._lines.feed(data)
        if self._lines.overflowing:
            self.report_bad_data('a line that is too long', now)
        for line in lines:
            try:
                self._on_line(line, now)
            except ProtocolError as problem:
                self.report_bad_data(str(problem), now)
            except AuthenticationError as problem:
                self._report_unauthentic(
                    self._session.board if self._session else None, str(problem), now
                )
        return len(lines)

    def pop_output(self, now: float) -> bytes:
        """Return what is to be sent now. Call it after `receive`, and several times a second."""
        session = self._session
        if session and self.board and now - session.challenged_s >= CHALLENGE_S:
            self._send_challenge(session, now)
        while session and (board := self.board) and board.requests:
            self._outgoing += session.down.sign(wire.TEST, bytes([board.requests.pop(0)]))
        outgoing, self._outgoing = self._outgoing, b''
        return outgoing

    def is_expired(self, now: float) -> bool:
        """Return whether it has timed out, or its board has a newer connection."""
        replaced = self._session and self._session.boot is not None and not self.board
        return not self._wired and bool(replaced or now > self.deadline_s)

    def close(self) -> None:
        """End the session."""
        if board := self.board:
            board.session = None
        self._session = None

    def report_bad_data(self, what: str, now: float) -> None:
        """Report malformed traffic. On a wire, text before a hello is only the boot loader's."""
        if self._wired and not self._session:
            self._aggregator.problems.counts['boot_text'] += 1
        else:
            self._aggregator.problems.report(
                Cause.BAD_DATA, self.board, f'{self._origin}: {what}', now
            )

    def _report_unauthentic(self, board: BoardState | None, what: str, now: float) -> None:
        detail = f'{self._origin}: {what}'
        self._aggregator.problems.report(Cause.AUTHENTICATION_FAILED, board, detail, now)

    def _on_line(self, line: bytes, now: float) -> None:
        noise, start, text = line.rpartition(wire.START)
        if not start:
            self._aggregator.on_plain_line(line, now)
            self.deadline_s = now + IDLE_S
            return
        if noise:
            self.report_bad_data('noise before a line', now)
        frame, session = wire.decode(text), self._session
        if frame.kind == wire.HELLO:
            self._on_hello(frame, now)
        elif frame.kind not in (wire.PROOF, wire.ROUND, wire.SUMMARY, wire.MEMORY):
            raise ProtocolError('a frame of an unknown kind')
        elif session and session.boot is None and frame.kind == wire.PROOF:
            self._on_proof(session, session.up.verify(frame), now)
        elif session and self.board and frame.kind == wire.MEMORY:
            session.board.free_bytes, _ = wire.split(wire.MEMORY_BODY, session.up.verify(frame))
        elif session and self.board and frame.kind != wire.PROOF:
            self._on_report(session, frame.kind, session.up.verify(frame), now)
        elif self._wired or (session and session.boot is not None and not self.board):
            self._aggregator.problems.counts['after_session'] += 1  # the board has yet to notice
        else:
            raise AuthenticationError('a line without a handshake')

    def _on_hello(self, frame: Frame, now: float) -> None:
        (version, role, _), name = wire.split(wire.HELLO_HEAD, frame.body)
        try:
            board = self._aggregator.boards.get((role, name.decode()))
        except UnicodeDecodeError:
            board = None
        if version != wire.VERSION:
            detail = f'{self._origin}: protocol version {version}, not {wire.VERSION}'
            self._aggregator.problems.report(Cause.FIRMWARE_MISMATCH, board, detail, now)
            return
        if not board or not board.config.key:
            self._report_unauthentic(board, 'a hello from a board that is unknown or revoked', now)
            return
        try:
            AuthenticatedChannel(board.config.key).verify(frame)
        except AuthenticationError:
            self._report_unauthentic(board, 'a hello with the wrong key', now)
            return
        if self.board and not self._wired:
            raise AuthenticationError('a second hello')
        self.close()
        nonce = self._random(wire.NONCE_BYTES)
        self._session = _DriverSession(
            board, *wire.session_channels(board.config.key, frame.body, nonce)
        )
        self._outgoing += self._session.down.sign(wire.NONCE, nonce)

    def _on_proof(self, session: _DriverSession, body: bytes, now: float) -> None:
        (boot, uptime_ms, dropped, channel, power), firmware = wire.split(wire.PROOF_HEAD, body)
        board = session.board
        role = Role.TAG if board.config.tag else Role.ANCHOR
        if self._aggregator.boards.get((role, board.name)) is not board:
            raise AuthenticationError('a key that has just been revoked')
        if board.is_duplicate(boot, uptime_ms / 1000, now):
            raise AuthenticationError(f'a second board with the key of {board.name}')
        board.to_driver_time(boot, uptime_ms / 1000, now)
        self._aggregator.check_reboot(board, boot, now)
        board.session, session.boot, board.backlog_dropped = session, boot, dropped
        board.check_firmware(firmware, channel, power, self._aggregator.registry.network)
        self.deadline_s = now + IDLE_S
        for setup in board.config.setup:
            self._outgoing += session.down.sign(wire.SETUP, setup)

    def _send_challenge(self, session: _DriverSession, now: float) -> None:
        board, challenge = session.board, self._random(4)
        if len(session.challenges) == _MAX_CHALLENGES:
            del session.challenges[next(iter(session.challenges))]
        session.challenges[challenge] = session.challenged_s = now
        seal = board.config.tag.seal if board.config.tag else 0
        body = wire.CHALLENGE_BODY.pack(challenge, board.received_ms, seal)
        self._outgoing += session.down.sign(wire.CHALLENGE, body)
        if board.mismatch:
            self._aggregator.problems.report(Cause.FIRMWARE_MISMATCH, board, board.mismatch, now)

    def _on_report(self, session: _DriverSession, kind: bytes, body: bytes, now: float) -> None:
        (challenge, uptime_ms, battery_mv, flags), readings = wire.split(wire.REPORT_HEAD, body)
        board, tag = session.board, session.board.config.tag
        challenged_s = session.challenges.get(challenge, -math.inf)
        limit_s = self._max_delay_s + (SCAN_ALLOWANCE_S if tag and tag.mode == 'scan' else 0)
        fresh = now - challenged_s <= limit_s
        assert session.boot is not None
        report = BoardReport(
            kind, session.boot, uptime_ms, battery_mv, flags, readings, challenged_s, fresh
        )
        self._aggregator.on_report(board, report, now)
        if fresh:
            self.deadline_s = now + IDLE_S
        else:
            detail = f'the reports of {board.name} are more than {limit_s:g} s late'
            self._aggregator.problems.report(Cause.STREAM_DELAYED, board, detail, now)
