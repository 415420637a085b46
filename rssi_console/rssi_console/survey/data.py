"""The survey so far, and its file. Whatever is undone stays in the file, so it can be restored."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rssi_common.errors import UserError
from rssi_common.readings import NOT_HEARD_DBM, Readings
from rssi_common.storage import write_atomic
from rssi_console.survey.recorder import SurveyRound
from rssi_console.survey.zones import Zone

VERSION = 1
MAX_BYTES = 50_000_000


@dataclass
class SurveyStretch:
    """The spots of one visit to a zone. A spot that was out of the tag's reach has no rounds."""

    zone: str
    by: str
    spots: list[list[SurveyRound]]
    undone: bool = False


@dataclass(frozen=True)
class WalkOutResult:
    """One walk-out test. `delay_s` is None unless it passed."""

    by: str
    delay_s: float | None
    finding: str


@dataclass
class SurveyData:
    """The content of survey.json. The forecast and the tests belong to these stretches' model."""

    tag: str
    anchors: tuple[str, ...]
    stretches: list[SurveyStretch] = field(default_factory=list)
    forecast: str = ''  # what training said; empty until then
    trials: list[WalkOutResult] = field(default_factory=list)
    in_service: bool = False

    def measured_spots(self) -> list[tuple[int, SurveyStretch, list[SurveyRound]]]:
        """Return the spots to learn from, each with its stretch and that stretch's number."""
        return [
            (number, stretch, rounds)
            for number, stretch in enumerate(self.stretches, 1)
            for rounds in stretch.spots
            if rounds and not stretch.undone
        ]

    def readings(self, zones: dict[str, Zone]) -> Readings:
        """Return the survey, with a point for each spot."""
        spots = self.measured_spots()
        labels = [zones[stretch.zone].region for _, stretch, _ in spots]
        regions = tuple(dict.fromkeys(labels))
        sizes = [len(rounds) for *_, rounds in spots]
        return Readings(
            anchors=self.anchors,
            points=tuple(f'{index}-{spot[1].zone}' for index, spot in enumerate(spots, 1)),
            regions=regions,
            point=np.arange(len(spots), dtype=np.int32).repeat(sizes),
            time_s=np.concatenate([_table(rounds)[:, 0] for *_, rounds in spots]),
            region=np.array([regions.index(label) for label in labels], np.int32).repeat(sizes),
            rssi=np.array([each.rssi for *_, rounds in spots for each in rounds], np.float32),
        )


def save_survey(path: Path, data: SurveyData) -> None:
    """Write the file in one step. A round is a row: its time in the spot, then dBm by anchor."""
    content = {'version': VERSION} | vars(data)
    content['trials'] = [asdict(trial) for trial in data.trials]
    content['stretches'] = [
        vars(stretch) | {'spots': [_table(spot).tolist() if spot else [] for spot in stretch.spots]}
        for stretch in data.stretches
    ]
    write_atomic(path, json.dumps(content, separators=(',', ':')).encode(), private=True)


def load_survey(path: Path, zones: dict[str, Zone]) -> SurveyData:
    """Read and check what `save_survey` wrote."""
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f'{path}: larger than the limit of {MAX_BYTES:,} bytes')
    try:
        content = json.loads(path.read_bytes())
        if content['version'] != VERSION:
            raise UserError(f'{path}: this release reads only version {VERSION} of a survey')
        anchors = tuple(map(str, content['anchors']))
        return SurveyData(
            tag=str(content['tag']),
            anchors=anchors,
            stretches=[_stretch(each, zones, len(anchors)) for each in content['stretches']],
            forecast=str(content['forecast']),
            trials=[_trial(**each) for each in content['trials']],
            in_service=bool(content['in_service']),
        )
    except (KeyError, TypeError, ValueError, OverflowError, RecursionError):
        raise UserError(f'{path}: damaged, or not a guided survey') from None


def _table(rounds: list[SurveyRound]) -> NDArray[np.float64]:
    rows = np.array([[each.time_s - rounds[0].time_s, *each.rssi] for each in rounds])
    return np.nan_to_num(rows, nan=NOT_HEARD_DBM).round(3)


def _stretch(content: Any, zones: dict[str, Zone], anchors: int) -> SurveyStretch:
    spots = []
    for rows in content['spots']:
        table = np.array(rows, float).reshape(len(rows), 1 + anchors)
        rssi = np.where(table[:, 1:] == NOT_HEARD_DBM, np.nan, table[:, 1:]).astype(np.float32)
        spots.append(list(map(SurveyRound, table[:, 0].tolist(), rssi)))
    return SurveyStretch(
        zones[content['zone']].name, str(content['by']), spots, bool(content['undone'])
    )


def _trial(by: Any, delay_s: Any, finding: Any) -> WalkOutResult:
    return WalkOutResult(str(by), None if delay_s is None else float(delay_s), str(finding))
