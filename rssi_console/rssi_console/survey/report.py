"""The commissioning report: one printable page."""

from datetime import datetime, timezone
from pathlib import Path

import jinja2

from rssi_common.vehicle import Vehicle
from rssi_console.survey.coverage import Coverage
from rssi_console.survey.data import MODEL, SurveyData, WalkOutOutcome
from rssi_console.survey.walk_out import LIMIT_S


def commissioning_report(
    vehicle: Vehicle, data: SurveyData, coverage: Coverage, folder: Path, by: str
) -> str:
    """Return the page for the model in the folder, which has passed a walk-out test."""
    assert data.training
    own = [each for each in data.tests if each.model == data.training.model]
    trained = datetime.fromtimestamp((folder / MODEL).stat().st_mtime, timezone.utc)
    source = Path(__file__).with_name('report.html').read_text(encoding='utf-8')
    template = jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined)
    return template.render(
        vehicle=vehicle,
        data=data,
        coverage=coverage,
        passed=[each for each in own if each.outcome is WalkOutOutcome.PASSED][-1],
        installers=dict.fromkeys(stretch.by for _, stretch, _ in data.measured_spots()),
        limit_s=LIMIT_S,
        by=by,
        when=f'{trained:%Y-%m-%d %H:%M} UTC',
    )
