"""Turn the scans of a recording into readings, in flat memory."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rssi_common.errors import UserError
from rssi_common.readings import WEAKEST_DBM, Readings, join_readings
from rssi_records.bags.messages import MessageBlock
from rssi_records.bags.recording import Recording
from rssi_records.bags.timeline import NOTICEABLE_S, RecordingTimeline, Segment

# A tag that was cut off keeps ten minutes of rounds, and needs some time to send them. Rows wait
# this long for such a backlog to be sorted in.
BACKLOG_S = 900.0
_SORT_EVERY_S = 600.0


def readings_of(recording: Recording) -> Iterator[Readings]:
    """Yield blocks in the order of time. Each point is one tag during one shipment."""
    waiting: list[Readings] = []
    sent_s = -np.inf
    for rows in _unsorted(recording):
        if waiting and rows.anchors != waiting[0].anchors:
            raise UserError(
                f'{recording.path}: the anchors change, from {", ".join(waiting[0].anchors)} to '
                f'{", ".join(rows.anchors)}. Export the bags before and after that separately'
            )
        if (rows.time_s < sent_s).any():
            recording.note(recording.path, f'holds rounds over {BACKLOG_S:g} s late: left out')
        waiting.append(rows)
        until_s = np.nanmax(rows.time_s, initial=-np.inf) - BACKLOG_S
        if until_s > sent_s + _SORT_EVERY_S:
            joined = join_readings(waiting)
            yield _between(joined, sent_s, until_s)
            waiting, sent_s = [joined.rows(joined.time_s >= until_s)], until_s
    if not waiting:
        raise UserError(f'{recording.path} holds no scans')
    yield _between(join_readings(waiting), sent_s, np.inf)


def _unsorted(recording: Recording) -> Iterator[Readings]:
    points: dict[str, int] = {}
    rows: Readings | None = None
    last_s: dict[int, float] = {}  # of each point of this shipment
    shipment, end_s = '', 0.0
    for segment in _segments(recording):
        if rows and segment.shipment != shipment:
            yield _final_silences(rows, last_s, end_s)
            last_s = {}
        shipment, end_s = segment.shipment, np.nanmax(segment.elapsed_s, initial=end_s)
        if len(segment.scans.batch):
            rows = rows_of(segment, points)
            newest_s = np.full(len(points), -np.inf)
            np.fmax.at(newest_s, rows.point, rows.time_s)
            for point in np.flatnonzero(newest_s > -np.inf).tolist():
                last_s[point] = max(newest_s[point], last_s.get(point, -np.inf))
            yield rows
    if rows:
        yield _final_silences(rows, last_s, end_s)


def _final_silences(like: Readings, last_s: dict[int, float], end_s: float) -> Readings:
    """Return an empty last row for each tag that fell silent, or its silence would not show."""
    point = [point for point, time_s in last_s.items() if end_s - time_s > NOTICEABLE_S]
    return replace(
        like,
        point=np.array(point, np.int32),
        time_s=np.full(len(point), round(end_s, 3)),
        region=np.full(len(point), -1, np.int32),
        rssi=np.full((len(point), len(like.anchors)), np.nan, np.float32),
    )


def _segments(recording: Recording) -> Iterator[Segment]:
    timeline = RecordingTimeline(recording)
    for part in recording:
        if isinstance(part, MessageBlock):
            for shipment, block in timeline.by_shipment(part):
                yield from timeline.segments(shipment, block)


def rows_of(segment: Segment, points: dict[str, int]) -> Readings:
    """Return the rounds of a segment. `points` numbers the tags, and is added to."""
    scans = segment.scans
    names = [f'{segment.shipment}/{tag}' if segment.shipment else tag for tag in scans.tag.names]
    point = np.array([points.setdefault(name, len(points)) for name in names], np.int32)
    return Readings(
        anchors=scans.anchors,
        points=tuple(points),
        regions=(),
        point=point[scans.tag.index],
        time_s=segment.round_elapsed_s.round(3),
        region=np.full(len(scans.batch), -1, np.int32),
        rssi=np.where(abs(scans.rssi) <= -WEAKEST_DBM, scans.rssi, np.float32(np.nan)),
    )


def _between(rows: Readings, from_s: float, until_s: float) -> Readings:
    chosen = np.flatnonzero((rows.time_s >= from_s) & (rows.time_s < until_s))
    return rows.rows(chosen[np.argsort(rows.time_s[chosen], kind='stable')])
