"""Python loads this in each node that `harness.injection` starts. It obeys two files."""

import os
import time
from pathlib import Path
from typing import Any

_FOLDER = Path(os.environ['RSSI_GUARD_INJECTION'])
_fsync, _monotonic = os.fsync, time.monotonic


def _seconds(name: str) -> float:
    return float((_FOLDER / name).read_bytes())


def _slow_fsync(fd: Any) -> None:
    began = _monotonic()
    while _monotonic() - began < _seconds('sync_s'):
        time.sleep(0.02)
    _fsync(fd)


os.fsync = os.fdatasync = _slow_fsync
if (_FOLDER / 'asleep_s').exists():
    time.monotonic = lambda: _monotonic() - _seconds('asleep_s')
