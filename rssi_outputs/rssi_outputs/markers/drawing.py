"""What RViz shows, as plain shapes. Positions are those of the vehicle file."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from rssi_common.overview import Overview, PackageLine, Standing
from rssi_common.readings import INTERIOR
from rssi_common.vehicle import Box, Vehicle

Triple = tuple[float, float, float]
Colour = tuple[float, float, float, float]

COLOURS: dict[Standing, Colour] = {
    Standing.ALARM: (0.9, 0.1, 0.1, 1.0),
    Standing.MISSING: (1.0, 0.4, 0.1, 1.0),
    Standing.WARNING: (1.0, 0.75, 0.1, 1.0),
    Standing.UNGUARDED: (0.55, 0.65, 0.8, 1.0),
    Standing.SECURE: (0.2, 0.75, 0.4, 1.0),
}
_WALLS: Colour = (0.8, 0.8, 0.8, 0.15)
_ANCHOR: Colour = (0.3, 0.55, 1.0, 1.0)
_AREA_M = 1.5  # the side of a region outside the box


@dataclass(frozen=True)
class Shape:
    """A cube, or with `text` a label whose letters are `size[2]` high."""

    group: str
    centre: Triple
    size: Triple
    colour: Colour
    text: str = ''


def draw(vehicle: Vehicle, overview: Overview) -> Iterator[Shape]:
    """Yield the box, the headline above it, the anchors, and each package in its region."""
    box = vehicle.box
    middle, roof = box.length_m / 2, box.floor_m + box.height_m
    size = box.length_m, box.width_m, box.height_m
    yield Shape('box', (middle, 0, roof - box.height_m / 2), size, _WALLS)
    colour = COLOURS[overview.standing]
    yield Shape('answer', (middle, 0, roof + 0.7), (0, 0, 0.4), colour, overview.headline.upper())
    for name, anchor in vehicle.anchors.items():
        if anchor.position_m:
            x, y, z = anchor.position_m
            faulty = name in overview.faulty_anchors
            colour = COLOURS[Standing.WARNING] if faulty else _ANCHOR
            yield from _labelled('anchors', (x, y, z), 0.08, colour, name + ': fault' * faulty)
    regions = sorted({line.region for line in overview.packages})
    for row, region in enumerate(regions):
        lines = [line for line in overview.packages if line.region == region]
        yield from _packages(sorted(lines, key=lambda line: line.number), *_area(box, region, row))


def _area(box: Box, region: str, row: int) -> tuple[Triple, float, float]:
    """Return the middle of a region's floor, its length and its width."""
    middle, beside = box.length_m / 2, box.width_m / 2 + _AREA_M
    if region == INTERIOR:
        return (middle, 0, box.floor_m), box.length_m, box.width_m
    known = {
        'rear': (-_AREA_M, 0),
        'left': (middle, beside),
        'right': (middle, -beside),
        'front': (box.length_m + 2 * _AREA_M, 0),
    }
    x, y = known.get(region, (-(3 + row) * _AREA_M, 0))
    return (x, y, 0), _AREA_M, _AREA_M


def _packages(
    lines: list[PackageLine], floor: Triple, length: float, width: float
) -> Iterator[Shape]:
    rows = math.ceil(math.sqrt(len(lines)))
    side = min(0.3, 0.7 * min(length, width) / rows)
    shares = [(index + 0.5) / rows - 0.5 for index in range(rows)]
    for line, (along, across) in zip(lines, product(shares, shares), strict=False):
        centre = floor[0] + along * length, floor[1] + across * width, floor[2] + side / 2
        text = line.name
        if line.standing is not Standing.SECURE:
            text += (
                f'\n{line.standing.value.upper()}: {line.text}\n{line.region or "place unknown"}'
            )
        yield from _labelled('packages', centre, side, COLOURS[line.standing], text)


def _labelled(group: str, centre: Triple, side: float, colour: Colour, text: str) -> list[Shape]:
    above = centre[0], centre[1], centre[2] + side / 2 + 0.15
    return [
        Shape(group, centre, (side, side, side), colour),
        Shape(f'{group}/labels', above, (0, 0, 0.1), colour, text),
    ]
