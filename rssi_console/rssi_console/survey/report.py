"""The commissioning report: one printable page."""

import hashlib
from pathlib import Path

import jinja2

from rssi_common.vehicle import Vehicle
from rssi_console.survey.coverage import Coverage
from rssi_console.survey.data import SurveyData
from rssi_console.survey.walk_out import LIMIT_S


def commissioning_report(
    vehicle: Vehicle, data: SurveyData, coverage: Coverage, model: bytes, by: str, when: str
) -> str:
    """Return the page for a model whose last walk-out test passed."""
    source = Path(__file__).with_name('report.html').read_text(encoding='utf-8')
    template = jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined)
    return template.render(
        vehicle=vehicle,
        data=data,
        coverage=coverage,
        digest=hashlib.sha256(model).hexdigest(),
        limit_s=LIMIT_S,
        by=by,
        when=when,
    )
