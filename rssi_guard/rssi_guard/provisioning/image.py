"""A MicroPython image for the ESP32, checked before anything is erased."""

import re
from dataclasses import dataclass
from pathlib import Path

from rssi_common.errors import UserError

FLASH_OFFSET = 0x1000
MAX_BYTES = 4 * 2**20 - FLASH_OFFSET  # the flash of an ESP32-WROOM-32
_PARTITION_TABLE = 0x8000 - FLASH_OFFSET
_CHIP_ID = slice(12, 14)  # in the boot loader's header; 0 is the ESP32

Version = tuple[int, ...]


@dataclass(frozen=True)
class MicroPythonImage:
    """A file with the boot loader, the partition table and MicroPython."""

    path: Path
    version: Version


def load_image(path: Path) -> MicroPythonImage:
    """Return the image, or say which file to download in its place."""
    with path.open('rb') as file:
        data = file.read(MAX_BYTES + 1)
    banner = re.search(rb'MicroPython v(\d+)\.(\d+)\.(\d+)', data)
    if len(data) > MAX_BYTES:
        cause = 'it is larger than the flash of the board'
    elif not data.startswith(b'\xe9') or not banner:
        cause = 'it is not a MicroPython image'
    elif any(data[_CHIP_ID]):
        cause = 'it is for another chip than the ESP32'
    elif not data.startswith(b'\xaa\x50', _PARTITION_TABLE):
        cause = 'it has no boot loader'
    else:
        return MicroPythonImage(path, tuple(map(int, banner.groups())))
    raise UserError(
        f'{path}: {cause}. Download the .bin file of ESP32_GENERIC from micropython.org'
    )
