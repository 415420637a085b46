"""Simulated surveys, and simulated shipments with their truth."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from tqdm import trange

from rssi_common.errors import UserError
from rssi_common.readings import Readings
from rssi_common.scoring import Truth
from rssi_sim.episode import Episode
from rssi_sim.kinds import BENIGN_S, LATE_S, THEFT_S, Kind, late_walk_out
from rssi_sim.radio import RATE, Scene, measure
from rssi_sim.suites import THEFTS, USUAL, Suite
from rssi_sim.truck import MARGIN_M, REGIONS, Truck, anchor_names

PAPER_POINTS = 7079  # the 70% that the paper trains on
ROUNDS_PER_POINT = 20
SURVEYED = REGIONS[:4]  # the paper leaves out the front
TRIES = 1000
WATCH_S = 120  # how long a theft is followed after its start


@dataclass(frozen=True)
class SimulatedShipment:
    """One package's readings, as one point, and what really happened."""

    readings: Readings
    truth: Truth


def _survey_point(rng: Generator, truck: Truck, anchors: int, region: str) -> NDArray[np.float32]:
    """Try places in this region until one is within the link's reach."""
    links = truck.links(anchors)
    for _ in range(TRIES):
        scene = Scene.still(truck.survey_spot(rng, region), ROUNDS_PER_POINT, links)
        scene.doors += rng.integers(2)
        scene.stir += 0.05 * scene.time
        scene.loss += rng.uniform(0, 3, links)
        rssi = measure(rng, truck, scene)[:, :anchors]
        if np.isfinite(rssi).any(axis=1).mean() >= 0.5:
            return rssi
    raise UserError(f'vehicle {truck.name}: no signal reaches the region {region!r}')


def survey(truck: Truck, anchors: int, points: int = PAPER_POINTS, seed: int = 0) -> Readings:
    """Hold one tag still at each point of an empty truck, with the doors open at half of them."""
    rng = np.random.default_rng(seed)
    rssi = np.empty((points, ROUNDS_PER_POINT, anchors), np.float32)
    for index in trange(points, unit='point', delay=2, leave=False):
        rssi[index] = _survey_point(rng, truck, anchors, SURVEYED[index % len(SURVEYED)])
    point = np.arange(points, dtype=np.int32).repeat(ROUNDS_PER_POINT)
    return Readings(
        anchors=anchor_names(anchors),
        points=tuple(map(str, range(points))),
        regions=SURVEYED[:points],
        point=point,
        time_s=np.tile(np.arange(ROUNDS_PER_POINT) / RATE, points),
        region=point % np.int32(len(SURVEYED)),
        rssi=rssi.reshape(-1, anchors),
    )


def play(
    kind: Kind,
    rng: Generator,
    truck: Truck,
    anchors: int,
    point: str = '0',
    overlay: Kind | None = None,
) -> SimulatedShipment:
    """Return one shipment of this kind, with the overlay's disturbance added."""
    length_s = THEFT_S + LATE_S * (kind is late_walk_out) if kind in THEFTS else BENIGN_S
    episode, seconds = Episode(rng, truck, anchors, length_s), float(length_s)
    kind(episode)
    if overlay:
        overlay(episode)
    theft_s = earliest_s = None
    if kind in THEFTS:
        x = episode.scene.position[:, 0]
        theft_s = episode.wrapped_s or float(episode.time[(x < 0).argmax()])
        earliest_s = episode.wrapped_s or float(episode.time[(x < MARGIN_M).argmax()])
        seconds = theft_s + WATCH_S
    kept = slice(round(seconds * RATE))
    time_s = episode.time[kept]
    readings = Readings(
        anchors=anchor_names(anchors),
        points=(point,),
        regions=REGIONS,
        point=np.zeros(len(time_s), np.int32),
        time_s=time_s,
        region=truck.region(episode.scene.position[kept]),
        rssi=measure(rng, truck, episode.scene)[kept, :anchors],
    )
    moments = theft_s, earliest_s, episode.door_open_s, episode.door_shut_s, episode.anchor_dead_s
    tenths = [None if moment is None else round(moment, 1) for moment in moments]
    return SimulatedShipment(readings, Truth(point, kind.__name__, len(time_s) / RATE, *tenths))


def mix(benign_hours: float, thefts: int, suite: Suite = USUAL) -> list[Kind]:
    """Return at least these hours, spread evenly over the benign kinds, and `thefts` of each."""
    each = math.ceil(round(benign_hours * 3600 / BENIGN_S / len(suite.benign), 6))
    return [*suite.benign * each, *suite.thefts * thefts]


def shipments(
    truck: Truck, anchors: int, kinds: Sequence[Kind], seed: int, overlay: Kind | None = None
) -> Iterator[SimulatedShipment]:
    """Yield a shipment for each of `kinds`, in random order."""
    rng = np.random.default_rng(seed)
    for point, pick in enumerate(rng.permutation(len(kinds))):
        yield play(kinds[pick], rng, truck, anchors, str(point), overlay)
