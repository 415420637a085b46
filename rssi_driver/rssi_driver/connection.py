"""The driver's end of one link: bytes in, bytes out, and reports to the hub. It does no I/O."""

import math
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field

from rssi_common.causes import Cause
from rssi_driver import wire
from rssi_driver.board import Board
from rssi_driver.hub import Hub, Report
from rssi_driver.wire import Channel, Forged, Frame, Malformed, Role

HANDSHAKE_S = 5.0
IDLE_S = 15.0
CHALLENGE_S = 1.0
SCAN_ALLOWANCE_S = 3.0
_REMEMBERED_CHALLENGES = 64


@dataclass
class _Session:
    board: Board
    up: Channel
    down: Channel
    boot: int | None = None  # known once the board has proved its key
    challenges: dict[bytes, float] = field(default_factory=dict)  # when each was sent
    challenged_s: float = -math.inf


class Connection:
    """A wired link is never given up: a board that restarts says hello on it again."""

    def __init__(
        self,
        hub: Hub,
        origin: str,
        now: float,
        max_delay_s: float,
        *,
        wired: bool = False,
        random: Callable[[int], bytes] = secrets.token_bytes,
    ) -> None:
        self.deadline_s = now + HANDSHAKE_S  # only useful lines move it
        self._hub = hub
        self._origin = origin
        self._max_delay_s = max_delay_s
        self._wired = wired
        self._random = random
        self._lines = wire.Lines()
        self._session: _Session | None = None
        self._outgoing = b''

    @property
    def board(self) -> Board | None:
        """The board that this connection speaks for."""
        session = self._session
        return session.board if session and session.board.session is session else None

    @property
    def is_stranger(self) -> bool:
        """Whether it could be anyone on the network."""
        return not (self._wired or self.board)

    @property
    def is_greeted(self) -> bool:
        """Whether a hello with a valid key has arrived."""
        return self._session is not None

    def receive(self, data: bytes, now: float) -> int:
        """Take bytes from the link, and return the number of lines that they completed."""
        lines = self._lines.feed(data)
        if self._lines.overflowing:
            self.complain('an endless line', now)
        for line in lines:
            try:
                self._take_line(line, now)
            except Malformed as problem:
                self.complain(str(problem), now)
            except Forged as problem:
                self._refuse(self._session.board if self._session else None, str(problem), now)
        return len(lines)

    def take_outgoing(self, now: float) -> bytes:
        """Return what is to be sent now. Call it after `receive`, and several times a second."""
        session = self._session
        if session and self.board and now - session.challenged_s >= CHALLENGE_S:
            self._challenge(session, now)
        outgoing, self._outgoing = self._outgoing, b''
        return outgoing

    def is_spent(self, now: float) -> bool:
        """Return whether it has been useless for too long, or its board has moved on."""
        replaced = self._session and self._session.boot is not None and not self.board
        return not self._wired and bool(replaced or now > self.deadline_s)

    def close(self) -> None:
        """Stop speaking for the board."""
        if board := self.board:
            board.session = None
        self._session = None

    def complain(self, what: str, now: float) -> None:
        """Report malformed traffic. On a wire, text before a hello is only the boot loader's."""
        if self._wired and not self._session:
            self._hub.problems.counts['boot_text'] += 1
        else:
            self._hub.problems.report(Cause.BAD_DATA, self.board, f'{self._origin}: {what}', now)

    def _refuse(self, board: Board | None, what: str, now: float) -> None:
        detail = f'{self._origin}: {what}'
        self._hub.problems.report(Cause.AUTHENTICATION_FAILED, board, detail, now)

    def _take_line(self, line: bytes, now: float) -> None:
        noise, start, text = line.rpartition(wire.START)
        if not start:
            self._hub.take_plain(line, now)
            self.deadline_s = now + IDLE_S
            return
        if noise:
            self.complain('noise before a line', now)
        frame, session = wire.decode(text), self._session
        if frame.kind == wire.HELLO:
            self._greet(frame, now)
        elif frame.kind not in (wire.PROOF, wire.ROUND, wire.SUMMARY):
            raise Malformed('a frame of an unknown kind')
        elif session and session.boot is None and frame.kind == wire.PROOF:
            self._admit(session, session.up.open(frame), now)
        elif session and self.board and frame.kind != wire.PROOF:
            self._take_report(session, frame.kind, session.up.open(frame), now)
        elif self._wired or (session and session.boot is not None and not self.board):
            self._hub.problems.counts['after_session'] += 1  # the board has yet to notice
        else:
            raise Forged('a line without a handshake')

    def _greet(self, frame: Frame, now: float) -> None:
        (version, role, _), name = wire.split(wire.HELLO_HEAD, frame.body)
        try:
            board = self._hub.boards.get((role, name.decode()))
        except UnicodeDecodeError:
            board = None
        if version != wire.VERSION:
            detail = f'{self._origin}: protocol version {version}, not {wire.VERSION}'
            self._hub.problems.report(Cause.FIRMWARE_MISMATCH, board, detail, now)
            return
        if not board or not board.enrolment.key:
            self._refuse(board, 'a hello from a board that is unknown or revoked', now)
            return
        try:
            Channel(board.enrolment.key).open(frame)
        except Forged:
            self._refuse(board, 'a hello with the wrong key', now)
            return
        if self.board and not self._wired:
            raise Forged('a second hello')
        self.close()
        nonce = self._random(wire.NONCE_BYTES)
        self._session = _Session(
            board, *wire.session_channels(board.enrolment.key, frame.body, nonce)
        )
        self._outgoing += self._session.down.seal(wire.NONCE, nonce)

    def _admit(self, session: _Session, body: bytes, now: float) -> None:
        (boot, uptime_ms, dropped, channel, power), firmware = wire.split(wire.PROOF_HEAD, body)
        board = session.board
        role = Role.TAG if board.enrolment.tag else Role.ANCHOR
        if self._hub.boards.get((role, board.name)) is not board:
            raise Forged('a key that has just been revoked')
        if board.has_twin(boot, uptime_ms / 1000, now):
            raise Forged(f'a second board with the key of {board.name}')
        board.date(boot, uptime_ms / 1000, now)
        self._hub.note_boot(board, boot, now)
        board.session, session.boot, board.backlog_dropped = session, boot, dropped
        board.describe(firmware, channel, power, self._hub.roster.network)
        self.deadline_s = now + IDLE_S
        for setup in board.enrolment.setup:
            self._outgoing += session.down.seal(wire.SETUP, setup)

    def _challenge(self, session: _Session, now: float) -> None:
        board, challenge = session.board, self._random(4)
        if len(session.challenges) == _REMEMBERED_CHALLENGES:
            del session.challenges[next(iter(session.challenges))]
        session.challenges[challenge] = session.challenged_s = now
        seal = board.enrolment.tag.seal if board.enrolment.tag else 0
        body = wire.CHALLENGE_BODY.pack(challenge, board.received_ms, seal)
        self._outgoing += session.down.seal(wire.CHALLENGE, body)
        if board.mismatch:
            self._hub.problems.report(Cause.FIRMWARE_MISMATCH, board, board.mismatch, now)

    def _take_report(self, session: _Session, kind: bytes, body: bytes, now: float) -> None:
        (challenge, uptime_ms, battery_mv, flags), readings = wire.split(wire.REPORT_HEAD, body)
        board, tag = session.board, session.board.enrolment.tag
        challenged_s = session.challenges.get(challenge, -math.inf)
        limit_s = self._max_delay_s + (SCAN_ALLOWANCE_S if tag and tag.mode == 'scan' else 0)
        fresh = now - challenged_s <= limit_s
        assert session.boot is not None
        report = Report(
            kind, session.boot, uptime_ms, battery_mv, flags, readings, challenged_s, fresh
        )
        self._hub.take_report(board, report, now)
        if fresh:
            self.deadline_s = now + IDLE_S
        else:
            detail = f'the reports of {board.name} are more than {limit_s:g} s late'
            self._hub.problems.report(Cause.STREAM_DELAYED, board, detail, now)
