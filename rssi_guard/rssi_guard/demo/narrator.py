"""Play the demo's script on the truck, and tell the terminal what happens."""

import math
import queue
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from rssi_common.causes import Level
from rssi_common.events import Kind
from rssi_common.overview import event_in_words
from rssi_common.ros import topics
from rssi_common.ros.client import Client
from rssi_guard.demo import controls
from rssi_guard.demo.script import Cue, Script
from rssi_guard.demo.truck import LiveTruck

_TICK_S = 0.1


class Narrator:
    """Takes each message in the main thread, and tells the script and the terminal."""

    def __init__(self, script: Script, truck: LiveTruck, start_s: float) -> None:
        self._script, self._truck, self._start_s = script, truck, start_s
        self._outside: set[str] = set()
        self._arrivals: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()

    def follow(self, client: Client) -> None:
        """Return when the script ends."""
        handlers: list[tuple[topics.Topic, Callable[[Any], None]]] = [
            (topics.EVENTS, self._on_event),
            (topics.ALARM, self._on_alarm),
            (controls.WATCHED, self._on_watched),
            *((topic, partial(self._on_play, play)) for play, topic in controls.PLAYS.items()),
        ]
        for topic, handle in handlers:
            client.subscribe(topic, partial(self._defer, handle))
        while (cue := self._script.cue(self._now_s)) is not Cue.END:
            if cue is Cue.STEAL:
                self._play('steal', self._script.target)
            self._watch_the_sill()
            with suppress(queue.Empty):
                self._arrivals.get(timeout=_TICK_S)()

    def _defer(self, handle: Callable[[Any], None], message: Any) -> None:
        self._arrivals.put(partial(handle, message))

    @property
    def _now_s(self) -> float:
        return time.monotonic() - self._start_s

    def _say(self, text: str) -> None:
        print(f'{self._now_s:6.1f} s  {text}', flush=True)

    def _on_event(self, event: Any) -> None:
        if event.kind not in (Kind.LISTED, Kind.MODEL_LOADED, Kind.MONITORING):
            self._say(event_in_words(event))
        if event.operator_name:
            self._script.acted_s = self._now_s
        if event.kind == Kind.RAISED and event.level.value == Level.ALARM:
            self._script.alarms.setdefault(event.package, self._now_s)

    def _on_alarm(self, state: Any) -> None:
        if state.secure and math.isinf(self._script.armed_s):
            self._script.armed_s = self._now_s
            self._say('All aboard.')

    def _on_watched(self, watched: Any) -> None:
        if watched.data:
            self._script.watched(self._now_s)

    def _on_play(self, play: str, subject: Any) -> None:
        self._script.acted_s = self._now_s
        self._play(play, subject.data)

    def _play(self, play: str, subject: str) -> None:
        if narration := self._truck.play(play, subject):
            self._say(narration)

    def _watch_the_sill(self) -> None:
        outside = self._truck.outside()
        for package in sorted(outside - self._outside):
            self._say(f'{package} crosses the sill.')
        self._outside = outside
