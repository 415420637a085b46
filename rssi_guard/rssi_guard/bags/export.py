"""Turn the scans of a recording into readings, in flat memory."""

from collections.abc import Iterator

import numpy as np

from rssi_common.errors import UserError
from rssi_common.readings import WEAKEST_DBM, Readings, join_readings
from rssi_guard.bags.blocks import Block
from rssi_guard.bags.course import Course, Leg
from rssi_guard.bags.recording import Recording

# A tag that was cut off sends its backlog late. Rows wait this long for it to be sorted in.
BACKLOG_S = 300.0


def readings_of(recording: Recording) -> Iterator[Readings]:
    """Yield blocks in the order of time. Each point is one tag during one shipment."""
    points: dict[str, int] = {}
    waiting: Readings | None = None
    sent_s = -np.inf
    for leg in _legs(recording):
        if not len(leg.scans.batch):
            continue
        rows = _rows(leg, points)
        if waiting:
            if rows.anchors != waiting.anchors:
                raise UserError(
                    f'{recording.path}: the anchors change, from {", ".join(waiting.anchors)} to '
                    f'{", ".join(rows.anchors)}. Export the bags before and after that separately'
                )
            rows = join_readings([waiting, rows])
        if (rows.time_s < sent_s).any():
            recording.note(recording.path, f'holds rounds over {BACKLOG_S:g} s late: left out')
        sent_before_s = sent_s
        sent_s = max(sent_s, float(np.nanmax(leg.elapsed_s, initial=-np.inf)) - BACKLOG_S)
        yield _between(rows, sent_before_s, sent_s)
        waiting = _between(rows, sent_s, np.inf)
    if waiting is None:
        raise UserError(f'{recording.path} holds no scans')
    yield waiting


def _legs(recording: Recording) -> Iterator[Leg]:
    course = Course(recording)
    for part in recording:
        if isinstance(part, Block):
            for shipment, block in course.by_shipment(part):
                yield from course.legs(shipment, block)


def _rows(leg: Leg, points: dict[str, int]) -> Readings:
    scans = leg.scans
    names = [f'{leg.shipment}/{tag}' if leg.shipment else tag for tag in scans.tag.names]
    point = np.array([points.setdefault(name, len(points)) for name in names], np.int32)
    return Readings(
        anchors=scans.anchors,
        points=tuple(points),
        regions=(),
        point=point[scans.tag.index],
        time_s=leg.round_elapsed_s.round(3),
        region=np.full(len(scans.batch), -1, np.int32),
        rssi=np.where(abs(scans.rssi) <= -WEAKEST_DBM, scans.rssi, np.float32(np.nan)),
    )


def _between(rows: Readings, from_s: float, until_s: float) -> Readings:
    chosen = np.flatnonzero((rows.time_s >= from_s) & (rows.time_s < until_s))
    return rows.rows(chosen[np.argsort(rows.time_s[chosen], kind='stable')])
