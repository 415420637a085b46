"""A scripted installer, who does what the guide's prompts say in a simulated truck."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from rssi_common.readings import INTERIOR
from rssi_sim.world import ROUND_S, World

Spot = tuple[float, float, float]

NAME = 'installer'
DOOR_S = 15.0
READING_S = 3.0  # to read a prompt and press a button
AIM_M = 0.1  # how far a spot may be missed, each way
DRIFT_M_S = 0.05  # of a tag that is held


class Installer:
    """A simulated installer, who carries tag 0 at 1 m/s and starts behind the shut doors.

    `guide` is a SurveyGuide of rssi_console, and `read_prompt` returns its present prompt.
    """

    def __init__(
        self, world: World, guide: Any, read_prompt: Callable[[Any], Any], seed: int = 0
    ) -> None:
        self.world, self.guide = world, guide
        self._read_prompt = read_prompt
        self._rng = np.random.default_rng(seed)
        world.place(0, (-1, 0, 1))

    def survey(self, limit_s: float) -> None:
        """Do stretches until the guide has enough, or the time is up."""
        while self.guide.phase == 'ready' and self.world.time_s < limit_s:
            self.stretch(limit_s)

    def stretch(self, limit_s: float = np.inf) -> None:
        """Go where the guide says, and follow it through one stretch."""
        prompt = self._read_prompt(self.guide)
        assert prompt.zone
        assert prompt.spot
        self._go(prompt.spot, prompt.zone.region == INTERIOR, prompt.zone.doors_open)
        self.guide.do('start', NAME)
        aim = prompt.spot
        while (prompt := self._read_prompt(self.guide)).phase == 'stretch':
            if self.world.time_s >= limit_s:
                self.guide.do('cancel', NAME)
            elif prompt.spot and prompt.spot != aim:
                aim = prompt.spot
                self._head_for(aim)
            elif not self.world.moving(0):
                way = self._rng.normal(size=3)
                drift = DRIFT_M_S * ROUND_S * way / np.linalg.norm(way)
                self.world.place(0, self.world.positions[0] + drift)
            self._round()

    def train(self) -> None:
        """Wait for the training, which takes real time and no simulated time."""
        self.guide.do('train', NAME)
        while self.guide.phase == 'training':
            time.sleep(ROUND_S)
            self.guide.feed(self.world.time_s, [])

    def walk_out(self) -> None:
        """Do the test, and press at the sill."""
        world = self.world
        self._go((world.box[0] / 2, 0, world.truck.floor + 0.3), inside=True, doors_open=True)
        self.guide.do('test', NAME)
        self._while('settling')
        world.carry(0, (-10, 0, 1))
        while world.region(0) == INTERIOR:
            self._round()
        self.guide.do('cross', NAME)
        self._while('timing')

    def _go(self, spot: Spot, inside: bool, doors_open: bool) -> None:
        if inside != (self.world.region(0) == INTERIOR):
            self._set_doors(True)
        self._head_for(spot)
        while self.world.moving(0):
            self._round()
        self._set_doors(doors_open)
        self._spend(READING_S)

    def _head_for(self, spot: Spot) -> None:
        self.world.carry(0, spot + self._rng.uniform(-AIM_M, AIM_M, 3))

    def _set_doors(self, wanted_open: bool) -> None:
        if self.world.doors_open != wanted_open:
            self.world.doors_open = wanted_open
            self._spend(DOOR_S)

    def _while(self, phase: str) -> None:
        while self.guide.phase == phase:
            self._round()

    def _spend(self, seconds: float) -> None:
        for _ in range(round(seconds / ROUND_S)):
            self._round()

    def _round(self) -> None:
        rssi, now_s = self.world.step()[0], self.world.time_s
        self.guide.feed(now_s, [(now_s, rssi)] if np.isfinite(rssi).any() else [])
