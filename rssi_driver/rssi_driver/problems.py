"""Count what goes wrong on the links, and pass it on at a rate that no sender can raise."""

import math
from collections import Counter
from dataclasses import dataclass

from rssi_common.causes import Cause
from rssi_driver.board import Board

REPEAT_S = 1.0


@dataclass(frozen=True)
class Problem:
    """Its subject is always a board of the vehicle file, or empty."""

    cause: Cause
    subject: str
    tag: str
    detail: str


class Problems:
    """At most one of each cause and board gets through in `REPEAT_S`."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.newest: tuple[float, str] = (math.nan, '')
        self._passed_s: dict[tuple[Cause, str, str], float] = {}
        self._waiting: list[Problem] = []

    def report(self, cause: Cause, board: Board | None, detail: str, now: float) -> None:
        """Take note of one problem. `detail` must not quote anything that a stranger sent."""
        self.counts[cause.value] += 1
        self.newest = now, detail
        subject = tag = ''
        if board:
            board.problems[cause] += 1
            board.newest_problem = self.newest
            subject, tag = board.name, board.name if board.enrolment.tag else ''
        if now - self._passed_s.get((cause, subject, tag), -math.inf) >= REPEAT_S:
            self._passed_s[cause, subject, tag] = now
            self._waiting.append(Problem(cause, subject, tag, detail))

    def take(self) -> list[Problem]:
        """Return those that got through since the last call."""
        waiting, self._waiting = self._waiting, []
        return waiting
