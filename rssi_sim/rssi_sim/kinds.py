"""What happens to a package: twelve kinds of shipment that must stay quiet, and nine thefts.

Published figures depend on the order of the kinds and of their random draws; a test pins both.
"""

from collections.abc import Callable

import numpy as np

from rssi_sim import cargo
from rssi_sim.episode import Episode
from rssi_sim.truck import MARGIN_M, SILL_ANCHOR, doorway, far_away

Kind = Callable[[Episode], None]

BENIGN_S = 360
THEFT_S = 420
LATE_S = 1800


def parked(episode: Episode) -> None:
    """Leave the package alone."""


def driving(episode: Episode) -> None:
    """Shake it on the road."""
    episode.drive()


def loading(episode: Episode) -> None:
    """Open the doors and work on other cargo."""
    episode.open_up()


def by_door(episode: Episode) -> None:
    """Stow it next to the sill, and open the doors."""
    episode.scene.position[:, 0] = episode.rng.uniform(MARGIN_M, 0.4)
    episode.open_up()


def restacked(episode: Episode) -> None:
    """Carry it to another place in the box."""
    episode.move(episode.open_up(), episode.rng.uniform(0.3, 1.4), episode.inside_spot())


def to_the_sill(episode: Episode) -> None:
    """Carry it to the door as a thief would, hold it there, and put it back."""
    rng, (_, y, z) = episode.rng, episode.inside_spot()
    speed = rng.uniform(0.6, 1.4)
    arrived = episode.move(episode.open_up(), speed, np.array([rng.uniform(MARGIN_M, 0.4), y, z]))
    episode.move(arrived + rng.uniform(2, 10), speed, episode.inside_spot())


def covered(episode: Episode) -> None:
    """Stack other cargo on it."""
    rng = episode.rng
    episode.weaken(episode.open_up(), 3, rng.uniform(2, 8) + rng.uniform(0, 4, episode.links))


def slide(episode: Episode) -> None:
    """Let it fall and slide across the floor while driving."""
    episode.drive()
    target = episode.inside_spot()
    target[2] = episode.truck.floor + 0.15
    episode.move(episode.rng.uniform(30, 300), 1.5, target, by_hand=False)


def _any_activity(episode: Episode) -> None:
    (driving, loading)[episode.rng.integers(2)](episode)


def anchor_dead(episode: Episode) -> None:
    """Let one anchor fail."""
    _any_activity(episode)
    episode.kill_anchor(int(episode.rng.integers(episode.anchors)), episode.rng.uniform(20, 240))


def other_tag(episode: Episode) -> None:
    """Use a tag that is 6 dB stronger or weaker."""
    _any_activity(episode)
    episode.scene.loss += episode.rng.choice([-6, 6])


def interference(episode: Episode) -> None:
    """Lose many beacons and rounds, in three bursts."""
    _any_activity(episode)
    for start in episode.rng.uniform(20, 330, 3):
        burst = episode.during(start, episode.rng.uniform(5, 30))
        episode.scene.beacon_loss[burst] = episode.rng.uniform(0.3, 0.7)
        episode.scene.round_loss[burst] = episode.rng.uniform(0.1, 0.3)


def reconnect(episode: Episode) -> None:
    """Drop the link for 3 to 9 s."""
    _any_activity(episode)
    outage = episode.during(episode.rng.uniform(30, 330), episode.rng.uniform(3, 9))
    episode.scene.round_loss[outage] = 1


def walk_out(episode: Episode, after: float = 0) -> None:
    """Carry it off."""
    rng = episode.rng
    episode.move(episode.open_up(after), rng.uniform(0.6, 1.4), *episode.doorway(), far_away(rng))


def late_walk_out(episode: Episode) -> None:
    """Carry it off after half an hour on the road."""
    episode.drive()
    walk_out(episode, after=LATE_S)


def creep(episode: Episode) -> None:
    """Ease it out at a few centimetres a second."""
    rng = episode.rng
    episode.scene.position[:, 0] = rng.uniform(0.3, 1.2)
    _, outside = doorway(episode.scene.position[0])
    episode.move(episode.open_up(), rng.uniform(0.02, 0.05), outside, far_away(rng), by_hand=False)


def set_down(episode: Episode) -> None:
    """Leave it on the ground, 0.5 to 2 m behind the doors."""
    rng = episode.rng
    spot = np.array([-rng.uniform(0.5, 2), rng.uniform(-1, 1) * episode.truck.width / 2, 0.2])
    episode.move(episode.open_up(), rng.uniform(0.5, 1), *episode.doorway(), spot)


def tail_lift(episode: Episode) -> None:
    """Leave it level with the floor, 0.3 to 0.8 m past the sill."""
    within, _ = episode.doorway()
    start, speed = episode.open_up(), episode.rng.uniform(0.3, 0.8)
    lift = np.array([-episode.rng.uniform(0.3, 0.8), within[1], episode.truck.floor + 0.15])
    episode.move(start, speed, within, lift)


def dropped(episode: Episode) -> None:
    """Let it slide out of the moving truck."""
    episode.drive()
    within, (x, y, _) = episode.doorway()
    fallen = episode.move(episode.open_up(), 1.0, within, np.array([x, y, 0.2]), by_hand=False)
    episode.move(fallen, episode.rng.uniform(3, 15), np.array([-3000, y, 0.2]), by_hand=False)


def bagged(episode: Episode) -> None:
    """Wrap it in shielding in the box, which is when the theft starts, and carry it off."""
    rng = episode.rng
    wrapped = episode.wrapped_s = episode.open_up()
    episode.scene.loss += episode.ramp(wrapped, cargo.WRAPPING_S)[:, None] * cargo.bag_loss(rng)
    episode.move(wrapped + rng.uniform(10, 30), 1.0, *episode.doorway(), far_away(rng))


def anchor_dead_theft(episode: Episode) -> None:
    """Carry it off after an anchor has failed."""
    walk_out(episode)
    anchor = int(episode.rng.integers(episode.anchors))
    episode.kill_anchor(anchor, episode.rng.uniform(0, episode.door_times[0]))


def blinded(episode: Episode) -> None:
    """Disable the anchor nearest to the sill, then set the package down outside."""
    set_down(episode)
    episode.kill_anchor(SILL_ANCHOR if episode.anchors > SILL_ANCHOR else 0, episode.door_times[0])


BENIGN: tuple[Kind, ...] = (
    *(parked, driving, loading, by_door, restacked, to_the_sill, covered, slide),
    *(anchor_dead, other_tag, interference, reconnect),
)
THEFTS: tuple[Kind, ...] = (
    *(walk_out, late_walk_out, creep, set_down, tail_lift, dropped, bagged),
    *(anchor_dead_theft, blinded),
)
