"""The demo's main loop."""

import math
import queue
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from rssi_common.causes import Level
from rssi_common.events import Kind
from rssi_common.overview import event_in_words
from rssi_common.ros import topics
from rssi_common.ros.client import Client
from rssi_common.ros.topics import Message, Topic
from rssi_guard.demo.scenario import DemoScenario, DemoStep
from rssi_guard.demo.truck import LiveTruck
from rssi_guard.ros import demo_controls

if TYPE_CHECKING:
    from std_msgs.msg import Bool, String

    from rssi_msgs.msg import AlarmState, SecurityEvent

_TICK_S = 0.1


class DemoRunner:
    """A loop that plays the scenario on the truck, and prints what happens."""

    def __init__(self, scenario: DemoScenario, truck: LiveTruck, start_s: float) -> None:
        self._scenario, self._truck, self._start_s = scenario, truck, start_s
        self._outside: set[str] = set()
        self._callbacks: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()

    def run(self, client: Client) -> None:
        """Return when the scenario ends."""
        self._subscribe(client, topics.EVENTS, self._on_event)
        self._subscribe(client, topics.ALARM, self._on_alarm)
        self._subscribe(client, demo_controls.PAGE_OPEN, self._on_page_open)
        for action, topic in demo_controls.ACTIONS.items():
            self._subscribe(client, topic, partial(self._on_action, action))
        while (step := self._scenario.next_step(self._now_s)) is not DemoStep.END:
            if step is DemoStep.STEAL:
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
        if event.operator_name:
            self._scenario.acted_s = self._now_s
        if event.kind == Kind.RAISED and event.level.value == Level.ALARM:
            self._scenario.alarms.setdefault(event.package, self._now_s)

    def _on_alarm(self, state: 'AlarmState') -> None:
        if state.secure and math.isinf(self._scenario.armed_s):
            self._scenario.armed_s = self._now_s
            self._print('All aboard.')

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
