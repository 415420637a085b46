"""Which anchors are lost, by what all the tags hear and by the anchors' own heartbeats."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence

from rssi_common.boards import Anchor

UNHEARD_S = 4.0
HEARTBEAT_S = 6.0
# Boards take this long to rejoin an access point that was lost, so none is missed until then.
REJOIN_S = 10.0


def named_bits(bits: int, names: Sequence[str]) -> list[str]:
    """Return the names whose bits are set."""
    return [name for index, name in enumerate(names) if bits >> index & 1]


class AnchorMonitor:
    """An anchor that any tag hears is not lost."""

    def __init__(self, first_heartbeat_s: float) -> None:
        self.lost_at: dict[str, float] = {}
        self.dead: set[str] = set()  # lost, with no heartbeat either
        self._first_heartbeat_s = first_heartbeat_s
        self._heard_at: dict[str, float] = {}
        self._network_since = math.inf

    def hear(self, anchors: Iterable[str], now: float) -> None:
        self._heard_at.update(dict.fromkeys(anchors, now))

    def interrupt(self) -> None:
        """Give the anchors time to rejoin after an outage on our side."""
        self._network_since = math.inf

    def review(
        self,
        now: float,
        anchors: Mapping[str, Anchor],
        missed: Collection[str],
        heartbeat_age_s: Mapping[str, float],
    ) -> None:
        """`missed` are the anchors that some guarded tag was hearing well and has lost."""
        beating = {name for name, age in heartbeat_age_s.items() if age < HEARTBEAT_S}
        network_works = any(age < HEARTBEAT_S / 2 for age in heartbeat_age_s.values()) or any(
            now - at < UNHEARD_S * 0.75 for at in self._heard_at.values()
        )
        self._network_since = min(self._network_since, now) if network_works else math.inf
        for name, anchor in anchors.items():
            never = math.isnan(heartbeat_age_s.get(name, math.nan))
            patience_s = self._first_heartbeat_s if never else REJOIN_S
            stopped = anchor.heartbeat and now - self._network_since > patience_s
            if now - self._heard_at.get(name, -math.inf) < UNHEARD_S:
                self.lost_at.pop(name, None)
            elif name in missed or (stopped and name not in beating):
                self.lost_at.setdefault(name, now)
            elif name in beating:
                self.lost_at.pop(name, None)
        self.lost_at = {name: at for name, at in self.lost_at.items() if name in anchors}
        self.dead = self.lost_at.keys() - beating
