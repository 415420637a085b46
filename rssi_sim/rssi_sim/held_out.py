"""Harmless disturbances for testing only. Never tune the method or its priors on these.

The sizes are estimates.
"""

import numpy as np

from rssi_sim import kinds
from rssi_sim.episode import Episode
from rssi_sim.radio import wander
from rssi_sim.truck import INSIDE_ANCHORS, OUTSIDE_ANCHORS, SILL_ANCHORS, WALL_ANCHORS


def forklift(episode: Episode) -> None:
    """Drive a forklift up to the sill every 15 to 40 s. Its steel mirrors the sill anchors."""
    episode.open_up()
    rng, (opened_s, shut_s) = episode.rng, episode.door_times
    for when in np.arange(opened_s + 5, shut_s - 15, rng.uniform(15, 40)):
        loss_db = episode.only(INSIDE_ANCHORS, rng.uniform(-1, 4, INSIDE_ANCHORS.stop))
        loss_db -= episode.only(SILL_ANCHORS, rng.uniform(3, 9))
        episode.weaken(when, 2, loss_db)
        episode.weaken(when + rng.uniform(4, 12), 2, -loss_db)


def knocked(episode: Episode) -> None:
    """Knock one anchor's antenna during loading, so that it gains or loses 6 to 12 dB for good."""
    when, rng = episode.open_up(), episode.rng
    anchor = rng.integers(episode.anchors)
    change_db = rng.choice([-1, 1]) * rng.uniform(6, 12)
    episode.weaken(when, 0.2, episode.only(slice(anchor, anchor + 1), change_db))


def traffic(episode: Episode) -> None:
    """Drive beside other trucks, which reflect 5 to 15 dB more of one wall anchor into the box."""
    episode.drive()
    rng = episode.rng
    for when in rng.uniform(20, 330, 6):
        wall = rng.integers(WALL_ANCHORS.start, WALL_ANCHORS.stop)
        gain_db = episode.only(slice(wall, wall + 1), rng.uniform(5, 15))
        gain_db += episode.only(SILL_ANCHORS, rng.uniform(0, 5))
        episode.weaken(when, 1, -gain_db)
        episode.weaken(when + rng.uniform(2, 30), 1, gain_db)


def hugged(episode: Episode) -> None:
    """Restack it against the chest. The body takes 6 to 14 dB from about half of the anchors."""
    rng, start = episode.rng, episode.open_up()
    arrived = episode.move(start, rng.uniform(0.3, 1), episode.inside_spot(), by_hand=False)
    body_db = (rng.random(episode.links) < 0.5) * rng.uniform(6, 14, episode.links)
    episode.weaken(start - 1, 1, body_db)
    episode.weaken(arrived + rng.uniform(0, 3), 1, -body_db)


def soaked(episode: Episode) -> None:
    """Let the packaging soak up rain, which takes 6 to 14 dB over minutes, and restack it."""
    kinds.restacked(episode)
    rng = episode.rng
    water_db = rng.uniform(6, 14) * rng.uniform(0.7, 1.3, episode.links)
    episode.weaken(episode.door_times[0], rng.uniform(60, 200), water_db)


def windy(episode: Episode) -> None:
    """Stow it next to the sill, and let the wind swing the open doors."""
    kinds.by_door(episode)
    rng, scene = episode.rng, episode.scene
    swing = wander(rng, episode.time.shape, 0.93)
    scene.loss += (scene.doors * swing)[:, None] * episode.only(OUTSIDE_ANCHORS, rng.uniform(1, 3))
    scene.doors = scene.doors * np.clip(0.6 + 0.5 * swing, 0, 1)


def brownout(episode: Episode) -> None:
    """Let the anchors' supply sag while the engine starts, so that all lose 4 to 10 dB."""
    episode.drive()
    rng = episode.rng
    for when in rng.uniform(20, 330, 3):
        sag_db = rng.uniform(4, 10) + rng.normal(0, 1, episode.links)
        episode.weaken(when, 0.2, sag_db)
        episode.weaken(when + rng.uniform(1, 5), 3, -sag_db)


def toppled(episode: Episode) -> None:
    """Let it fall off its stack while driving, slide away, and land on its other side."""
    episode.drive()
    rng, target = episode.rng, episode.inside_spot()
    target[2] = episode.truck.floor + 0.15
    landed = episode.move(rng.uniform(30, 300), 1.5, target, by_hand=False)
    episode.weaken(landed, 0.4, rng.uniform(0, 3) + rng.normal(0, 3, episode.links))


BENIGN = forklift, knocked, traffic, hugged, soaked, windy, brownout, toppled
