"""Firmware and the driver's links, joined by real sockets and moved on in steps of made-up time.

No deadline here depends on how busy the computer is.
"""

import os
import pty
import tty

from firmware.test.board_process import BoardProcess
from rssi_common.keys import create_wifi_password, load_keys
from rssi_common.vehicle import editing, load_vehicle
from rssi_driver import wire
from rssi_driver.aggregator import ScanAggregator
from rssi_driver.client import ClientIdentity
from rssi_driver.registry import make_registry
from rssi_driver.scan import HEARD
from rssi_driver.server import LinkServer
from rssi_driver.settings import DriverSettings
from rssi_driver.wire import Role
from rssi_guard.provisioning.board import board_settings


def plug_in(port):
    """Make a pseudo-terminal appear at this path, and return the board's end and the other."""
    board_end, driver_end = pty.openpty()
    tty.setraw(driver_end)
    port.unlink(missing_ok=True)
    port.symlink_to(os.ttyname(driver_end))
    return board_end, driver_end


class BoardSet:
    """The firmware's boards of one vehicle, and simulated beacons for its other anchors."""

    def __init__(self, path):
        self.path = path
        self.vehicle = load_vehicle(path)
        self.keys = load_keys(self.vehicle.keys_path)
        create_wifi_password(self.vehicle.keys_path)
        self.dbm = {name: -40 - slot for slot, name in enumerate(self.vehicle.anchors)}
        self.extra_frames = []  # heard once
        self.boards = []
        self._anchors = {}
        self._beacons = 0

    def add(self, role, name, *, change=(), **options):
        """Power a board. `change` alters its settings."""
        key = (self.keys.tags if role is Role.TAG else self.keys.anchors)[name]
        settings = board_settings(self.vehicle, (role, name), key, battery=True) | dict(change)
        board = BoardProcess(self.path.parent / f'board{len(self.boards)}', settings, **options)
        self.boards.append(board)
        if role is Role.ANCHOR:
            self._anchors[board] = name
        return board

    def beacon(self, anchor, time_s):
        key = self.keys.anchors[anchor]
        token = ClientIdentity(Role.ANCHOR, anchor, key).token(time_s)
        return b'R\x01' + wire.anchor_id(key) + token

    def step(self, now_ms):
        frames, self.extra_frames = self.extra_frames, []
        if now_ms // 100 > self._beacons:
            self._beacons = now_ms // 100
            frames += [
                (name, self.beacon(name, now_ms / 1000), dbm)
                for name, dbm in self.dbm.items()
                if name not in self._anchors.values()
            ]
        for board, name in self._anchors.items():
            sent = [event[1] for event in board.step(now_ms) if event[0] == 'beacon']
            frames += [(name, bytes.fromhex(beacon), self.dbm[name]) for beacon in sent]
        for board in self.boards:
            if board not in self._anchors:
                board.step(now_ms, frames)

    def close(self):
        for board in self.boards:
            board.cut_power()


class Bench(BoardSet):
    """The boards and a driver."""

    def __init__(self, path):
        super().__init__(path)
        self.step_ms = 20
        self.now_ms = 100_000
        self.scans = []
        self.problems = []
        self.start_driver()

    @property
    def now(self):
        return self.now_ms / 1000

    def start_driver(self):
        self.aggregator = ScanAggregator(make_registry(self.vehicle, self.keys))
        self.server = LinkServer(
            self.aggregator, self.vehicle.settings(DriverSettings), lambda: self.now
        )

    def stop_driver(self):
        self.server.close()
        self.server = None

    def set_tag(self, name, **settings):
        self._edit('tags', name, settings)

    def set_anchor(self, name, **settings):
        self._edit('anchors', name, settings)

    def _edit(self, section, name, settings):
        """Change the vehicle file, under the running driver."""
        with editing(self.path) as document:
            document[section][name].update(settings)
        self.vehicle = load_vehicle(self.path)
        self.aggregator.set_registry(make_registry(self.vehicle, self.keys))

    def advance(self):
        """Take one step, and return its scans."""
        self.now_ms += self.step_ms
        self.step(self.now_ms)
        if not self.server:
            return []
        self.server.poll(0)
        self.batch = self.aggregator.pop_batch(self.now)
        self.scans += self.batch.scans
        self.problems += self.batch.problems
        return self.batch.scans

    def run(self, seconds):
        """Return the scans of the next seconds."""
        return [
            scan for _ in range(round(seconds * 1000 / self.step_ms)) for scan in self.advance()
        ]

    def until_live(self, limit_s=30):
        """Return the seconds until a round comes that counts as a sign of life."""
        start = self.now
        while not any(is_live(scan) for scan in self.advance()):
            assert self.now - start < limit_s
        return self.now - start

    def outage(self, seconds):
        """Switch the access point off for so long."""
        for board in self.boards:
            board.environment.association += 1
            board.environment.in_reach = False
        self.run(seconds)
        for board in self.boards:
            board.environment.in_reach = True

    def causes(self):
        return {(problem.cause.value, problem.subject) for problem in self.problems}

    def close(self):
        super().close()
        if self.server:
            self.server.close()


def is_live(scan):
    return HEARD in scan.status and not scan.backlog
