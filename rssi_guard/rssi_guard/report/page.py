"""The report for people: one HTML page that needs no other file and runs no script."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import jinja2

from movement_detector.events import Event, Position
from rssi_common.causes import Level, in_words
from rssi_common.stamps import iso_time
from rssi_guard.report import charts
from rssi_guard.report.incidents import Incident
from rssi_guard.report.shipments import Package, Shipment
from rssi_guard.report.sources import Sources

HTML_START = '<!doctype html>\n<html lang="en" data-format="rssi-guard report">'
MAX_ROWS = 500  # of any one table; the CSV and the JSON have them all


def as_html(sources: Sources, shipments: Sequence[Shipment]) -> str:
    """Return the page. Jinja escapes every value."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name('templates')),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        time=_time, place=_place, duration=_duration, cause=_cause, at_level=_at_level
    )
    return environment.get_template('report.html').render(
        sources=sources,
        shipments=shipments,
        overview=_overview,
        close_up=charts.close_up,
        timeline=_timeline,
        Level=Level,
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


def _at_level(incidents: Iterable[Incident], level: Level) -> list[Incident]:
    return [incident for incident in incidents if incident.raised.level is level]


def _timeline(events: Sequence[Event]) -> Sequence[Event]:
    """If there are too many for a page, warnings go first and then faults."""
    for level in Level.WARNING, Level.FAULT:
        if len(events) > MAX_ROWS:
            events = [event for event in events if event.level is not level]
    return events[:MAX_ROWS]


def _overview(shipment: Shipment, package: Package) -> charts.Chart:
    spans = [
        (
            each.raised.level.name.lower(),
            each.raised.stamp,
            each.ended.stamp if each.ended else math.inf,
        )
        for each in package.incidents
        if each.raised.level is not Level.FAULT
    ]
    return charts.overview(shipment.signals, package.tag, [*spans, *_unguarded(package)])


def _unguarded(package: Package) -> Iterator[tuple[str, float, float]]:
    changes = [*package.changes, (math.inf, '')]
    for number, ((start, custody), (end, _)) in enumerate(pairwise(changes)):
        if custody != 'guarded':
            yield 'unguarded', -math.inf if (number, custody) == (0, 'waiting') else start, end
