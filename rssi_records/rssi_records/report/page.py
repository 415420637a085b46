"""The report for people: one HTML page that needs no other file and runs no script."""

import math
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice, pairwise
from pathlib import Path

import jinja2

from rssi_common.causes import Level, in_words
from rssi_common.events import Event, Kind, Position
from rssi_common.stamps import iso_time
from rssi_records.report import charts
from rssi_records.report.database import ReportDatabase
from rssi_records.report.model import Mark, PackageSummary, ShipmentSummary, TimelineEntry
from rssi_records.report.sources import ReportContent

HTML_START = '<!doctype html>\n<html lang="en" data-format="rssi-guard report">'
MAX_ROWS = 500  # of a table, not counting alarms; the CSV and the JSON have them all


def as_html(report: ReportContent) -> Iterator[str]:
    """Yield the page in pieces. Jinja escapes every value."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name('templates')),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        time=_time, place=_place, duration=_duration, cause=_cause, count=_count, head=islice
    )
    return environment.get_template('report.html').generate(
        report=report,
        database=report.database,
        overview=partial(_overview, report.database),
        close_up=charts.close_up,
        timeline=partial(_timeline, report.database),
        Level=Level,
        Mark=Mark,
        WIDTH=charts.WIDTH,
        MAX_ROWS=MAX_ROWS,
    )


def _time(stamp: float) -> str:
    return (iso_time(stamp) or 'no valid time')[:19].replace('T', ' ')


def _place(position: Position | None) -> str:
    return f'{position.latitude_deg:.5f}, {position.longitude_deg:.5f}' if position else 'no fix'


def _duration(seconds: float) -> str:
    for unit_s, unit in (86_400, 'days'), (3600, 'h'), (60, 'min'):
        if seconds >= 2 * unit_s:
            return f'{seconds / unit_s:.1f} {unit}'
    return f'{seconds:.1f} s'


def _cause(event: Event) -> str:
    return in_words(event.cause, event.subject)


def _count(items: Iterable[object]) -> int:
    return sum(1 for _ in items)


def _timeline(database: ReportDatabase, shipment: ShipmentSummary) -> Iterator[TimelineEntry]:
    """Yield what fits a page. Warnings go first, then faults, then the middle of the rest."""
    levels = shipment.levels.copy()
    del levels[Level.ALARM]
    for level in Level.WARNING, Level.FAULT:
        if levels.total() > MAX_ROWS:
            del levels[level]
    middle, number = range(MAX_ROWS // 2, levels.total() - MAX_ROWS // 2), -1
    for entry in database.timeline(shipment.name):
        event = entry.event
        number += event.level in levels
        needed = event.level is Level.ALARM or event.kind == Kind.MISSING
        if needed or entry.mark is Mark.EDITED or (event.level in levels and number not in middle):
            yield entry


def _overview(
    database: ReportDatabase, shipment: ShipmentSummary, package: PackageSummary
) -> charts.Chart:
    spans = (
        (level.name.lower(), each.raised.stamp, each.ended.stamp if each.ended else math.inf)
        for level in (Level.WARNING, Level.ALARM)
        for each in database.incidents(shipment.name, level, package.name)
    )
    unguarded = _unguarded(database.custody(shipment.name, package.name))
    return charts.overview(shipment.signals, package.tag, chain(spans, unguarded))


def _unguarded(changes: Iterable[tuple[float, str]]) -> Iterator[tuple[str, float, float]]:
    pairs = pairwise(chain(changes, [(math.inf, '')]))
    for number, ((start, custody), (end, _)) in enumerate(pairs):
        if custody != 'guarded':
            yield 'unguarded', -math.inf if (number, custody) == (0, 'waiting') else start, end
