"""The survey so far, and its file. Whatever is undone stays in the file, so it can be restored."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rssi_common.errors import UserError
from rssi_common.readings import NOT_HEARD_DBM, Readings
from rssi_common.storage import write_atomic
from rssi_common.versioned import versioned_json
from rssi_console.survey.layout import Layout
from rssi_console.survey.zones import ZONE_REGIONS

DATA, MODEL = 'survey.json', 'model.npz'
VERSION, OLDEST_VERSION = 2, 1
MAX_BYTES = 50_000_000


class SurveyRound(NamedTuple):
    """What the survey tag heard at one time."""

    time_s: float
    rssi: NDArray[np.float32]  # dBm for each anchor; NaN where not heard


@dataclass
class SurveyStretch:
    """The spots of one visit to a zone. A spot that was out of the tag's reach has no rounds."""

    zone: str
    by: str
    spots: list[list[SurveyRound]]
    undone: bool = False
    skipped: bool = False  # the installer left out the rest of the zone

    @property
    def measured(self) -> int:
        """The number of spots that have rounds."""
        return sum(map(bool, self.spots))


class WalkOutOutcome(str, Enum):
    """How a walk-out test ended."""

    PASSED = 'passed'
    FAILED = 'failed'
    STOPPED = 'stopped'  # for a reason that says nothing about the model


@dataclass(frozen=True)
class WalkOutResult:
    """One walk-out test."""

    by: str
    model: str  # its SHA-256
    outcome: WalkOutOutcome
    finding: str  # completes "The walk-out test ..."
    advice: str = ''  # what to do next
    delay_s: float | None = None  # only if it passed


@dataclass(frozen=True)
class TrainingResult:
    """The last training that finished."""

    stretches: list[tuple[int, str]]  # the number and zone of each that it learnt from
    model: str  # its SHA-256
    forecast: str  # what `train` said


@dataclass
class SurveyData:
    """The content of survey.json."""

    tag: str
    layout: Layout
    stretches: list[SurveyStretch] = field(default_factory=list)
    training: TrainingResult | None = None
    tests: list[WalkOutResult] = field(default_factory=list)  # of every model
    in_service: str = ''  # the SHA-256 of the model that was last put into service

    @property
    def anchors(self) -> tuple[str, ...]:
        """The order of the readings in a round."""
        return tuple(self.layout.anchors)

    def used_stretches(self) -> list[tuple[int, str]]:
        """Return the number and zone of each stretch to learn from."""
        return list({number: each.zone for number, each, _ in self.measured_spots()}.items())

    def measured_spots(self) -> list[tuple[int, SurveyStretch, list[SurveyRound]]]:
        """Return the spots to learn from, each with its stretch and that stretch's number."""
        return [
            (number, stretch, rounds)
            for number, stretch in enumerate(self.stretches, 1)
            for rounds in stretch.spots
            if rounds and not stretch.undone
        ]

    def readings(self) -> Readings:
        """Return the survey, with a point for each spot."""
        spots = self.measured_spots()
        labels = [ZONE_REGIONS[stretch.zone] for _, stretch, _ in spots]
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


def sha256_of(path: Path) -> str:
    """Return a file's SHA-256, or nothing if there is no such file."""
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else ''


def save_survey(path: Path, data: SurveyData) -> None:
    """Write the file in one step. A round is a row: its time in the spot, then dBm by anchor."""
    content = {'version': VERSION} | vars(data)
    content['stretches'] = [
        vars(stretch) | {'spots': [_table(spot).tolist() if spot else [] for spot in stretch.spots]}
        for stretch in data.stretches
    ]
    text = json.dumps(content, separators=(',', ':'), default=asdict)
    write_atomic(path, text.encode(), private=True)


def load_survey(path: Path) -> SurveyData:
    """Read and check what `save_survey` wrote, in this release or an earlier one."""
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f'{path}: larger than the limit of {MAX_BYTES:,} bytes')
    damaged = 'damaged, or not a guided survey'
    with versioned_json(path, path.read_bytes(), VERSION, damaged, OLDEST_VERSION) as content:
        if content['version'] == 1:
            content = _upgraded(content, sha256_of(path.with_name(MODEL)))
        layout = _layout(**content['layout'])
        return SurveyData(
            tag=str(content['tag']),
            layout=layout,
            stretches=[_stretch(each, len(layout.anchors)) for each in content['stretches']],
            training=_training(**content['training']) if content['training'] else None,
            tests=[_test(**each) for each in content['tests']],
            in_service=str(content['in_service']),
        )


def _upgraded(old: Any, model: str) -> Any:
    """Return version 1 as version 2. Its tests were all of the model beside it.

    It did not tell a skipped zone from a dead tag, so neither counts as skipped.
    """
    used = [
        (number, each['zone'])
        for number, each in enumerate(old['stretches'], 1)
        if any(each['spots']) and not each['undone']
    ]
    training = {'stretches': used, 'model': model, 'forecast': old['forecast']}
    return old | {
        'layout': {'box': {}, 'anchors': dict.fromkeys(old['anchors'], ())},
        'stretches': [each | {'skipped': False} for each in old['stretches']],
        'training': training if old['forecast'] else None,
        'tests': [
            each | {'model': model, 'outcome': 'failed' if each['delay_s'] is None else 'passed'}
            for each in old['trials']
        ],
        'in_service': model if old['in_service'] else '',
    }


def _table(rounds: list[SurveyRound]) -> NDArray[np.float64]:
    rows = np.array([[each.time_s - rounds[0].time_s, *each.rssi] for each in rounds])
    return np.nan_to_num(rows, nan=NOT_HEARD_DBM).round(3)


def _layout(box: Any, anchors: Any) -> Layout:
    positions = {name: tuple(map(float, each)) for name, each in anchors.items()}
    if any(len(each) not in (0, 3) for each in positions.values()):
        raise ValueError
    return Layout({name: float(metres) for name, metres in box.items()}, positions)


def _stretch(content: Any, anchors: int) -> SurveyStretch:
    if content['zone'] not in ZONE_REGIONS:
        raise ValueError
    spots = []
    for rows in content['spots']:
        table = np.array(rows, float).reshape(len(rows), 1 + anchors)
        rssi = np.where(table[:, 1:] == NOT_HEARD_DBM, np.nan, table[:, 1:]).astype(np.float32)
        spots.append(list(map(SurveyRound, table[:, 0].tolist(), rssi)))
    flags = bool(content['undone']), bool(content['skipped'])
    return SurveyStretch(content['zone'], str(content['by']), spots, *flags)


def _training(stretches: Any, model: Any, forecast: Any) -> TrainingResult:
    return TrainingResult([(int(n), str(zone)) for n, zone in stretches], str(model), str(forecast))


def _test(
    by: Any, model: Any, outcome: Any, finding: Any, delay_s: Any, advice: Any = ''
) -> WalkOutResult:
    delay_s = float(delay_s) if outcome == WalkOutOutcome.PASSED else None
    return WalkOutResult(
        str(by), str(model), WalkOutOutcome(outcome), str(finding), str(advice), delay_s
    )
