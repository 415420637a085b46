"""The check for lost anchors, from what the tags hear and from the anchors' heartbeats."""

import math
from collections.abc import Iterable, Mapping, Sequence

from movement_detector.custody.conditions import Conditions
from movement_detector.custody.package import PackageGuard
from rssi_common.causes import Cause, Level

UNHEARD_S = 4.0
HEARTBEAT_S = 6.0
# Anchors take this long to rejoin an access point that was lost, so none is missed until then.
REJOIN_S = 30.0


def missed_anchors(packages: Iterable[PackageGuard], names: Sequence[str], now: float) -> list[str]:
    """Return those of the model's anchors that some guarded tag was hearing well and has lost."""
    bits = 0
    for package in packages:
        if package.tag_state.lost_anchors and package.tag_state.is_reporting(now):
            bits |= package.tag_state.lost_anchors
    return [name for index, name in enumerate(names) if bits >> index & 1]


class AnchorMonitor:
    """The source of the `anchor_lost` fault, live or from a file.

    An anchor that any tag hears is not lost.
    """

    def __init__(self, conditions: Conditions, first_heartbeat_s: float) -> None:
        self._conditions = conditions
        self.lost_at: dict[str, float] = {}
        self.dead: set[str] = set()  # lost, with no heartbeat either
        self._first_heartbeat_s = first_heartbeat_s
        self._heard_at: dict[str, float] = {}
        self._network_since = math.inf

    def on_heard(self, anchors: Iterable[str], now: float) -> None:
        self._heard_at.update(dict.fromkeys(anchors, now))

    def on_outage(self) -> None:
        """Give the anchors time to rejoin after an outage on our side."""
        self._network_since = math.inf

    def review(
        self,
        now: float,
        anchors: Mapping[str, bool],
        missed: Sequence[str],
        heartbeat_age_s: Mapping[str, float],
    ) -> None:
        """Raise and end the faults. `anchors` says of each whether it sends a heartbeat."""
        beating = {name for name, age in heartbeat_age_s.items() if age < HEARTBEAT_S}
        network_works = any(age < HEARTBEAT_S / 2 for age in heartbeat_age_s.values()) or any(
            now - at < UNHEARD_S * 0.75 for at in self._heard_at.values()
        )
        self._network_since = min(self._network_since, now) if network_works else math.inf
        for name, has_heartbeat in anchors.items():
            age_s, up_s = heartbeat_age_s.get(name, math.nan), now - self._network_since
            timeout_s = self._first_heartbeat_s if math.isnan(age_s) else REJOIN_S
            has_rejoined = age_s <= up_s
            stopped = has_heartbeat and (has_rejoined or up_s > timeout_s)
            if now - self._heard_at.get(name, -math.inf) < UNHEARD_S:
                self.lost_at.pop(name, None)
            elif name in missed or (stopped and name not in beating):
                self.lost_at.setdefault(name, now)
            elif name in beating:
                self.lost_at.pop(name, None)
        self.lost_at = {name: at for name, at in self.lost_at.items() if name in anchors}
        self.dead = self.lost_at.keys() - beating
        faults = dict.fromkeys(self.lost_at, '')
        self._conditions.set_subjects(Level.FAULT, Cause.ANCHOR_LOST, now, faults)
