"""Keep the anchors' clocks through a restart, so that old beacons stay old."""

import json
from pathlib import Path

from rssi_common.storage import write_atomic
from rssi_common.versioned import versioned_json
from rssi_common.yaml_file import read_bounded
from rssi_driver import wire
from rssi_driver.board import Board
from rssi_driver.clock import BoardClock

VERSION = 1
FILE_NAME = 'anchor_clocks.json'


def save_clocks(folder: Path, anchors: list[Board]) -> None:
    """Write the newest boot count and uptime of each anchor, under its public id."""
    clocks = {
        wire.anchor_id(anchor.enrolment.key).hex(): [clock.boot, clock.uptime_s]
        for anchor in anchors
        if anchor.enrolment.key and (clock := anchor.clock)
    }
    if clocks:
        content = json.dumps({'version': VERSION, 'clocks': clocks}).encode()
        write_atomic(folder / FILE_NAME, content, private=True)


def restore_clocks(folder: Path, anchors: list[Board], now: float) -> None:
    """Let each clock go on from where it was saved. The anchor itself can only be further on."""
    path = folder / FILE_NAME
    if not path.exists():
        return
    damaged = 'damaged, so the anchors start afresh'
    with versioned_json(path, read_bounded(path), VERSION, damaged) as stored:
        for anchor in anchors:
            key = anchor.enrolment.key
            if key and (saved := stored['clocks'].get(wire.anchor_id(key).hex())):
                anchor.clock = BoardClock(int(saved[0]), int(saved[1]), now)
