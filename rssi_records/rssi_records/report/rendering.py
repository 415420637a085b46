"""The templates' filters, and what every page is given. Jinja escapes every value."""

import time
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path

import jinja2
from markupsafe import Markup

from rssi_common.causes import Level, in_words
from rssi_common.events import Event, Position
from rssi_common.nuclides import activity_in_words
from rssi_common.words import counted
from rssi_records.report.local_time import local_and_utc
from rssi_records.report.model import Mark
from rssi_records.report.sources import ReportContent

_CUSTODY_WORDS = {
    'signed_off': 'signed off',
    'untagged': 'aboard without a tag',
    'unlisted': 'taken off the list',
}


def page_start(kind: str) -> str:
    """Return how a page of this kind starts, by which it is told from a file of the user's."""
    return f'<!doctype html>\n<html lang="en" data-format="rssi-guard {kind}">'


def render(kind: str, report: ReportContent, **values: object) -> Iterator[str]:
    """Yield the page KIND.html in pieces."""
    values |= {'kind': kind, 'report': report, 'database': report.database, 'now': time.time()}
    return _environment().get_template(f'{kind}.html').generate(values)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name('templates')),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(Level=Level, Mark=Mark)
    environment.filters.update(
        activity=activity_in_words,
        cause=_cause,
        count=_count,
        counted=counted,
        css_text=_css_text,
        custody=_custody,
        duration=_duration,
        head=islice,
        place=_place,
        times=local_and_utc,
    )
    return environment


def _place(position: Position | None) -> str:
    return f'{position.latitude_deg:.5f}, {position.longitude_deg:.5f}' if position else 'no fix'


def _duration(seconds: float) -> str:
    for unit_s, unit in (86_400, 'days'), (3600, 'h'), (60, 'min'):
        if seconds >= 2 * unit_s:
            return f'{seconds / unit_s:.1f} {unit}'
    return f'{seconds:.1f} s'


def _cause(event: Event) -> str:
    return in_words(event.cause, event.subject)


def _custody(name: str) -> str:
    return _CUSTODY_WORDS.get(name, name)


def _count(items: Iterable[object]) -> int:
    return sum(1 for _ in items)


def _css_text(text: str) -> Markup:
    """Return a CSS string. HTML's escapes have no meaning inside a style sheet."""
    escaped = (c if c.isalnum() or c == ' ' else f'\\{ord(c):x} ' for c in text)
    return Markup(f'"{"".join(escaped)}"')
