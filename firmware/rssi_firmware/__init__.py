"""The MicroPython firmware of anchors and tags, as data files for `rssi-guard provision`."""

from pathlib import Path

SOURCE = Path(__file__).with_name('src')
