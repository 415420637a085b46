"""Turns the boards' authenticated reports into scans. It does no I/O and reads no clock."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from struct import unpack

from rssi_common.causes import Cause
from rssi_common.readings import NOT_HEARD_DBM
from rssi_driver import wire
from rssi_driver.board import Board
from rssi_driver.plain import parse_plain
from rssi_driver.problems import Problem, Problems
from rssi_driver.roster import BoardName, Roster
from rssi_driver.scan import HEARD, NOT_HEARD, NOT_MEASURED, REJECTED, Scan, grade, in_range
from rssi_driver.wire import Flag, Malformed, Role

MAX_BEACON_AGE_S = 2.0
_LEAST_STEP_S = 1e-4

Graded = tuple[list[int], list[float]]


@dataclass(frozen=True, slots=True)
class Report:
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
class Batch:
    """What has happened since the batch before."""

    steady_s: float
    anchors: tuple[str, ...]
    heartbeat_age_s: list[float]
    scans: list[Scan]
    problems: list[Problem]


class Hub:
    """The state that all connections share."""

    def __init__(self, roster: Roster) -> None:
        self.roster = roster
        self.boards: dict[BoardName, Board] = {}
        self.problems = Problems()
        self.scans: list[Scan] = []
        self.enrol(roster)

    def enrol(self, roster: Roster) -> None:
        """Follow a new roster. Take the batch first, since the anchors' slots may change."""
        boards = {}
        for name, enrolment in roster.boards.items():
            board = self.boards.get(name)
            if not board or board.enrolment.key != enrolment.key:
                board = Board(name[1], enrolment)
            elif board.enrolment.setup != enrolment.setup or roster.network != self.roster.network:
                board.session = None
                board.newest_stamps.clear()
            board.enrolment = enrolment
            boards[name] = board
        for name, board in self.boards.items():
            if boards.get(name) is not board:
                board.session = None
        self.roster, self.boards = roster, boards
        self.anchors = [boards[Role.ANCHOR, name] for name in roster.anchors]
        self._plain = {
            board.name: board
            for board in boards.values()
            if board.enrolment.tag and board.enrolment.tag.plain
        }

    def take_batch(self, now: float) -> Batch:
        """Return the scans, oldest first, and the problems since the last call."""
        scans, self.scans = sorted(self.scans, key=lambda scan: scan.steady_s), []
        ages = [now - anchor.reported_s for anchor in self.anchors]
        return Batch(now, self.roster.anchors, ages, scans, self.problems.take())

    def note_boot(self, board: Board, boot: int, now: float) -> None:
        """Report a board that has restarted since we last heard of it in this run."""
        known = board.boot_seen
        board.boot_seen = max(boot, known)
        if 0 <= known < boot:
            self.problems.report(Cause.REBOOTED, board, f'{board.name} has restarted', now)

    def take_plain(self, line: bytes, now: float) -> None:
        """Take one of the paper's lines."""
        if not self._plain:
            raise Malformed('a line that is not of the protocol')
        name, values = parse_plain(line, self._plain, len(self.anchors))
        tag = self._plain[name]
        tag.reported_s = now
        self._add(tag, Scan(name, now, *self._grade(tag, values, NOT_HEARD_DBM, now)))

    def take_report(self, board: Board, report: Report, now: float) -> None:
        """Take a report. One that is not fresh is history, like the backlog."""
        kept = bool(report.flags & Flag.BACKLOG.value)
        graded = self._read(board, report, kept, now) if board.enrolment.tag else None
        time_s = board.date(report.boot, report.uptime_ms / 1000, now)
        battery_v = report.battery_mv / 1000 or math.nan
        seal_broken = bool(report.flags & Flag.SEAL_BROKEN.value)
        if kept:
            if report.uptime_ms <= board.backlog_ms:  # sent again, for want of our confirmation
                return
            board.backlog_ms = report.uptime_ms
        else:
            board.received_ms = report.uptime_ms
        live = report.fresh and not kept
        if live:
            board.reported_s, board.battery_v, board.seal_broken = now, battery_v, seal_broken
        if graded:
            self._add(board, Scan(board.name, time_s, *graded, battery_v, seal_broken, not live))

    def _add(self, tag: Board, scan: Scan) -> None:
        if not scan.backlog:
            # A better estimate of the tag's clock must not put its rounds out of order.
            scan.steady_s = tag.round_s = max(scan.steady_s, tag.round_s + _LEAST_STEP_S)
            if HEARD in scan.status:
                tag.heard_s = scan.steady_s
        self.scans.append(scan)

    def _read(self, tag: Board, report: Report, kept: bool, now: float) -> Graded:
        count = len(self.anchors)
        if not report.flags & Flag.MEASURED.value:
            return [NOT_MEASURED] * count, [math.nan] * count
        if report.kind == wire.ROUND:
            return self._verify(tag, report, now)
        assert tag.enrolment.tag
        if not kept and tag.enrolment.tag.mode != 'scan':
            raise Malformed('a live round without its beacons')
        if len(report.readings) != count:
            raise Malformed('a summary for another number of anchors')
        return self._grade(tag, unpack(f'{count}b', report.readings), wire.NOT_HEARD, now)

    def _grade(self, tag: Board, values: Sequence[float], not_heard: int, now: float) -> Graded:
        status, dbm = grade(values, not_heard)
        if REJECTED in status:
            self._out_of_range(tag, now)
        return status, dbm

    def _out_of_range(self, tag: Board, now: float) -> None:
        self.problems.report(Cause.BAD_DATA, tag, f'{tag.name} gave a reading out of range', now)

    def _verify(self, tag: Board, report: Report, now: float) -> Graded:
        """Average, for each anchor, the beacons that are authentic, recent and new to this tag."""
        count = len(self.anchors)
        slots = report.readings[:: wire.HEARD.size]
        if len(report.readings) % wire.HEARD.size or max(slots, default=-1) >= count:
            raise Malformed('a round with a broken beacon or an unknown anchor')
        status, total, heard = [NOT_HEARD] * count, [0] * count, [0] * count
        oldest_s = report.challenged_s - MAX_BEACON_AGE_S
        for slot, dbm, stamp in wire.HEARD.iter_unpack(report.readings):
            anchor = self.anchors[slot]
            status[slot] = REJECTED
            sent_s = anchor.beacon_time(stamp, now)
            # Stamps begin with the boot count and the uptime, so they sort by age.
            if (
                sent_s == -math.inf
                or sent_s < oldest_s
                or stamp <= tag.newest_stamps.get(slot, b'')
            ):
                detail = f'{tag.name} heard a forged or replayed beacon of {anchor.name}'
                self.problems.report(Cause.ANCHOR_FORGED, anchor, detail, now)
                continue
            tag.newest_stamps[slot], anchor.heard_s = stamp, sent_s
            if anchor.clock and anchor.clock.boot != anchor.boot_seen:
                self.note_boot(anchor, anchor.clock.boot, now)
            if in_range(dbm):
                total[slot] += dbm
                heard[slot] += 1
            else:
                self._out_of_range(tag, now)
        return (
            [HEARD if beacons else other for beacons, other in zip(heard, status, strict=True)],
            [dbm / n if n else math.nan for dbm, n in zip(total, heard, strict=True)],
        )
