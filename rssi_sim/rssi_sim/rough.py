"""A rougher world: things that happen to real loads, and the slow wander of real links.

The sizes are estimates. Published figures depend on the order of the random draws; a test pins it.
"""

import numpy as np

from rssi_sim import kinds
from rssi_sim.episode import Episode
from rssi_sim.radio import RATE, wander
from rssi_sim.truck import INSIDE_ANCHORS, OUTSIDE_ANCHORS, SILL_ANCHORS


def _at_a_dock(episode: Episode) -> None:
    """A wall a metre behind the open doors reflects the outer anchors into the box."""
    rng = episode.rng
    gain = episode.only(OUTSIDE_ANCHORS, rng.uniform(2, 6, episode.links - OUTSIDE_ANCHORS.start))
    gain += episode.only(SILL_ANCHORS, rng.uniform(2, 6))
    episode.scene.loss -= episode.scene.doors[:, None] * gain


def turned(episode: Episode) -> None:
    """Turn or tip a drum where it stands, so that its steel faces other anchors."""
    when = episode.open_up()
    episode.scene.stir += 0.5 * episode.ramp(when, 2)
    sigma_db = episode.only(INSIDE_ANCHORS, 3) + episode.only(OUTSIDE_ANCHORS, 5)
    episode.weaken(when, 2, episode.rng.normal(size=episode.links) * sigma_db)


def filled(episode: Episode) -> None:
    """Fill the box, which was surveyed empty, with five lots of cargo that absorbs."""
    episode.open_up()
    total_db = episode.rng.uniform(8, 16) + episode.rng.normal(0, 2, episode.links)
    opened_s, shut_s = episode.door_times
    for when in np.linspace(opened_s + 5, shut_s - 10, 5):
        episode.weaken(when, 4, total_db / 5)


def dock(episode: Episode) -> None:
    """Work on other cargo at a loading dock."""
    kinds.loading(episode)
    _at_a_dock(episode)


def dock_restacked(episode: Episode) -> None:
    """Carry it to another place in the box, at a loading dock."""
    kinds.restacked(episode)
    _at_a_dock(episode)


def crew(episode: Episode) -> None:
    """Let people work close to it: each link drops by 5 to 15 dB for seconds at a time."""
    kinds.loading(episode)
    rng, scene = episode.rng, episode.scene
    blocked = wander(rng, scene.loss.shape, 0.95) > 0.8
    scene.loss += scene.doors[:, None] * blocked * rng.uniform(5, 15, episode.links)


def overpack(episode: Episode) -> None:
    """Keep it in a cage or crate that takes 10 to 16 dB, and restack it."""
    kinds.restacked(episode)
    episode.scene.loss += episode.rng.uniform(10, 16) + episode.rng.normal(0, 1.5, episode.links)


def muddy(episode: Episode) -> None:
    """Leave it on the tail lift, while mud takes 10 to 16 dB from every anchor under the sill."""
    kinds.tail_lift(episode)
    episode.scene.loss += episode.only(SILL_ANCHORS, episode.rng.uniform(10, 16))


def foiled(episode: Episode) -> None:
    """Cover every anchor under the sill with foil, then set the package down outside."""
    kinds.set_down(episode)
    foil_db = episode.only(SILL_ANCHORS, episode.rng.uniform(12, 20))
    episode.weaken(episode.door_times[0] - 10, 2, foil_db)


def jammed(episode: Episode) -> None:
    """Set it down outside while the link is jammed for 8 s, short of the alarm for silence."""
    kinds.set_down(episode)
    crossed_s = episode.time[(episode.scene.position[:, 0] < 0).argmax()]
    episode.scene.round_loss[abs(episode.time - crossed_s) < 4] = 1


def into_a_van(episode: Episode) -> None:
    """Slide it into a van that is backed up to the doors. The two boxes echo as one."""
    kinds.tail_lift(episode)
    out = np.clip(-episode.scene.position[:, :1] / 0.3, 0, 1)
    sill_db = episode.only(SILL_ANCHORS, episode.rng.uniform(4, 10))
    episode.scene.loss += out * (episode.only(INSIDE_ANCHORS, -2.0) + sill_db)


def filled_theft(episode: Episode) -> None:
    """Carry it off from a box that has been full from the start."""
    kinds.walk_out(episode)
    episode.scene.loss += episode.rng.uniform(8, 16) + episode.rng.normal(0, 2, episode.links)


def slow_wander(episode: Episode) -> None:
    """Let each link drift and step by itself, and lose beacons in runs."""
    rng, shape = episode.rng, episode.scene.loss.shape
    size_db = rng.lognormal(0.2, 0.4) * rng.lognormal(0, 0.3, episode.links)
    drift = wander(rng, shape, np.exp(-1 / (RATE * rng.uniform(20, 200))))
    stepped = (rng.random(shape) < 30 / 3600 / RATE).cumsum(axis=0)
    steps = np.take_along_axis(rng.normal(size=(stepped.max() + 1, episode.links)), stepped, axis=0)
    episode.scene.loss += size_db * (drift + steps)
    episode.scene.beacon_loss[wander(rng, shape, 0.8) > 1.6] = 1


BENIGN = turned, filled, dock, dock_restacked, crew, overpack
THEFTS = muddy, foiled, jammed, into_a_van, filled_theft
