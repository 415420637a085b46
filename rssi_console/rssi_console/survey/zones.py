"""The parts of a vehicle that a survey visits, and the spots within them.

Positions are in metres from the ground below the middle of the sill: x forward, y left, z up.
"""

import math
from dataclasses import dataclass

from rssi_common.readings import INTERIOR
from rssi_common.vehicle import Box

Span = tuple[float, float]
Spot = tuple[float, float, float]

WALL_M = 0.2  # kept from walls and from the sill, so that a slip cannot change the region
REACH_M = 1.2  # above the floor

# The spots that each place needs with the doors shut, and then open, in the order of the visit.
# It ends in the box, where an anchor that has died since is noticed and the walk-out test begins.
_SHUT = {'left': 5, 'right': 5, 'behind': 6, 'sill-in': 8, 'box-rear': 8, 'box-front': 10}
_OPEN = {
    'box-front': 12,
    'sill-in': 24,
    'sill-out': 32,
    'behind': 12,
    'far': 14,  # open doors pour the signal straight back, so this reads much like the inside
    'left': 5,
    'right': 5,
    'box-rear': 14,
}


@dataclass(frozen=True)
class Zone:
    """A place with the doors in one state. Moving about in it never changes the label."""

    name: str
    place: str  # completes "Carry the tag ..."
    region: str
    doors_open: bool
    x: Span
    y: Span
    z: Span
    quota: int  # of spots
    may_be_silent: bool  # the tag's link need not reach this far

    @property
    def area(self) -> str:
        """The name of the zones in which each anchor is about as strong as in this one."""
        return 'far' if self.name.startswith('far') else self.region

    def nearest_to_box(self, spot: Spot) -> Spot:
        """Return a spot of an outside zone, moved to the zone's edge beside the box."""
        x, y, z = spot
        return (self.x[1], y, z) if self.region == 'rear' else (x, min(self.y, key=abs), z)

    def spots(self, first: int, count: int) -> list[Spot]:
        """Return spots that fill the gaps which the `first` ones left, as a short walk."""
        ahead = [self._spot(index) for index in range(first, first + count)]
        walk = [min(ahead, key=lambda spot: spot[1])]
        while len(walk) < count:
            ahead.remove(walk[-1])
            walk.append(min(ahead, key=lambda spot: math.dist(spot, walk[-1])))
        return walk

    def _spot(self, index: int) -> Spot:
        # Steps of irrational length spread evenly however many are taken.
        steps = (0.8191725, 0.6710436, 0.5497005)
        x, y, z = (
            low + (high - low) * ((0.5 + step * index) % 1)
            for (low, high), step in zip((self.x, self.y, self.z), steps, strict=True)
        )
        return x, y, z


def zones_of(box: Box) -> dict[str, Zone]:
    """Return the zones in the order of the visit, which changes the doors only three times.

    Most spots go to the doorway with the doors open: there inside and outside are most alike, and
    every removal passes through it.
    """
    side, front = box.width_m / 2, box.length_m - WALL_M
    across, behind = (WALL_M - side, side - WALL_M), (-side - 0.3, side + 0.3)
    sill = min(0.7, box.length_m / 3 + WALL_M / 2)
    middle = (sill + front) / 2
    beside = (side + 0.3, side + 3.0)
    places: dict[str, tuple[str, str, Span, Span]] = {
        'box-front': ('into the front half of the box', INTERIOR, (middle, front), across),
        'box-rear': ('into the rear half of the box', INTERIOR, (sill, middle), across),
        'sill-in': ('into the box, just inside the sill', INTERIOR, (WALL_M, sill), across),
        'sill-out': ('behind the truck, just outside the sill', 'rear', (-0.9, -0.25), across),
        'behind': ('1 to 2 m behind the truck', 'rear', (-2.2, -0.9), behind),
        'far': ('2 to 9 m straight behind the truck', 'rear', (-9.0, -2.2), (-side, side)),
        'left': ('to the left of the box', 'left', (WALL_M, front), beside),
        'right': ('to the right of the box', 'right', (WALL_M, front), (-beside[1], -beside[0])),
    }
    inside_z = (box.floor_m + 0.15, box.floor_m + min(REACH_M, box.height_m - WALL_M))
    outside_z = (0.2, min(2.0, box.floor_m + REACH_M))
    zones = {}
    for doors_open, quotas in ((False, _SHUT), (True, _OPEN)):
        for key, quota in quotas.items():
            place, region, x, y = places[key]
            name = f'{key}-{"open" if doors_open else "shut"}'
            z = inside_z if region == INTERIOR else outside_z
            in_reach = region == INTERIOR or (doors_open and key == 'sill-out')
            zones[name] = Zone(name, place, region, doors_open, x, y, z, quota, not in_reach)
    return zones


ZONE_REGIONS = {name: zone.region for name, zone in zones_of(Box()).items()}  # for any box
