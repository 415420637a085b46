"""How the links and each board are doing, in words for /diagnostics."""

import math

from rssi_common.ros.health import ERROR, OK, WARN, Status
from rssi_driver.board import Board
from rssi_driver.hub import Hub
from rssi_driver.links import Links

RECENT_S = 10.0  # how long a problem colours a status
_QUIET_S = 3.0


def links_status(hub: Hub, links: Links, now: float) -> Status:
    """Return the state of the server, with a count of everything that it has refused."""
    address = '{}:{}'.format(*links.address)
    values = {'address': address, 'open': links.count, **hub.problems.counts.copy()}
    if problem := '; '.join(links.port_problems.values()):
        return Status(ERROR, problem, values)
    time_s, detail = hub.problems.newest
    if now - time_s < RECENT_S:
        return Status(WARN, detail, values)
    return Status(OK, 'listening', values)


def board_status(board: Board | None, now: float) -> Status:
    """Return the state of a tag or an anchor. One that was never heard is an error."""
    if board is None:
        return Status(ERROR, 'not yet enrolled')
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
    level, message = (
        _tag_verdict(board, now) if board.enrolment.tag else _anchor_verdict(board, now)
    )
    time_s, detail = board.newest_problem
    if now - time_s < RECENT_S:
        return Status(max(level, WARN), detail if level == OK else f'{message}; {detail}', values)
    return Status(level, message, values)


def _tag_verdict(board: Board, now: float) -> tuple[bytes, str]:
    tag = board.enrolment.tag
    assert tag
    if not (board.enrolment.key or tag.plain):
        return ERROR, 'has no key: provision it'
    if board.seal_broken:
        return ERROR, 'seal broken'
    if math.isnan(board.reported_s):
        return ERROR, 'has never reported'
    if now - board.reported_s > _QUIET_S + tag.round_s:
        return ERROR, 'silent'
    if not now - board.heard_s <= _QUIET_S + tag.round_s:
        return ERROR, 'reports, but hears no anchor'
    return (WARN, 'reports without authentication') if tag.plain else (OK, 'reporting')


def _anchor_verdict(board: Board, now: float) -> tuple[bytes, str]:
    if now - board.heard_s <= _QUIET_S:
        return OK, 'heard'
    if now - board.reported_s <= _QUIET_S:
        return OK, 'alive, though no tag hears it'
    if not board.enrolment.key:
        return ERROR, 'has no key: provision it'
    return ERROR, 'neither heard nor reporting'
