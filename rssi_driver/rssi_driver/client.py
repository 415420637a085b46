"""The board's end of the protocol, for simulators and tests. It does no I/O and reads no clock."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field

from rssi_common.boards import ROUND_S, Network
from rssi_driver import wire
from rssi_driver.wire import AuthenticatedChannel, Flag, Role


@dataclass
class ClientIdentity:
    """A simulated board's flash memory, and when it last started."""

    role: Role
    name: str
    key: bytes = field(repr=False)
    network: Network = field(default_factory=Network)
    boot: int = 1
    started_s: float = 0.0

    def uptime_ms(self, now: float) -> int:
        return round((now - self.started_s) * 1000)

    def token(self, now: float) -> bytes:
        """Return the token of the beacon that this anchor sends now."""
        return wire.beacon_token(self.key, self.boot, round((now - self.started_s) / wire.TICK_S))


class BoardClient:
    """One session. Send `hello`, then whatever `receive` returns, and reports once `is_ready`."""

    def __init__(
        self, identity: ClientIdentity, random: Callable[[int], bytes] = secrets.token_bytes
    ) -> None:
        self.identity = identity
        self.challenge = b''
        self.mode = ''
        self.ids: list[bytes] = []  # of the anchors, by slot
        nonce = random(wire.NONCE_BYTES)
        self._hello = wire.HELLO_HEAD.pack(wire.VERSION, identity.role, nonce)
        self._hello += identity.name.encode()
        self.hello = AuthenticatedChannel(identity.key).sign(wire.HELLO, self._hello)
        self._lines = wire.LineSplitter()

    @property
    def is_ready(self) -> bool:
        return bool(self.challenge)

    def receive(self, data: bytes, now: float) -> bytes:
        """Handle the driver's bytes, and return the answer to send, if any."""
        answer = b''
        for line in self._lines.feed(data):
            frame = wire.decode(line[1:])
            if frame.kind == wire.NONCE:
                key = self.identity.key
                self.up, self._down = wire.session_channels(key, self._hello, frame.body)
                answer = self._proof(now)
            body = self._down.verify(frame)
            if frame.kind == wire.SETUP:
                (mode, _, _), ids = wire.split(wire.SETUP_HEAD, body)
                self.mode = list(ROUND_S)[mode]
                self.ids += [ids[i : i + wire.ID_BYTES] for i in range(0, len(ids), wire.ID_BYTES)]
            elif frame.kind == wire.CHALLENGE:
                self.challenge = wire.CHALLENGE_BODY.unpack(body)[0]
        return answer

    def report(
        self,
        kind: bytes,
        readings: bytes,
        time_s: float,
        flags: int = Flag.MEASURED,
        battery_mv: int = 0,
    ) -> bytes:
        """Return the line of a round, a summary or a heartbeat that ended at this time."""
        uptime_ms = self.identity.uptime_ms(time_s)
        head = wire.REPORT_HEAD.pack(self.challenge, uptime_ms, battery_mv, flags)
        return self.up.sign(kind, head + readings)

    def _proof(self, now: float) -> bytes:
        board, network = self.identity, self.identity.network
        head = wire.PROOF_HEAD.pack(
            board.boot, board.uptime_ms(now), 0, network.channel, network.power_dbm
        )
        return self.up.sign(wire.PROOF, head + (network.firmware or 'simulated').encode())
