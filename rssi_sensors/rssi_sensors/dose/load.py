"""What the detector knows about the load, as far as it bears on the count rate."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rssi_common.causes import Cause, Custody
from rssi_sensors.dose.half_lives import UNKNOWN_HALF_LIFE_S

if TYPE_CHECKING:
    from rssi_msgs import msg

_RELEASED = (Custody.RELEASED, Custody.SIGNED_OFF)
_ABOARD = (Custody.GUARDED, Custody.UNTAGGED, *_RELEASED)


@dataclass(frozen=True)
class Load:
    """The packages aboard, and what is being done with them."""

    packages: frozenset[str] = frozenset()
    half_life_s: float = UNKNOWN_HALF_LIFE_S  # the shortest
    released: bool = False  # an operator has allowed a package to be moved
    waiting: bool = False  # a listed package may be carried in at any time
    handled: bool = False  # the radio sees a package being moved


def load_from_message(state: msg.AlarmState, half_lives_s: Mapping[str, float]) -> Load:
    """Return the load that an alarm state shows, given each package's half-life by its name."""
    aboard = [each for each in state.packages if each.custody.value in _ABOARD]
    return Load(
        frozenset(each.name for each in aboard),
        min(
            (half_lives_s.get(each.name, UNKNOWN_HALF_LIFE_S) for each in aboard),
            default=UNKNOWN_HALF_LIFE_S,
        ),
        released=any(
            each.custody.value in _RELEASED
            or (each.custody.value == Custody.UNTAGGED and each.due and bool(state.stop))
            for each in aboard
        ),
        waiting=any(each.custody.value == Custody.WAITING for each in state.packages),
        handled=any(c.cause.name == Cause.HANDLED for each in aboard for c in each.conditions),
    )
