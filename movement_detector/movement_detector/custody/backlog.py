"""The check of whether rounds that arrived late show that a package was away."""

import math

BACKLOG_AWAY_S = 1.9

_LINK_GAP_S = 1.0


class BacklogCheck:
    """The late rounds of one tag.

    They are estimated without the tag's past. So they count only for a time that no live round
    covered, and only if several agree.
    """

    def __init__(self) -> None:
        # Live rounds ran up to `gap_from`, and after the latest gap from one time to another.
        self.gap_from = self._live_from = self._live_to = -math.inf
        self._away_since = math.inf

    def on_live(self, start: float, end: float, round_s: float) -> None:
        """Note that live rounds covered this time."""
        if start - self._live_to > _LINK_GAP_S + round_s:
            self.gap_from, self._live_from = self._live_to, start
        self._live_to = end

    def shows_away(self, at: float, away: bool) -> bool:
        """Note a late round, and return whether the package was surely away then."""
        if not away or self._live_from <= at <= self._live_to or at < self.gap_from:
            self._away_since = math.inf
        elif not 0 <= at - self._away_since <= 2 * BACKLOG_AWAY_S:
            self._away_since = at
        return at - self._away_since >= BACKLOG_AWAY_S
