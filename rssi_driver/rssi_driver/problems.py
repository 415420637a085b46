"""Problems on the links: counted, and passed on at a limited rate."""

import math
from collections import Counter
from dataclasses import dataclass

from rssi_common.causes import Cause
from rssi_driver.board_state import BoardState

REPEAT_S = 1.0


@dataclass(frozen=True)
class LinkProblem:
    """One problem. Its subject is always a board of the vehicle file, or empty."""

    cause: Cause
    subject: str
    tag: str
    detail: str


class ProblemLog:
    """Counts of problems. It passes on at most one of each cause and board in `REPEAT_S`."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.newest: tuple[float, str] = (math.nan, '')
        self._passed_s: dict[tuple[Cause, str, str], float] = {}
        self._waiting: list[LinkProblem] = []

    def report(self, cause: Cause, board: BoardState | None, detail: str, now: float) -> None:
        """Record one problem. `detail` must not quote anything unauthenticated."""
        self.counts[cause.value] += 1
        self.newest = now, detail
        subject = tag = ''
        if board:
            board.problems[cause] += 1
            board.newest_problem = self.newest
            subject, tag = board.name, board.name if board.config.tag else ''
        if now - self._passed_s.get((cause, subject, tag), -math.inf) >= REPEAT_S:
            self._passed_s[cause, subject, tag] = now
            self._waiting.append(LinkProblem(cause, subject, tag, detail))

    def pop(self) -> list[LinkProblem]:
        """Return those that got through since the last call."""
        waiting, self._waiting = self._waiting, []
        return waiting
