"""Distances on the earth, taken as a sphere. That is right to 0.6%."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rssi_common.events import Position

EARTH_RADIUS_M = 6_371_000.0
SPACING_M = 20.0
MAX_INDEXED_POINTS = 1_000_000  # a route of over 20,000 km gets a wider spacing

Point = tuple[float, float, float]


def point_of(position: Position) -> Point:
    """Return metres from the earth's centre. These have no date line, and no poles."""
    latitude, longitude = math.radians(position.latitude_deg), math.radians(position.longitude_deg)
    from_axis = EARTH_RADIUS_M * math.cos(latitude)
    north = EARTH_RADIUS_M * math.sin(latitude)
    return from_axis * math.cos(longitude), from_axis * math.sin(longitude), north


def offset_m(start: Position, end: Position) -> complex:
    """Return the way between two positions that are close together, as east + north * 1j."""
    east_deg = (end.longitude_deg - start.longitude_deg + 180) % 360 - 180
    east_deg *= math.cos(math.radians(start.latitude_deg))
    return complex(east_deg, end.latitude_deg - start.latitude_deg) * math.radians(EARTH_RADIUS_M)


def leg_lengths_m(line: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the distance from each row of (latitude, longitude) to the next."""
    return np.linalg.norm(np.diff(_points(line), axis=0), axis=1)


def unwrapped(line: Sequence[Sequence[float]] | NDArray[np.float64]) -> NDArray[np.float64]:
    """Return rows of (latitude, longitude) whose longitudes go on past the date line."""
    rows = np.array(line, dtype=float)
    rows[:, 1] = np.unwrap(rows[:, 1], period=360)
    return rows


class RouteIndex:
    """A route as a k-d tree of points along it, so that a long one is quick to search."""

    def __init__(self, encoded: str) -> None:
        import polyline  # a vehicle without a route needs neither library
        from scipy.spatial import KDTree

        try:
            rows = unwrapped(polyline.decode(encoded))
        except (IndexError, OverflowError):
            raise ValueError('the route is not an encoded polyline') from None
        along = np.concatenate([[0], np.cumsum(leg_lengths_m(rows))])
        count = min(int(along[-1] / SPACING_M) + 2, MAX_INDEXED_POINTS)
        even = np.linspace(0, along[-1], count)
        samples = np.column_stack([np.interp(even, along, column) for column in rows.T])
        self._tree = KDTree(_points(samples), balanced_tree=False)
        self.ends = [point_of(Position(*rows[end])) for end in (0, -1)]

    def distance_m(self, point: Point) -> float:
        """Return the distance to the route. It is too long by at most half the spacing."""
        return float(self._tree.query(point)[0])


def _points(line: NDArray[np.float64]) -> NDArray[np.float64]:
    latitude, longitude = np.radians(line).T
    east_west = np.cos(latitude) * np.array([np.cos(longitude), np.sin(longitude)])
    return EARTH_RADIUS_M * np.column_stack([*east_west, np.sin(latitude)])
