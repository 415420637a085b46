"""The steps of the self-test. It takes the driver's place, and needs no ROS and no model."""

import math
from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from rssi_common.vehicle import Vehicle
from rssi_driver.aggregator import ScanAggregator
from rssi_driver.board_state import BoardState
from rssi_driver.scan import NOT_MEASURED, Scan
from rssi_driver.wire import Request, Role

CONNECT_S = 40.0  # an anchor may take 30 s to join
REJOIN_S = 30.0
ANSWER_S = 6.0  # a scanning tag reads its link only between scans
HOLD_S = 15.0

Dbm = NDArray[np.float64]


@dataclass(frozen=True)
class TagRounds:
    """The measured live rounds of one tag."""

    duration_s: float
    time_s: NDArray[np.float64]
    dbm: Dbm  # [rounds, anchors], NaN if not heard


@dataclass
class BoardMeasurements:
    """All that the procedure found. A step that was left out stays empty."""

    tags: list[BoardState]  # the first is the one that is carried
    anchors: list[BoardState]
    linked: list[BoardState]  # the boards that should have a session
    at_rest: dict[str, TagRounds] = field(default_factory=dict)
    rejoin_s: dict[str, float] = field(default_factory=dict)  # NaN if it ignored the request
    carried: dict[str, TagRounds] = field(default_factory=dict)  # by the keys of `PLACES`


PLACES = {
    'near': 'Hold {tag} 10 cm from {anchor}.',
    'far': 'Hold {tag} 1 m from {anchor}, with nothing between them.',
    'inside': 'Open the doors. Hold {tag} just above the floor, 30 cm inside the sill.',
    'outside': 'Hold {tag} at the same height, 30 cm outside the sill.',
}


@dataclass
class Procedure:
    """The self-test's steps.

    `poll` lets the server run for a moment, and returns the time. `say` shows a line to the user.
    `confirmed` returns, without waiting, whether the user has pressed Enter.
    """

    vehicle: Vehicle
    aggregator: ScanAggregator
    poll: Callable[[], float]
    say: Callable[[str], None]
    confirmed: Callable[[], bool]

    def run(self, tag_names: Sequence[str], rest_s: float, *, walk: bool) -> BoardMeasurements:
        """Do all the steps. With `walk`, a person must carry the first tag."""
        tags = [self.aggregator.boards[Role.TAG, name] for name in tag_names]
        anchors = self.aggregator.anchors
        joining = [anchor for anchor in anchors if self.vehicle.anchors[anchor.name].heartbeat]
        found = BoardMeasurements(tags, anchors, tags + joining)

        self.say('Waiting for the boards...')
        self._wait(CONNECT_S, lambda: not any(math.isnan(b.reported_s) for b in found.linked))
        present = [tag for tag in tags if not math.isnan(tag.reported_s)]
        if not present:
            return found
        self.say(f'Measuring for {rest_s / 60:g} min. Do not move the tags or the doors.')
        found.at_rest = self._record(present, rest_s)
        if walk and tags[0] in present and anchors:
            for place, instruction in PLACES.items():
                found.carried[place] = self._hold(tags[0], instruction)
        self.say('Asking the boards for their free memory, and the tags to join again...')
        self._read_memory(found.linked)
        for tag in present:  # one at a time, so that one tag does not slow another
            if not self.vehicle.tags[tag.name].serial:
                found.rejoin_s[tag.name] = self._rejoin(tag)
        return found

    def _wait(self, limit_s: float, done: Callable[[], bool] = bool) -> None:
        """Let the boards run until `done`, or until the time is up."""
        for _ in self._scans(limit_s, done):
            pass

    def _scans(self, limit_s: float, done: Callable[[], bool] = bool) -> Iterator[Scan]:
        end_s = self.poll() + limit_s
        while not done() and (now := self.poll()) < end_s:
            yield from self.aggregator.pop_batch(now).scans

    def _record(self, tags: list[BoardState], duration_s: float) -> dict[str, TagRounds]:
        rows = {tag.name: array('d') for tag in tags}
        for scan in self._scans(duration_s):
            if scan.tag in rows and not scan.backlog and NOT_MEASURED not in scan.status:
                rows[scan.tag].extend([scan.steady_s, *scan.rssi_dbm])
        width = 1 + len(self.aggregator.anchors)
        tables = {name: np.frombuffer(values).reshape(-1, width) for name, values in rows.items()}
        return {name: TagRounds(duration_s, t[:, 0], t[:, 1:]) for name, t in tables.items()}

    def _hold(self, tag: BoardState, instruction: str) -> TagRounds:
        text = instruction.format(tag=tag.name, anchor=self.aggregator.anchors[0].name)
        self.say(f'{text} Then press Enter.')
        while not self.confirmed():
            self._wait(0.1)
        self.say(f'Move it slowly from side to side, by about 10 cm, for {HOLD_S:g} s.')
        return self._record([tag], HOLD_S)[tag.name]

    def _read_memory(self, boards: list[BoardState]) -> None:
        asked = [board for board in boards if not math.isnan(board.reported_s)]
        for board in asked:
            board.requests.append(Request.MEMORY)
        self._wait(ANSWER_S, lambda: all(board.free_bytes for board in asked))

    def _rejoin(self, tag: BoardState) -> float:
        """Return the seconds from the request to the first usable round of a new session."""
        if tag.free_bytes is None:  # its firmware does not know requests
            return math.nan
        old, start_s = tag.session, self.poll()
        tag.requests.append(Request.REJOIN)
        self._wait(REJOIN_S, lambda: tag.session not in (old, None))
        joined_s = self.poll()
        self._wait(REJOIN_S - (joined_s - start_s), lambda: tag.heard_s > joined_s)
        is_back = tag.session is not old and tag.heard_s > joined_s
        return tag.heard_s - start_s if is_back else math.inf
