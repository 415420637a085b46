"""Simulated tags and anchors that speak the real protocol to a driver, over real sockets."""

import selectors
import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from rssi_common.errors import UserError
from rssi_common.keys import load_keys
from rssi_common.vehicle import load_vehicle
from rssi_driver import wire
from rssi_driver.client import BoardClient, ClientIdentity
from rssi_driver.settings import DriverSettings
from rssi_driver.wire import Flag, Role

BEACONS_PER_ROUND = 2
RETRY_S = 0.25
STALL_S = 4.0


@dataclass(eq=False)
class _Board:
    identity: ClientIdentity
    stream: socket.socket | None = None
    end: BoardClient | None = None
    due_s: float = 0.0  # when to connect, or to give up a link that has stalled

    @property
    def is_ready(self) -> bool:
        return bool(self.end and self.end.is_ready)


class Fleet:
    """Every board of a simulated vehicle. Boards are numbered from 0, in the vehicle file's order.

    They connect and reconnect by themselves. Set the public attributes at any time.
    """

    def __init__(self, vehicle_path: str | Path, *, heartbeats: bool = True) -> None:
        vehicle = load_vehicle(vehicle_path)
        keys = load_keys(vehicle.keys_path)
        keyless = (vehicle.tags.keys() - keys.tags) | (vehicle.anchors.keys() - keys.anchors)
        if keyless or not keys.simulated:
            raise UserError(
                f'{vehicle.path}: not every board is simulated, and the simulator never poses as '
                'a real one. `rssi-guard init --simulated` writes a vehicle for it'
            )
        self.tags, self.anchors = tuple(vehicle.tags), tuple(vehicle.anchors)
        self.address = vehicle.network.address, vehicle.settings(DriverSettings).port
        self.battery_v = np.full(len(self.tags), 4.0)  # NaN for unmeasured
        self.seal_broken = np.zeros(len(self.tags), bool)
        self.dead_anchors: set[int] = set()  # they send neither beacons nor heartbeats

        boot = int(time.time() * 10) % 2**31  # a later fleet is a later boot of the same boards
        self._beacon_s = time.monotonic()

        def board(role: Role, name: str, key: bytes) -> _Board:
            return _Board(ClientIdentity(role, name, key, vehicle.network, boot, self._beacon_s))

        self._tags = [board(Role.TAG, name, keys.tags[name]) for name in self.tags]
        self._anchors = [board(Role.ANCHOR, name, keys.anchors[name]) for name in self.anchors]
        self._linked = self._tags + self._anchors if heartbeats else self._tags
        self._changed = threading.Condition()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name='fleet', daemon=True)

    def __enter__(self) -> 'Fleet':
        self._selector = selectors.DefaultSelector()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()
        for board in self._linked:
            self._hang_up(board)
        self._selector.close()

    def wait_connected(self, timeout: float = 60.0) -> None:
        """Wait until every tag has a session. Rounds that are sent without one are lost."""
        with self._changed:
            if not self._changed.wait_for(lambda: all(t.is_ready for t in self._tags), timeout):
                raise UserError('no driver admits the tags at {}:{}'.format(*self.address))

    def send(self, rssi: ArrayLike, *, at: ArrayLike | None = None, backlog: bool = False) -> None:
        """Send one round: dBm by tag and anchor, NaN if unheard. A row of NaN sends nothing.

        `at` is when it ended on `time.monotonic`, for all tags or for each, and not before the
        fleet was made. The driver takes 50 rounds a second from a tag.
        """
        dbm = np.array(rssi, float).reshape(len(self.tags), len(self.anchors))
        dbm[:, list(self.dead_anchors)] = np.nan
        values = np.nan_to_num(dbm.round().clip(-127, 127), nan=wire.NOT_HEARD).astype(np.int8)
        time.sleep(max(0, self._beacon_s - time.monotonic() - 0.5))  # never outrun the anchors
        with self._changed:
            now = time.monotonic()
            tokens = self._beacons(now)
            ended_s = np.broadcast_to(now if at is None else at, len(self.tags)).tolist()
            for index in np.flatnonzero(~np.isnan(dbm).all(axis=1)):
                tag = self._tags[index]
                if not (tag.end and tag.end.is_ready):
                    continue
                kind, readings = wire.SUMMARY, values[index].tobytes()
                if not backlog and tag.end.mode != 'scan':
                    kind, readings = wire.ROUND, _heard(values[index].tolist(), tokens)
                flags = Flag.MEASURED | Flag.BACKLOG * backlog
                flags |= Flag.SEAL_BROKEN * bool(self.seal_broken[index])
                battery_mv = round(np.nan_to_num(self.battery_v[index]) * 1000)
                self._write(tag, tag.end.report(kind, readings, ended_s[index], flags, battery_mv))

    def reboot(self, tag: int) -> None:
        """Restart a tag."""
        with self._changed:
            board = self._tags[tag]
            self._hang_up(board)
            board.identity.boot += 1
            board.identity.started_s = time.monotonic()

    def _beacons(self, now: float) -> list[list[bytes]]:
        first_s = max(now - BEACONS_PER_ROUND * wire.TICK_S, self._beacon_s)
        times = [first_s + 1.01 * wire.TICK_S * (n + 1) for n in range(BEACONS_PER_ROUND)]
        self._beacon_s = times[-1]
        return [[anchor.identity.token(time_s) for time_s in times] for anchor in self._anchors]

    def _run(self) -> None:
        while not self._stopping.wait(0.02):
            with self._changed:
                now = time.monotonic()
                for key, _ in self._selector.select(0):
                    self._read(key.data, now)
                for board in self._linked:
                    if now >= board.due_s:
                        self._connect(board, now)
                self._changed.notify_all()

    def _connect(self, board: _Board, now: float) -> None:
        self._hang_up(board)
        with suppress(OSError):
            board.stream = socket.create_connection(self.address, timeout=1)
            board.stream.setblocking(False)
            board.stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._selector.register(board.stream, selectors.EVENT_READ, board)
            board.end, board.due_s = BoardClient(board.identity), now + STALL_S
            self._write(board, board.end.hello)

    def _hang_up(self, board: _Board) -> None:
        if board.stream:
            self._selector.unregister(board.stream)
            board.stream.close()
        board.stream, board.end, board.due_s = None, None, time.monotonic() + RETRY_S

    def _read(self, board: _Board, now: float) -> None:
        assert board.stream
        assert board.end
        try:
            data = board.stream.recv(4096)
            if not data:
                raise ConnectionResetError
            answer = board.end.receive(data, now)
        except (OSError, wire.ProtocolError, wire.AuthenticationError):
            self._hang_up(board)
            return
        board.due_s = now + STALL_S
        is_live_anchor = (
            board in self._anchors and self._anchors.index(board) not in self.dead_anchors
        )
        if is_live_anchor and board.is_ready:  # each challenge gets a heartbeat
            answer += board.end.report(wire.ROUND, b'', now, flags=0)
        if answer:
            self._write(board, answer)

    def _write(self, board: _Board, data: bytes) -> None:
        assert board.stream
        try:
            board.stream.sendall(data)
        except OSError:
            self._hang_up(board)


def _heard(values: list[int], tokens: list[list[bytes]]) -> bytes:
    return b''.join(
        wire.BEACON_READING.pack(slot, dbm, token)
        for slot, dbm in enumerate(values)
        if dbm != wire.NOT_HEARD
        for token in tokens[slot]
    )
