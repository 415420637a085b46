"""The demo's main loop."""

import math
import queue
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from rssi_common.causes import Cause, Level
from rssi_common.errors import UserError
from rssi_common.events import Kind
from rssi_common.overview import event_in_words
from rssi_common.readings import INTERIOR
from rssi_common.ros import topics
from rssi_common.ros.client import Client
from rssi_common.ros.topics import Message, Topic
from rssi_guard.demo.scenario import DemoScenario, DemoStep
from rssi_guard.demo.truck import LiveTruck
from rssi_guard.ros import demo_controls
from rssi_guard.ros.demo_crew import Courier
from rssi_sim.plays import PLAYS

if TYPE_CHECKING:
    from std_msgs.msg import Bool, String

    from rssi_msgs.msg import AlarmState, SecurityEvent

RECEIVER = 'the site manager'
_TICK_S = 0.1


class DemoRunner:
    """A loop that plays the scenario on the truck, and prints what happens."""

    def __init__(
        self, scenario: DemoScenario, truck: LiveTruck, courier: Courier, start_s: float
    ) -> None:
        self._scenario, self._truck, self._start_s = scenario, truck, start_s
        self._courier = courier
        self._outside: set[str] = set()
        self._unloaded: set[str] = set()
        self._awaiting_hand_over = False
        self._callbacks: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()

    def run(self, client: Client) -> None:
        """Return when the scenario ends."""
        self._subscribe(client, topics.EVENTS, self._on_event)
        self._subscribe(client, topics.ALARM, self._on_alarm)
        self._subscribe(client, demo_controls.PAGE_OPEN, self._on_page_open)
        self._subscribe(client, demo_controls.IN_DIALOG, self._on_dialog)
        for name in PLAYS:
            self._subscribe(client, demo_controls.play_topic(name), partial(self._on_action, name))
        while (step := self._scenario.next_step(self._now_s)) is not DemoStep.END:
            if step is DemoStep.STOP:
                self._awaiting_hand_over = True
                self._as_courier(self._courier.begin_stop)
            elif step is DemoStep.STEAL:
                self._play('steal', self._scenario.target)
            self._report_exits()
            with suppress(queue.Empty):
                self._callbacks.get(timeout=_TICK_S)()

    def _subscribe(
        self, client: Client, topic: Topic[Message], callback: Callable[[Message], None]
    ) -> None:
        """Subscribe with a callback that runs in the thread of `run`."""
        client.subscribe(topic, lambda message: self._callbacks.put(partial(callback, message)))

    @property
    def _now_s(self) -> float:
        return time.monotonic() - self._start_s

    def _print(self, text: str) -> None:
        print(f'{self._now_s:6.1f} s  {text}', flush=True)

    def _on_event(self, event: 'SecurityEvent') -> None:
        if event.kind not in (Kind.LISTED, Kind.MODEL_LOADED, Kind.MONITORING):
            self._print(event_in_words(event))
        if event.kind == Kind.DELIVERED:
            self._scenario.delivered_s = self._now_s
        if event.operator_name not in ('', Courier.NAME):
            self._scenario.acted_s = self._now_s
        # The count rate falls too when a package is stolen. That is no false alarm.
        expected = event.cause.name == Cause.DOSE_FELL and self._truck.outside()
        if event.kind == Kind.RAISED and event.level.value == Level.ALARM and not expected:
            self._scenario.alarms.setdefault(event.package, self._now_s)

    def _on_alarm(self, state: 'AlarmState') -> None:
        if state.secure and math.isinf(self._scenario.armed_s):
            self._scenario.armed_s = self._now_s
            self._print('All aboard.')
        due = [package for package in state.packages if package.due]
        for name in {package.name for package in due} - self._unloaded:
            self._unloaded.add(name)
            self._truck.unload(name)
        is_out = [p.name in self._outside and p.region != INTERIOR for p in due]
        if self._awaiting_hand_over and due and all(is_out):
            self._awaiting_hand_over = False
            self._as_courier(partial(self._courier.hand_over, RECEIVER))

    def _as_courier(self, action: Callable[[], None]) -> None:
        try:
            action()
        except UserError as error:
            self._print(f'The courier was refused: {error}')

    def _on_dialog(self, _: 'Bool') -> None:
        self._scenario.dialog_s = self._now_s

    def _on_page_open(self, is_open: 'Bool') -> None:
        if is_open.data:
            self._scenario.page_seen(self._now_s)

    def _on_action(self, action: str, subject: 'String') -> None:
        self._scenario.acted_s = self._now_s
        self._play(action, subject.data)

    def _play(self, action: str, subject: str) -> None:
        if description := self._truck.play(action, subject):
            self._print(description)

    def _report_exits(self) -> None:
        outside = self._truck.outside()
        for package in sorted(outside - self._outside):
            self._print(f'{package} crosses the sill.')
        self._outside = outside
