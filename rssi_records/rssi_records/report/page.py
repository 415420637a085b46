"""The report for people: one HTML page that needs no other file and runs no script."""

import math
from collections.abc import Iterable, Iterator
from datetime import tzinfo
from functools import partial
from itertools import chain, pairwise

from rssi_common.causes import Level
from rssi_common.events import Kind
from rssi_records.report import charts
from rssi_records.report.database import ReportDatabase
from rssi_records.report.model import Mark, PackageSummary, ShipmentSummary, TimelineEntry
from rssi_records.report.rendering import render
from rssi_records.report.sources import ReportContent

MAX_ROWS = 500  # of a table, not counting alarms; the CSV and the JSON have them all


def as_html(report: ReportContent) -> Iterator[str]:
    """Yield the page in pieces."""
    return render(
        'report',
        report,
        overview=partial(_overview, report.database),
        close_up=charts.close_up,
        timeline=partial(_timeline, report.database),
        WIDTH=charts.WIDTH,
        MAX_ROWS=MAX_ROWS,
    )


def _timeline(database: ReportDatabase, shipment: ShipmentSummary) -> Iterator[TimelineEntry]:
    """Yield what fits a page. Warnings go first, then faults, then the middle of the rest."""
    levels = shipment.levels.copy()
    del levels[Level.ALARM]
    for level in Level.WARNING, Level.FAULT:
        if levels.total() > MAX_ROWS:
            del levels[level]
    middle, number = range(MAX_ROWS // 2, levels.total() - MAX_ROWS // 2), -1
    for entry in database.timeline(shipment.key):
        event = entry.event
        number += event.level in levels
        needed = event.level is Level.ALARM or event.kind == Kind.MISSING
        if needed or entry.mark is Mark.EDITED or (event.level in levels and number not in middle):
            yield entry


def _overview(
    database: ReportDatabase,
    shipment: ShipmentSummary,
    package: PackageSummary,
    zone: tzinfo | None,
) -> charts.Chart:
    spans = (
        (level.name.lower(), each.raised.stamp, each.ended.stamp if each.ended else math.inf)
        for level in (Level.WARNING, Level.ALARM)
        for each in database.incidents(shipment.key, level, package.name)
    )
    unguarded = _unguarded(database.custody(shipment.key, package.name))
    return charts.overview(shipment.signals, package.periods, chain(spans, unguarded), zone)


def _unguarded(changes: Iterable[tuple[float, str]]) -> Iterator[tuple[str, float, float]]:
    pairs = pairwise(chain(changes, [(math.inf, '')]))
    for number, ((start, custody), (end, _)) in enumerate(pairs):
        if custody != 'guarded':
            yield 'unguarded', -math.inf if (number, custody) == (0, 'waiting') else start, end
