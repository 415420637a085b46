"""A ray-traced truck: its box, its anchors, and the mean path loss around it.

Positions are in metres from the ground below the middle of the sill: x forward, y left, z up.
"""

from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.interpolate import RegularGridInterpolator

from rssi_common.errors import UserError
from rssi_common.readings import INTERIOR

Floats = NDArray[np.float64]

DATA = Path(__file__).with_name('data')
MAPS_VERSION = 1
ANCHORS = 9  # the fewest that a maps file has, and that are simulated even if fewer are mounted
LAYOUTS = (6, 9, 10)  # inside; also on the walls and under the sill; with a second under the sill
INSIDE_ANCHORS, OUTSIDE_ANCHORS = slice(0, 6), slice(6, None)
SILL_ANCHOR = 8
WALL_ANCHORS, SILL_ANCHORS = slice(6, SILL_ANCHOR), slice(SILL_ANCHOR, None)
REGIONS = (INTERIOR, 'left', 'right', 'rear', 'front')
MARGIN_M = 0.2  # no benign package comes nearer to the sill than this


def anchor_names(count: int) -> tuple[str, ...]:
    """Return the names of the first anchors."""
    return tuple(f'ap{number}' for number in range(1, count + 1))


class Truck:
    """One of the built-in vehicles, by name, or any other by the path of its maps."""

    def __init__(self, name: str | Path = 'A') -> None:
        built_in = {path.stem.removeprefix('maps_'): path for path in sorted(DATA.glob('*.npz'))}
        path = built_in.get(str(name).upper(), Path(name))
        if not path.is_file():
            raise UserError(f'{name}: no such vehicle; give {", ".join(built_in)} or a maps file')
        self.name = path.stem.removeprefix('maps_')
        try:
            with np.load(path) as maps:
                if maps.get('version', MAPS_VERSION) != MAPS_VERSION:
                    raise UserError(f'{path}: this release reads only version {MAPS_VERSION} maps')
                self.length, self.width, self.height = map(float, maps['box'])
                self.floor = float(maps['floor'])
                self.anchor_positions: Floats = maps['anchors'].reshape(-1, 3)
                axes = maps['x'], maps['y'], maps['z']
                loss_db = np.moveaxis(maps['loss_half_db'], 0, 3) / 2
            self._shut_and_open = RegularGridInterpolator(axes, loss_db)
        except (BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
            raise UserError(f'{path}: not the maps of a vehicle') from error
        self._corners = np.array([(axis[0], axis[-1]) for axis in axes]).T
        rng = np.random.default_rng(list(self.name.encode()))
        self.anchor_gain = rng.normal(0, 1.5, len(self.anchor_positions))

    def links(self, anchors: int) -> int:
        """Return how many anchors are simulated when this many are mounted."""
        links, traced = max(anchors, ANCHORS), len(self.anchor_positions)
        if links > traced:
            raise UserError(f'vehicle {self.name}: its maps have {traced} anchors, not {links}')
        return links

    def region(self, position: Floats) -> NDArray[np.int32]:
        """Return the index into REGIONS of each position."""
        x, y, _ = position.T
        side = self.width / 2
        beyond = {'rear': x < 0, 'left': y > side, 'right': y < -side, 'front': x > self.length}
        indices = [REGIONS.index(name) for name in beyond]
        return np.select(list(beyond.values()), indices, REGIONS.index(INTERIOR)).astype(np.int32)

    def path_loss(self, position: Floats, doors: Floats) -> Floats:
        """Return dB for each position and anchor; `doors` runs from 0, shut, to 1, open."""
        moved = np.r_[True, np.diff(position, axis=0).any(axis=1)]  # most packages lie still
        spots = position[moved]
        on_map = spots.clip(*self._corners)
        off_map = 30 * np.log10(np.hypot(*spots.T[:2]).clip(1) / np.hypot(*on_map.T[:2]).clip(1))
        both = (self._shut_and_open(on_map) + off_map[:, None, None])[moved.cumsum() - 1]
        return both[:, 0] + (both[:, 1] - both[:, 0]) * doors[:, None]

    def inside_spot(self, rng: Generator) -> Floats:
        """Return a random place where a package may be stowed."""
        side = self.width / 2 - 0.2
        low = [MARGIN_M, -side, self.floor + 0.15]
        return rng.uniform(low, [self.length - 0.2, side, self.floor + 1.05])

    def survey_spot(self, rng: Generator, region: str) -> Floats:
        """Return a random place in the paper's areas: the box, 5 m beside it and 8 m behind it."""
        side, height = self.width / 2, rng.uniform(0.2, self.floor + 1.05)
        if region == INTERIOR:
            return self.inside_spot(rng)
        if region == 'rear':
            return np.array([-rng.uniform(0.2, 8), rng.uniform(-side - 1, side + 1), height])
        sign = 1 if region == 'left' else -1
        return np.array([rng.uniform(0, self.length), sign * (side + rng.uniform(0.2, 5)), height])


def doorway(position: Floats) -> tuple[Floats, Floats]:
    """Return the points just before and just past the sill, straight behind this position."""
    _, y, z = position
    return np.array([0.15, y, z]), np.array([-0.5, y, z])


def far_away(rng: Generator) -> Floats:
    """Return where a thief on foot is heading."""
    bearing = rng.uniform(-1.2, 1.2)
    return np.array([-200 * np.cos(bearing), 200 * np.sin(bearing), 1.0])
