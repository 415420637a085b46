"""Turns the boards' authenticated reports into scans. It does no I/O and reads no clock."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from struct import unpack

from rssi_common.causes import Cause
from rssi_common.readings import NOT_HEARD_DBM
from rssi_driver import wire
from rssi_driver.board_state import BoardState
from rssi_driver.plain import parse_plain
from rssi_driver.problems import LinkProblem, ProblemLog
from rssi_driver.registry import BoardName, BoardRegistry
from rssi_driver.scan import (
    HEARD,
    NOT_HEARD,
    NOT_MEASURED,
    REJECTED,
    Scan,
    check_readings,
    in_range,
)
from rssi_driver.wire import Flag, ProtocolError, Role

MAX_BEACON_AGE_S = 2.0
_MIN_STEP_S = 1e-4

StatusAndRssi = tuple[list[int], list[float]]


@dataclass(frozen=True, slots=True)
class BoardReport:
    """A round, a summary or a heartbeat whose line was authentic."""

    kind: bytes
    boot: int
    uptime_ms: int
    battery_mv: int
    flags: int
    readings: bytes
    challenged_s: float  # it was measured after this
    fresh: bool


@dataclass(frozen=True)
class ScanBatch:
    """The scans and problems since the previous batch."""

    steady_s: float
    anchors: tuple[str, ...]
    heartbeat_age_s: list[float]
    scans: list[Scan]
    problems: list[LinkProblem]


class ScanAggregator:
    """The state that all connections share."""

    def __init__(self, registry: BoardRegistry) -> None:
        self.registry = registry
        self.boards: dict[BoardName, BoardState] = {}
        self.problems = ProblemLog()
        self.scans: list[Scan] = []
        self.set_registry(registry)

    def set_registry(self, registry: BoardRegistry) -> None:
        """Use a new registry. Pop the batch first, since the anchors' slots may change."""
        boards = {}
        for name, config in registry.boards.items():
            board = self.boards.get(name)
            if not board or board.config.key != config.key:
                board = BoardState(name[1], config)
            elif board.config.setup != config.setup or registry.network != self.registry.network:
                board.session = None
                board.newest_tokens.clear()
            board.config = config
            boards[name] = board
        for name, board in self.boards.items():
            if boards.get(name) is not board:
                board.session = None
        self.registry, self.boards = registry, boards
        self.anchors = [boards[Role.ANCHOR, name] for name in registry.anchors]
        self._plain = {
            board.name: board
            for board in boards.values()
            if board.config.tag and board.config.tag.plain
        }

    def pop_batch(self, now: float) -> ScanBatch:
        """Return the scans, oldest first, and the problems since the last call."""
        scans, self.scans = sorted(self.scans, key=lambda scan: scan.steady_s), []
        ages = [now - anchor.reported_s for anchor in self.anchors]
        return ScanBatch(now, self.registry.anchors, ages, scans, self.problems.pop())

    def check_reboot(self, board: BoardState, boot: int, now: float) -> None:
        """Report a board that has restarted since its last message in this run."""
        known = board.boot_seen
        board.boot_seen = max(boot, known)
        if 0 <= known < boot:
            self.problems.report(Cause.REBOOTED, board, f'{board.name} has restarted', now)

    def on_plain_line(self, line: bytes, now: float) -> None:
        """Handle one of the paper's lines."""
        if not self._plain:
            raise ProtocolError('a line that is not of the protocol')
        name, values = parse_plain(line, self._plain, len(self.anchors))
        tag = self._plain[name]
        tag.reported_s = now
        self._add(tag, Scan(name, now, *self._check(tag, values, NOT_HEARD_DBM, now)))

    def on_report(self, board: BoardState, report: BoardReport, now: float) -> None:
        """Handle a report. One that is not fresh is passed on as backlog."""
        backlog = bool(report.flags & Flag.BACKLOG.value)
        checked = self._read(board, report, backlog, now) if board.config.tag else None
        time_s = board.to_driver_time(report.boot, report.uptime_ms / 1000, now)
        battery_v = report.battery_mv / 1000 or math.nan
        seal_broken = bool(report.flags & Flag.SEAL_BROKEN.value)
        if backlog:
            if (
                report.uptime_ms <= board.backlog_ms
            ):  # sent again, because our confirmation was lost
                return
            board.backlog_ms = report.uptime_ms
        else:
            board.received_ms = report.uptime_ms
        live = report.fresh and not backlog
        if live:
            board.reported_s, board.battery_v, board.seal_broken = now, battery_v, seal_broken
        if checked:
            self._add(board, Scan(board.name, time_s, *checked, battery_v, seal_broken, not live))

    def _add(self, tag: BoardState, scan: Scan) -> None:
        if not scan.backlog:
            # A better estimate of the tag's clock must not put its rounds out of order.
            scan.steady_s = tag.round_s = max(scan.steady_s, tag.round_s + _MIN_STEP_S)
            if HEARD in scan.status:
                tag.heard_s = scan.steady_s
        self.scans.append(scan)

    def _read(
        self, tag: BoardState, report: BoardReport, backlog: bool, now: float
    ) -> StatusAndRssi:
        count = len(self.anchors)
        if not report.flags & Flag.MEASURED.value:
            return [NOT_MEASURED] * count, [math.nan] * count
        if report.kind == wire.ROUND:
            return self._verify(tag, report, now)
        assert tag.config.tag
        if not backlog and tag.config.tag.mode != 'scan':
            raise ProtocolError('a live round without its beacons')
        if len(report.readings) != count:
            raise ProtocolError('a summary for another number of anchors')
        return self._check(tag, unpack(f'{count}b', report.readings), wire.NOT_HEARD, now)

    def _check(
        self, tag: BoardState, values: Sequence[float], not_heard: int, now: float
    ) -> StatusAndRssi:
        status, dbm = check_readings(values, not_heard)
        if REJECTED in status:
            self._out_of_range(tag, now)
        return status, dbm

    def _out_of_range(self, tag: BoardState, now: float) -> None:
        self.problems.report(Cause.BAD_DATA, tag, f'{tag.name} gave a reading out of range', now)

    def _verify(self, tag: BoardState, report: BoardReport, now: float) -> StatusAndRssi:
        """Average, for each anchor, the beacons that are authentic, recent and new to this tag."""
        count = len(self.anchors)
        slots = report.readings[:: wire.BEACON_READING.size]
        if len(report.readings) % wire.BEACON_READING.size or max(slots, default=-1) >= count:
            raise ProtocolError('a round with a broken beacon or an unknown anchor')
        status, total, heard = [NOT_HEARD] * count, [0] * count, [0] * count
        oldest_s = report.challenged_s - MAX_BEACON_AGE_S
        for slot, dbm, token in wire.BEACON_READING.iter_unpack(report.readings):
            anchor = self.anchors[slot]
            status[slot] = REJECTED
            sent_s = anchor.beacon_time(token, now)
            # Tokens begin with the boot count and the uptime, so they sort by age.
            if (
                sent_s == -math.inf
                or sent_s < oldest_s
                or token <= tag.newest_tokens.get(slot, b'')
            ):
                detail = f'{tag.name} heard a forged or replayed beacon of {anchor.name}'
                self.problems.report(Cause.ANCHOR_FORGED, anchor, detail, now)
                continue
            tag.newest_tokens[slot], anchor.heard_s = token, sent_s
            if anchor.clock and anchor.clock.boot != anchor.boot_seen:
                self.check_reboot(anchor, anchor.clock.boot, now)
            if in_range(dbm):
                total[slot] += dbm
                heard[slot] += 1
            else:
                self._out_of_range(tag, now)
        return (
            [HEARD if beacons else other for beacons, other in zip(heard, status, strict=True)],
            [dbm / n if n else math.nan for dbm, n in zip(total, heard, strict=True)],
        )
