"""The state of a commissioning: survey, train, walk out, put into service.

It imports no ROS and reads no clock. The page, the terminal and the scripted installer each feed
it rounds, show its `prompt` and pass on the installer's commands.
"""

from collections.abc import Callable
from enum import Enum
from functools import partial

import numpy as np
from numpy.typing import NDArray

from movement_detector.model import DEFAULT_METHOD, load_model
from rssi_common.errors import UserError, explain
from rssi_common.vehicle import Vehicle
from rssi_console.survey.coverage import ZoneCoverage, stretch_size
from rssi_console.survey.data import SurveyStretch
from rssi_console.survey.recorder import StretchRecorder, SurveyRound
from rssi_console.survey.store import SurveyStore
from rssi_console.survey.training import MODEL, TrainingProcess
from rssi_console.survey.walk_out import WalkOutTest

SILENT_ROUNDS = 10


class Phase(str, Enum):
    """What the guide is waiting for."""

    READY = 'ready'  # to start the next stretch
    STRETCH = 'stretch'
    ENOUGH = 'enough'
    TRAINING = 'training'
    TRAINED = 'trained'
    SETTLING = 'settling'  # the tag lies in the box
    WALKING = 'walking'  # to the sill
    TIMING = 'timing'
    PASSED = 'passed'
    IN_SERVICE = 'in_service'


# The commands of each phase. The first is the one that leads on.
COMMANDS = {
    Phase.READY: ('start', 'skip'),
    Phase.STRETCH: ('cancel',),
    Phase.ENOUGH: ('train',),
    Phase.TRAINING: ('cancel',),
    Phase.TRAINED: ('test',),
    Phase.SETTLING: ('cancel',),
    Phase.WALKING: ('cross', 'cancel'),
    Phase.TIMING: ('cancel',),
    Phase.PASSED: ('finish', 'test'),
    Phase.IN_SERVICE: (),
}
# These need a zone or a stretch, and work whenever nothing is under way.
CORRECTIONS = ('more', 'undo', 'restore', 'relabel')


class SurveyGuide:
    """The state machine of the guided survey.

    Each step is saved as it ends, so an interruption costs at most the step under way.
    `guarded` says whether the detector is guarding any package now.
    """

    def __init__(
        self, store: SurveyStore, guarded: Callable[[], bool], method: str = DEFAULT_METHOD
    ) -> None:
        self.store = store
        self.activity: StretchRecorder | TrainingProcess | WalkOutTest | None = None
        self.problem = ''  # why the last activity failed
        self._guarded, self._method = guarded, method
        self._by = ''
        self._now_s: float | None = None
        self._heard_s: float | None = None

    @property
    def vehicle(self) -> Vehicle:
        return self.store.vehicle

    @property
    def phase(self) -> Phase:
        activity, data = self.activity, self.store.data
        if isinstance(activity, WalkOutTest):
            if activity.crossed_s is not None:
                return Phase.TIMING
            return Phase.SETTLING if activity.settled < 1 else Phase.WALKING
        if activity:
            return Phase.STRETCH if isinstance(activity, StretchRecorder) else Phase.TRAINING
        if not data.forecast:
            return Phase.READY if self.store.coverage.next_zone() else Phase.ENOUGH
        if data.in_service:
            return Phase.IN_SERVICE
        passed = data.trials and data.trials[-1].delay_s is not None
        return Phase.PASSED if passed else Phase.TRAINED

    @property
    def tag_is_reporting(self) -> bool:
        if self._now_s is None or self._heard_s is None:
            return False
        return self._now_s - self._heard_s < SILENT_ROUNDS * self.store.round_s

    def commands(self) -> list[str]:
        """Return the commands that move this phase on."""
        wanted = self.store.coverage.next_zone()
        needed = wanted and not wanted.zone.may_be_silent
        return [each for each in COMMANDS[self.phase] if not (each == 'skip' and needed)]

    def feed(self, now_s: float, rounds: list[tuple[float, NDArray[np.float32]]]) -> None:
        """Advance to the stream's time, with the time and dBm of each new round of the tag."""
        self._now_s = now_s
        if rounds:
            self._heard_s = now_s
        try:
            self._advance(now_s, [SurveyRound(*each) for each in rounds])
        except (UserError, OSError) as error:
            self.cancel()
            self.problem = explain(error)

    def do(self, command: str, by: str, *, zone: str = '', stretch: int = 0) -> None:
        """Carry out one of `commands()` or CORRECTIONS for the named person."""
        if command not in (*self.commands(), *(() if self.activity else CORRECTIONS)):
            raise UserError(f'"{command}" is not possible now')
        store, self.problem = self.store, ''
        if not self.activity:
            self._by = by
        steps: dict[str, Callable[[], None]] = {
            'start': lambda: self._start(self._wanted()),
            'more': lambda: self._start(store.coverage_of(zone)),
            'skip': self._skip,
            'cancel': self.cancel,
            'undo': partial(store.set_undone, stretch, True),
            'restore': partial(store.set_undone, stretch, False),
            'relabel': partial(store.relabel, stretch, zone),
            'train': self._train,
            'test': self._test,
            'cross': self._cross,
            'finish': self._finish,
        }
        steps[command]()

    def cancel(self) -> None:
        """Drop whatever is under way."""
        if isinstance(self.activity, TrainingProcess):
            self.activity.close()
        self.activity = None

    def _advance(self, now_s: float, rounds: list[SurveyRound]) -> None:
        activity = self.activity
        if isinstance(activity, StretchRecorder):
            activity.feed(now_s, rounds)
            if activity.done:
                self.cancel()
                self.store.add(SurveyStretch(activity.zone.name, self._by, activity.held))
        elif isinstance(activity, TrainingProcess) and (forecast := activity.outcome()):
            self.cancel()
            self.store.save_forecast(forecast)
        elif isinstance(activity, WalkOutTest) and (trial := activity.feed(now_s, rounds)):
            self.cancel()
            self.store.add_walk_out(trial)

    def _wanted(self) -> ZoneCoverage:
        cover = self.store.coverage.next_zone()
        assert cover
        return cover

    def _stream_time(self) -> float:
        if self._now_s is None or self._heard_s is None:
            raise UserError(f'nothing has come from tag {self.store.data.tag}: is it on?')
        return self._now_s

    def _start(self, cover: ZoneCoverage) -> None:
        spots = cover.zone.spots(cover.visited, stretch_size(cover))
        self.activity = StretchRecorder(cover.zone, spots, self.store.round_s, self._stream_time())

    def _skip(self) -> None:
        cover = self._wanted()
        spots = cover.missing or stretch_size(cover)
        self.store.add(SurveyStretch(cover.zone.name, self._by, [[] for _ in range(spots)]))

    def _train(self) -> None:
        self.activity = TrainingProcess(self.store.folder, self.store.lock, self._method)

    def _test(self) -> None:
        model = load_model(self.store.folder / MODEL)
        self.activity = WalkOutTest(model, self.store.data.anchors, self._by, self._stream_time())

    def _cross(self) -> None:
        assert isinstance(self.activity, WalkOutTest)
        self.activity.cross()

    def _finish(self) -> None:
        if self._guarded():
            raise UserError('packages are being guarded: disarm them before changing the model')
        self.store.put_into_service(self._by)
