"""The files of `train --trips`: the trips and the old model that it reads, and what it writes."""

import hashlib
import logging
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from threadpoolctl import threadpool_limits

from movement_detector.model import Model, load_model, save_model
from movement_detector.training.radio_map import RadioMap
from movement_detector.training.report import describe
from movement_detector.training.survey import Survey
from movement_detector.training.train import Trained
from rssi_common.errors import UserError
from rssi_common.readings import Readings
from rssi_common.storage import write_atomic
from rssi_guard.trips.learning import learn, read_trips
from rssi_guard.trips.summary import summary
from rssi_guard.trips.tracks import RoundStore

_log = logging.getLogger(__name__)


def train_with_trips(
    readings: Readings,
    on_survey: Callable[[], Trained],
    trips: Sequence[Path],
    out: Path,
    old_path: Path | None,
    seed: int,
) -> str:
    """Write the new model, and return the report. Bad input is refused before any training."""
    survey = Survey.of(readings)
    replaces = out.is_file() and out.stat().st_size > 0
    old = _comparable(old_path, survey) if old_path else None
    if replaces and not old:
        try:
            old, old_path = _comparable(out, survey), out
        except UserError as error:
            _log.warning('%s. The survey alone is compared instead.', error)
    with tempfile.TemporaryFile() as file:
        store = RoundStore(file, survey.anchors)
        tracks = read_trips(trips, store)
        surveyed = on_survey().model
        with threadpool_limits(1):
            radio_map = RadioMap.of(survey, seed)
            new, outcome = learn(tracks, store, radio_map, surveyed, old or surveyed, seed)
    assert new.forecast
    parts = [
        describe(survey, radio_map.statistics, new.forecast),
        summary(outcome, str(old_path or 'that of the survey alone')),
    ]
    if replaces:
        parts.append(f'The model that was at {out} is kept as {_keep_copy(out)}')
    save_model(out, new)
    return '\n\n'.join(parts)


def _comparable(path: Path, survey: Survey) -> Model:
    model = load_model(path)
    if not set(model.anchors) <= set(survey.anchors):
        lacking = ', '.join(name for name in model.anchors if name not in survey.anchors)
        raise UserError(f'{path} cannot be compared: the survey lacks its anchors {lacking}')
    return model


def _keep_copy(path: Path) -> Path:
    """Name the copy by its SHA-256, as the journal does, so that it replaces no other."""
    content = path.read_bytes()
    copy = path.with_stem(f'{path.stem}.{hashlib.sha256(content).hexdigest()[:8]}')
    write_atomic(copy, content)
    return copy
