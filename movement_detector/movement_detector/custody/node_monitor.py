"""Faults that other nodes report. Each stands until its reports have stopped for a while."""

from collections.abc import Iterable

from movement_detector.custody.batch import Notice
from movement_detector.custody.conditions import Conditions
from rssi_common.causes import Cause, Level

LINK_HOLD_S = 30.0  # long enough to be seen, and to make one event of a trouble that comes and goes
NODE_HOLD_S = 3.0
NODE_LOST_S = 6.0
NODE_START_S = 30.0
MAX_FAULTS = 2000

_CAUSES = {cause.value: cause for cause in Cause}


class NodeMonitor:
    """The other nodes: their faults, whether they run, and whether an alarm would be heard."""

    def __init__(self, expected_nodes: Iterable[str]) -> None:
        self._until: dict[tuple[Conditions, Cause, str], float] = {}
        self._due = dict.fromkeys(expected_nodes, NODE_START_S)
        self._audible: dict[str, bool] = {}
        self._self_tests: dict[str, str] = {}

    def hold(self, where: Conditions, notice: Notice, now: float, hold_s: float) -> None:
        key = where, _CAUSES.get(notice.cause, Cause.BAD_DATA), notice.subject
        if key in self._until or len(self._until) < MAX_FAULTS:
            self._until[key] = now + hold_s
            where.begin(Level.FAULT, key[1], now, notice.subject, notice.detail)

    def on_node_status(self, node: str, audible: bool, now: float) -> None:
        self._due[node], self._audible[node] = now + NODE_LOST_S, audible

    def is_new_self_test(self, node: str, result: str) -> bool:
        """Note a node's newest self-test, and return whether it was not known."""
        known, self._self_tests[node] = self._self_tests.get(node), result
        return bool(result) and result != known

    def shift_deadlines(self, gap_s: float) -> None:
        """Leave out an outage, during which statuses came but the guard's time stood still."""
        self._due = {node: due + gap_s for node, due in self._due.items()}
        self._until = {key: until + gap_s for key, until in self._until.items()}

    def expire(self, now: float) -> None:
        for key in [key for key, until in self._until.items() if now >= until]:
            del self._until[key]
            key[0].end(Level.FAULT, key[1], now, key[2])

    def lost_nodes(self, now: float) -> list[str]:
        return [node for node, due in self._due.items() if now >= due]

    def is_audible(self, now: float) -> bool:
        return any(audible and now < self._due[node] for node, audible in self._audible.items())
