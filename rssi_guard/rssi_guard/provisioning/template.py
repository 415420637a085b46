"""The text of a new vehicle file."""

import json
import secrets
from collections.abc import Mapping, Sequence

from rssi_common.vehicle import VERSION, Box

_TEXT = """\
# One vehicle of rssi-guard. Paths count from this file. docs/reference.md lists every key.
version: {version}
name: {name}
model: {model}

box:  # the cargo box, for drawing and for the guided survey
  length_m: {box.length_m}
  width_m: {box.width_m}
  height_m: {box.height_m}
  floor_m: {box.floor_m}

network:  # the vehicle's access point; its password is in keys/wifi-password
  ssid: {ssid}
  address: {address}  # of this computer
  channel: 6

anchors:  # x forward from the door sill, y left from the middle, z up from the ground
{anchors}
tags:  # `rssi-guard provision` adds to these
{tags}
packages:  # `rssi-guard manifest` adds to these; a tag without a package is a spare
{packages}"""


def suggested_places(box: Box) -> list[list[float]]:
    """Return six places inside the box, one on each outer wall, and two under the sill."""
    inner, outer = box.width_m / 2 - 0.08, box.width_m / 2 + 0.08
    roof = box.floor_m + box.height_m
    left = [
        (0.15, inner, roof - 0.2),
        (box.length_m / 2, inner, roof - box.height_m / 2),
        (box.length_m - 0.15, inner, roof - 0.2),
        (0.4 * box.length_m, outer, roof - 0.3),
    ]
    places = [(x, side * y, z) for x, y, z in left for side in (1, -1)]
    places += [(0.05, y, max(box.floor_m - 0.25, 0.0)) for y in (0.0, -0.35 * box.width_m)]
    return [[round(metres, 2) for metres in place] for place in places]


def vehicle_text(
    name: str, model: str, box: Box, anchors: Sequence[str], tags: int, *, simulated: bool
) -> str:
    """Return a vehicle file. Only anchors with our usual names get our suggested places."""
    places = {f'ap{number}': place for number, place in enumerate(suggested_places(box), 1)}
    entries = {anchor: _anchor_entry(place, box, simulated) for anchor, place in places.items()}
    numbers = range(1, tags + 1)
    return _TEXT.format(
        version=VERSION,
        name=_quoted(name),
        model=_quoted(model),
        box=box,
        ssid=f'guard-{secrets.token_hex(3)}',  # so that no board joins another vehicle's
        address='127.0.0.1' if simulated else '10.42.0.1',
        anchors=_entries({anchor: entries.get(anchor, '') for anchor in anchors}),
        tags=_entries({f'tag{number}': '' for number in numbers}),
        packages=_entries({f'package{number}': f'{{tag: tag{number}}}' for number in numbers}),
    )


def _anchor_entry(place: list[float], box: Box, simulated: bool) -> str:
    """Tags hear an inside anchor all the time, so it needs no place on the access point."""
    inside = abs(place[1]) < box.width_m / 2 and place[2] >= box.floor_m
    return f'{{position_m: {place}{", heartbeat: false" if inside and not simulated else ""}}}'


def _entries(values: Mapping[str, str]) -> str:
    return ''.join(f'  {_quoted(key)}: {value}'.rstrip() + '\n' for key, value in values.items())


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)  # JSON's strings are YAML's too
