"""The state of a commissioning: survey, train, walk out, put into service.

It imports no ROS and reads no clock. The page, the terminal and the scripted installer each feed
it rounds, show its prompt and pass on the installer's commands.
"""

import math
from collections.abc import Callable, Mapping
from enum import Enum
from functools import partial

import numpy as np
from numpy.typing import NDArray

from movement_detector.model import DEFAULT_METHOD
from rssi_common.errors import UserError, explain
from rssi_common.vehicle import Vehicle
from rssi_console.survey.coverage import ZoneCoverage
from rssi_console.survey.data import MODEL, SurveyRound, SurveyStretch, WalkOutOutcome
from rssi_console.survey.monitor import BoardMonitor
from rssi_console.survey.recorder import StretchRecorder
from rssi_console.survey.store import SurveyStore
from rssi_console.survey.training import TrainingProcess
from rssi_console.survey.walk_out import WalkOutTest

# Less than one move and hold, so that no spot is recorded which the installer was not shown.
UNSEEN_S = 3.0


class Phase(str, Enum):
    """What the guide is waiting for."""

    READY = 'ready'  # to start the next stretch
    STRETCH = 'stretch'
    PAUSED = 'paused'
    ENOUGH = 'enough'
    TRAINING = 'training'
    TRAINED = 'trained'
    SETTLING = 'settling'  # the tag lies in the box
    WALKING = 'walking'  # to the sill
    TIMING = 'timing'
    PASSED = 'passed'
    IN_SERVICE = 'in_service'
    OUTDATED = 'outdated'  # the box or an anchor has changed


class Interruption(str, Enum):
    """Why a stretch was paused or a walk-out test was stopped."""

    TAG = 'tag'
    ANCHOR = 'anchor'
    PAGE = 'page'  # the installer's page stopped asking for updates
    SCANS = 'scans'  # the driver sent nothing


# The commands of each phase. The first is the one that leads on.
COMMANDS = {
    Phase.READY: ('start', 'skip'),
    Phase.STRETCH: ('cancel',),
    Phase.PAUSED: ('continue', 'skip', 'cancel'),
    Phase.ENOUGH: ('train',),
    Phase.TRAINING: ('cancel',),
    Phase.TRAINED: ('test',),
    Phase.SETTLING: ('cancel',),
    Phase.WALKING: ('cross', 'cancel'),
    Phase.TIMING: ('cancel',),
    Phase.PASSED: ('finish', 'test'),
    Phase.IN_SERVICE: (),
    Phase.OUTDATED: ('afresh',),
}
# These need a zone or a stretch, and work whenever nothing is under way.
CORRECTIONS = ('more', 'undo', 'restore', 'relabel')


class SurveyGuide:
    """The state machine of the guided survey. Each step is saved as it ends.

    `guarded` says whether the detector is guarding any package now.
    """

    def __init__(
        self, store: SurveyStore, guarded: Callable[[], bool], method: str = DEFAULT_METHOD
    ) -> None:
        self.store, self.guarded = store, guarded
        self.activity: StretchRecorder | TrainingProcess | WalkOutTest | None = None
        self.paused: Interruption | None = None
        self.problem = ''  # why the last activity failed
        self.to_repeat: list[int] = []  # stretches that were undone because an anchor was lost
        self._method, self._by = method, ''
        self._now_s, self._paused_s, self._shown_s = -math.inf, math.inf, math.inf
        self._reset_monitor()

    @property
    def vehicle(self) -> Vehicle:
        return self.store.vehicle

    @property
    def phase(self) -> Phase:
        activity, store = self.activity, self.store
        if isinstance(activity, WalkOutTest):
            if activity.crossed_s is not None:
                return Phase.TIMING
            return Phase.SETTLING if activity.settled < 1 else Phase.WALKING
        if isinstance(activity, StretchRecorder):
            return Phase.PAUSED if self.paused else Phase.STRETCH
        if activity:
            return Phase.TRAINING
        if store.layout_changes:
            return Phase.OUTDATED
        if not store.training:
            return Phase.READY if store.coverage.next_zone() else Phase.ENOUGH
        if store.in_service:
            return Phase.IN_SERVICE
        judged = [each for each in store.tests if each.outcome is not WalkOutOutcome.STOPPED]
        passed = judged and judged[-1].outcome is WalkOutOutcome.PASSED
        return Phase.PASSED if passed else Phase.TRAINED

    @property
    def tag_is_back(self) -> bool:
        """Whether the tag has been heard since the stretch was paused."""
        return self.monitor.tag_heard_s > self._paused_s

    def commands(self) -> list[str]:
        """Return the commands that are possible now, apart from CORRECTIONS."""
        possible = list(COMMANDS[self.phase])
        if isinstance(self.activity, StretchRecorder):
            # Only a tag that is heard again was out of reach, and not dead.
            far = self.paused is Interruption.TAG and self.tag_is_back
            skippable = far and self.activity.zone.may_be_silent
        else:
            wanted = self.store.coverage.next_zone()
            skippable = bool(wanted and wanted.zone.may_be_silent)
        return [each for each in possible if each != 'skip' or skippable]

    def mark_shown(self) -> None:
        """Note that the installer's page has the prompt. Once called, it must be called on."""
        self._shown_s = self._now_s

    def feed(
        self,
        now_s: float,
        rounds: list[tuple[float, NDArray[np.float32]]],
        heartbeat_age_s: Mapping[str, float] | None = None,
    ) -> None:
        """Advance to the stream's time, with the time and dBm of each new round of the tag."""
        gap = not 0 <= now_s - self._now_s < UNSEEN_S
        self._now_s, arrived = now_s, [SurveyRound(*each) for each in rounds]
        self.monitor.feed(now_s, arrived, heartbeat_age_s or {})
        try:
            self._undo_stretches_without_anchor()
            self._advance(arrived, Interruption.SCANS if gap else self._interruption())
            self._reload_layout()
        except (UserError, OSError) as error:
            self._end_activity()
            self.problem = explain(error)

    def do(self, command: str, by: str, *, zone: str = '', stretch: int = 0) -> None:
        """Carry out one of `commands()` or CORRECTIONS for the named person."""
        self._reload_layout()
        correctable = not self.activity and self.phase is not Phase.OUTDATED
        if command not in (*self.commands(), *(CORRECTIONS if correctable else ())):
            raise UserError(f'"{command}" is not possible now')
        store, self.problem = self.store, ''
        if not self.activity:
            self._by = by
        steps: dict[str, Callable[[], None]] = {
            'start': lambda: self._start(self._wanted()),
            'more': lambda: self._start(store.coverage_of(zone)),
            'continue': self._continue,
            'skip': partial(self._skip, zone),
            'cancel': partial(self.stop, keep=False),
            'undo': partial(store.set_undone, stretch, True),
            'restore': partial(store.set_undone, stretch, False),
            'relabel': partial(store.relabel, stretch, zone),
            'train': self._train,
            'test': self._test,
            'cross': self._cross,
            'finish': self._finish,
            'afresh': self._begin_afresh,
        }
        steps[command]()
        self.to_repeat = []

    def stop(self, keep: bool = True) -> None:
        """End whatever is under way, and save it. Unless `keep`, a stretch is saved as undone."""
        activity = self._end_activity()
        if isinstance(activity, StretchRecorder) and activity.measured:
            self._save_stretch(activity, undone=not keep)
        elif isinstance(activity, WalkOutTest):
            self.store.add_walk_out(activity.cancelled())

    def _end_activity(self) -> StretchRecorder | TrainingProcess | WalkOutTest | None:
        activity, self.activity, self.paused = self.activity, None, None
        if isinstance(activity, TrainingProcess):
            activity.close()
        return activity

    def _reset_monitor(self) -> None:
        self.monitor = BoardMonitor(self.vehicle, self.store.data.anchors, self.store.round_s)
        self._ended_s: dict[int, float] = {}  # of each stretch that this guide recorded

    def _reload_layout(self) -> None:
        anchors = self.store.data.anchors
        if self.store.reload_layout():
            if self.store.data.anchors != anchors:  # only while the survey has no stretch
                self._end_activity()
            elif self.store.layout_changes or not self.store.data.stretches:
                self.stop(keep=False)
            self._reset_monitor()

    def _interruption(self) -> Interruption | None:
        activity = self.activity
        far = isinstance(activity, StretchRecorder) and activity.zone.may_be_silent
        if not (far or self.monitor.tag_is_reporting):
            return Interruption.TAG
        if self.monitor.lost_anchors:
            return Interruption.ANCHOR
        return Interruption.PAGE if self._now_s - self._shown_s > UNSEEN_S else None

    def _advance(self, rounds: list[SurveyRound], interruption: Interruption | None) -> None:
        activity = self.activity
        if isinstance(activity, StretchRecorder) and not self.paused:
            self.paused = interruption or self._record(activity, rounds)
            self._paused_s = self._now_s
            self._undo_stretches_without_anchor()
            if activity.done:
                self.stop()
        elif isinstance(activity, TrainingProcess) and (forecast := activity.outcome()):
            self._end_activity()
            self.store.save_forecast(forecast)
        elif isinstance(activity, WalkOutTest):
            result = activity.feed(self._now_s, rounds, self.monitor)
            if not result and interruption is Interruption.PAGE and activity.crossed_s is None:
                result = activity.page_lost()
            if result:
                self._end_activity()
                self.store.add_walk_out(result)

    def _record(self, recorder: StretchRecorder, rounds: list[SurveyRound]) -> Interruption | None:
        if finished := recorder.feed(self._now_s, rounds):
            zones, area = self.store.zones, recorder.zone.area
            saved = self.store.data.measured_spots()
            others = [spot for _, stretch, spot in saved if zones[stretch.zone].area == area]
            self.monitor.check_spot(recorder.zone.region, finished, others + recorder.measured[:-1])
        if self.monitor.lost_anchors:
            return Interruption.ANCHOR
        return Interruption.TAG if recorder.tag_lost else None

    def _undo_stretches_without_anchor(self) -> None:
        """Leave out whatever was measured after a lost anchor was last known to work."""
        if not (lost := self.monitor.lost_anchors):
            return
        alive_s = min(self.monitor.alive_s[name] for name in lost)
        if isinstance(self.activity, StretchRecorder):
            self.activity.drop_after(alive_s)
        for number in [n for n, ended_s in self._ended_s.items() if ended_s > alive_s]:
            del self._ended_s[number]
            self.store.set_undone(number, True)
            self.to_repeat.append(number)

    def _save_stretch(self, recorder: StretchRecorder, **flags: bool) -> None:
        spots = recorder.measured + [[] for _ in range(recorder.out_of_reach)]
        self.store.add(SurveyStretch(recorder.zone.name, self._by, spots, **flags))
        if recorder.measured and not flags.get('undone'):
            self._ended_s[len(self.store.data.stretches)] = recorder.measured[-1][-1].time_s

    def _wanted(self) -> ZoneCoverage:
        wanted = self.store.coverage.next_zone()
        assert wanted
        return wanted

    def _require_boards(self, tag_works: bool) -> None:
        if not tag_works:
            raise UserError(f'nothing is coming from tag {self.store.data.tag}: is it on?')
        if lost := self.monitor.lost_anchors:
            raise UserError(f'nothing is coming from anchor {", ".join(lost)}: is it on?')

    def _start(self, wanted: ZoneCoverage) -> None:
        far = wanted.zone.may_be_silent and math.isfinite(self.monitor.tag_heard_s)
        self._require_boards(far or self.monitor.tag_is_reporting)
        spots = wanted.next_spots()
        self.activity = StretchRecorder(wanted.zone, spots, self.store.round_s, self._now_s)

    def _continue(self) -> None:
        assert isinstance(self.activity, StretchRecorder)
        far = self.activity.zone.may_be_silent
        back = self.paused is not Interruption.TAG or self.tag_is_back
        self._require_boards(back if far else self.monitor.tag_is_reporting)
        self.paused = None
        self.activity.resume(self._now_s)

    def _skip(self, shown_zone: str) -> None:
        activity = self.activity
        zone = activity.zone if isinstance(activity, StretchRecorder) else self._wanted().zone
        if shown_zone not in ('', zone.name):
            raise UserError(f'the guide is not at {shown_zone} now')
        if isinstance(activity, StretchRecorder):
            self._save_stretch(activity, skipped=True)
            self._end_activity()
        else:
            self.store.add(SurveyStretch(zone.name, self._by, [], skipped=True))

    def _train(self) -> None:
        self.activity = TrainingProcess(self.store.folder, self.store.lock, self._method)

    def _test(self) -> None:
        self._require_boards(self.monitor.tag_is_reporting)
        self.activity = WalkOutTest(
            self.store.folder / MODEL, self.store.data, self._by, self._now_s
        )

    def _cross(self) -> None:
        assert isinstance(self.activity, WalkOutTest)
        self.activity.cross()

    def _finish(self) -> None:
        if self.guarded():
            raise UserError('packages are being guarded: disarm them before changing the model')
        self.store.put_into_service(self._by)

    def _begin_afresh(self) -> None:
        self.store.begin_afresh(self.store.data.tag)
        self._reset_monitor()
