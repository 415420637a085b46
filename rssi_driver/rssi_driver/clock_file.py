"""The file of the anchors' clocks. With it, replayed beacons are refused after a restart too."""

import json
from pathlib import Path

from rssi_common.storage import write_atomic
from rssi_common.versioned import versioned_json
from rssi_common.yaml_file import read_bounded
from rssi_driver import wire
from rssi_driver.board_state import BoardState
from rssi_driver.clock import BoardClock

VERSION = 1
FILE_NAME = 'anchor_clocks.json'


def save_clocks(folder: Path, anchors: list[BoardState]) -> None:
    """Write the newest boot count and uptime of each anchor, under its public id."""
    clocks = {
        wire.anchor_id(anchor.config.key).hex(): [clock.boot, clock.uptime_s]
        for anchor in anchors
        if anchor.config.key and (clock := anchor.clock)
    }
    if clocks:
        content = json.dumps({'version': VERSION, 'clocks': clocks}).encode()
        write_atomic(folder / FILE_NAME, content, private=True)


def restore_clocks(folder: Path, anchors: list[BoardState], now: float) -> None:
    """Set each clock to its saved uptime. The anchor's true uptime can only be higher."""
    path = folder / FILE_NAME
    if not path.exists():
        return
    damaged = "damaged, so the anchors' clocks are measured again"
    with versioned_json(path, read_bounded(path), VERSION, damaged) as stored:
        for anchor in anchors:
            key = anchor.config.key
            if key and (saved := stored['clocks'].get(wire.anchor_id(key).hex())):
                anchor.clock = BoardClock(int(saved[0]), int(saved[1]), now)
