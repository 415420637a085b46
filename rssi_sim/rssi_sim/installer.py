"""A scripted installer, who does what the guide's prompts say in a simulated truck."""

import math
import time
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from rssi_common.readings import INTERIOR
from rssi_sim.world import ROUND_S, World

Position = tuple[float, float, float]

NAME = 'installer'
DOOR_S = 15.0
READING_S = 3.0  # to read a prompt and press a button
REACTION_S = 0.4  # from a beep to the first step
REPAIR_S = 60.0  # to change a battery, or to plug an anchor in again
AIM_M = 0.1  # how far a spot may be missed, each way
DRIFT_M_S = 0.05  # of a tag that is held
DOORWAY = (-0.5, 0.0, 1.2)


class Installer:
    """A simulated installer, who carries tag 0 at 1 m/s and starts behind the shut doors.

    `guide` is a SurveyGuide of rssi_console, and `read_prompt` returns its present prompt. A dead
    tag or anchor is repaired only when the prompt says so. While the phone is offline, the
    installer stays at the last spot that it showed.
    """

    def __init__(
        self,
        world: World,
        guide: Any,
        read_prompt: Callable[[Any], Any],
        seed: int = 0,
        heartbeats: Collection[str] | None = None,  # the anchors that send one; by default all
    ) -> None:
        self.world, self.guide = world, guide
        self.tag_works = True
        self.offline_until_s = 0.0
        # What happens in the first stretch that is under way after each time.
        self.accidents: list[tuple[float, Callable[[], object]]] = []
        self.pauses: list[str] = []  # the cause of each
        self._read_prompt = read_prompt
        self._rng = np.random.default_rng(seed)
        beating = world.anchors if heartbeats is None else heartbeats
        self._beat_s = dict.fromkeys(beating, math.nan)
        world.place(0, (-1, 0, 1))

    def lose_tag(self) -> None:
        self.tag_works = False

    def lose_network(self, seconds: float) -> None:
        self.offline_until_s = self.world.time_s + seconds

    def survey(self, limit_s: float) -> None:
        """Do stretches until the guide has enough, or the time is up."""
        while self.guide.phase in ('ready', 'paused') and self.world.time_s < limit_s:
            self.stretch()

    def stretch(self) -> None:
        """Go where the guide says, and follow it until the stretch ends or is paused."""
        if self.guide.paused:
            self.pauses.append(self.guide.paused.value)
        if self.guide.paused == 'tag':
            self._check_tag()
        prompt = self._go_to_start()
        self.guide.do(next(iter(prompt.commands)), NAME)
        aim = prompt.spot
        while self.guide.phase == 'stretch':
            if self.accidents and self.accidents[0][0] <= self.world.time_s:
                self.accidents.pop(0)[1]()
            spot = self.guide.activity.spot
            if self._online and spot != aim:
                aim = spot
                self.wait(REACTION_S)
                self._head_for(aim)
            elif not self.world.moving(0):
                way = self._rng.normal(size=3)
                drift = DRIFT_M_S * ROUND_S * way / np.linalg.norm(way)
                self.world.place(0, self.world.positions[0] + drift)
            self.wait(ROUND_S)

    def train(self) -> None:
        """Wait for the training, which takes real time and no simulated time."""
        self.guide.do('train', NAME)
        while self.guide.phase == 'training':
            time.sleep(ROUND_S)
            self.guide.feed(self.world.time_s, [])

    def start_walk_out(self) -> None:
        """Put the tag down in the box, and wait until it may be carried out."""
        world = self.world
        self.go((world.box[0] / 2, 0, world.truck.floor + 0.3), inside=True, doors_open=True)
        self.guide.do('test', NAME)
        self.wait_while('settling')

    def walk_out(self) -> None:
        """Do the test, and press at the sill."""
        self.start_walk_out()
        self.world.carry(0, (-10, 0, 1))
        while self.world.region(0) == INTERIOR:
            self.wait(ROUND_S)
        self.guide.do('cross', NAME)
        self.wait_while('timing')

    def go(self, spot: Position, inside: bool, doors_open: bool) -> None:
        """Walk to a spot, set the doors, and read the prompt."""
        if inside != (self.world.region(0) == INTERIOR):
            self._set_doors(True)
        self._head_for(spot)
        while self.world.moving(0):
            self.wait(ROUND_S)
        self._set_doors(doors_open)
        self.wait(READING_S)

    def wait_while(self, phase: str) -> None:
        while self.guide.phase == phase:
            self.wait(ROUND_S)

    def wait(self, seconds: float) -> None:
        """Let simulated time pass."""
        for _ in range(round(seconds / ROUND_S)):
            self._round()

    @property
    def _online(self) -> bool:
        return self.world.time_s >= self.offline_until_s

    def _says(self, words: str) -> bool:
        return any(words in note.text for note in self._read_prompt(self.guide).notes)

    def _check_tag(self) -> None:
        self.go(DOORWAY, inside=False, doors_open=True)
        if self._says('Nothing is coming from tag'):
            self.wait(REPAIR_S)
            self.tag_works = True

    def _go_to_start(self) -> Any:
        """Stand at the prompt's spot with every board working, and return the prompt."""
        while True:
            self.wait(max(0, self.offline_until_s - self.world.time_s))
            prompt = self._read_prompt(self.guide)
            self.go(prompt.spot, prompt.zone.region == INTERIOR, prompt.zone.doors_open)
            if self._says('is not working'):
                self.go(DOORWAY, inside=False, doors_open=True)
                self.wait(REPAIR_S)
                self.world.dead_anchors.clear()
                self.wait(READING_S)
            elif self._says('Nothing is coming from tag') and not prompt.zone.may_be_silent:
                self._check_tag()
            elif self._online and self._read_prompt(self.guide).spot == prompt.spot:
                return prompt

    def _head_for(self, spot: Position) -> None:
        self.world.carry(0, spot + self._rng.uniform(-AIM_M, AIM_M, 3))

    def _set_doors(self, wanted_open: bool) -> None:
        if self.world.doors_open != wanted_open:
            self.world.doors_open = wanted_open
            self.wait(DOOR_S)

    def _round(self) -> None:
        world = self.world
        rssi, now_s = world.step()[0], world.time_s
        for number, name in enumerate(world.anchors):
            if name in self._beat_s and number not in world.dead_anchors:
                self._beat_s[name] = math.floor(now_s)
        arrived = self.tag_works and np.isfinite(rssi).any()
        ages = {name: now_s - beat_s for name, beat_s in self._beat_s.items()}
        self.guide.feed(now_s, [(now_s, rssi)] if arrived else [], ages)
        if self._online:
            self.guide.mark_shown()
