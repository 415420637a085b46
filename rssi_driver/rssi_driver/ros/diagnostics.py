"""The status of the links and of each board, for /diagnostics."""

import math

from rssi_common.ros.health import ERROR, OK, WARN, Status
from rssi_driver.aggregator import ScanAggregator
from rssi_driver.board_state import BoardState
from rssi_driver.server import LinkServer

RECENT_S = 10.0  # how long a status shows a problem
_SILENT_S = 3.0


def links_status(aggregator: ScanAggregator, server: LinkServer, now: float) -> Status:
    """Return the state of the server, with a count of everything that it has refused."""
    address = '{}:{}'.format(*server.address)
    values = {'address': address, 'open': server.count, **aggregator.problems.counts.copy()}
    if problem := '; '.join(server.port_problems.values()):
        return Status(ERROR, problem, values)
    time_s, detail = aggregator.problems.newest
    if now - time_s < RECENT_S:
        return Status(WARN, detail, values)
    return Status(OK, 'listening', values)


def board_status(board: BoardState | None, now: float) -> Status:
    """Return the state of a tag or an anchor. One that was never heard is an error."""
    if board is None:
        return Status(ERROR, 'not yet loaded from the vehicle file')
    values: dict[str, object] = {
        'connected': board.session is not None,
        'report_age_s': round(now - board.reported_s, 1),
        'heard_age_s': round(now - board.heard_s, 1),
        'battery_v': board.battery_v,
        'firmware': board.firmware,
        **{cause.value: count for cause, count in board.problems.copy().items()},
    }
    if board.backlog_dropped:
        values['backlog_dropped'] = board.backlog_dropped
    level, message = _tag_status(board, now) if board.config.tag else _anchor_status(board, now)
    time_s, detail = board.newest_problem
    if now - time_s < RECENT_S:
        return Status(max(level, WARN), detail if level == OK else f'{message}; {detail}', values)
    return Status(level, message, values)


def _tag_status(board: BoardState, now: float) -> tuple[bytes, str]:
    tag = board.config.tag
    assert tag
    if not (board.config.key or tag.plain):
        return ERROR, 'has no key: provision it'
    if board.seal_broken:
        return ERROR, 'seal broken'
    if math.isnan(board.reported_s):
        return ERROR, 'has never reported'
    if now - board.reported_s > _SILENT_S + tag.round_s:
        return ERROR, 'silent'
    if not now - board.heard_s <= _SILENT_S + tag.round_s:
        return ERROR, 'reports, but hears no anchor'
    return (WARN, 'reports without authentication') if tag.plain else (OK, 'reporting')


def _anchor_status(board: BoardState, now: float) -> tuple[bytes, str]:
    if now - board.heard_s <= _SILENT_S:
        return OK, 'heard'
    if now - board.reported_s <= _SILENT_S:
        return OK, 'alive, though no tag hears it'
    if not board.config.key:
        return ERROR, 'has no key: provision it'
    return ERROR, 'neither heard nor reporting'
