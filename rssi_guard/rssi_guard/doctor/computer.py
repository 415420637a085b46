"""Checks of the computer: ROS, PyTorch, the disk and the clock."""

import ctypes
import os
import shutil
import time
from collections.abc import Iterator
from datetime import datetime, timezone
from importlib.util import find_spec
from pathlib import Path

from rssi_common.ros import dds
from rssi_common.vehicle import Vehicle
from rssi_guard.doctor.finding import Diagnosis, ok, problem, warning
from rssi_records.recorder.settings import RecorderSettings

_TIME_ERROR = 5  # what adjtimex(2) returns for a clock that is not synchronised
_CLOCK_TOLERANCE_S = 300


def check_ros() -> Iterator[Diagnosis]:
    """Check that ROS can be loaded, and that it delivers messages on this computer only."""
    domain = dds.live_domain()
    try:
        from rssi_guard.ros.delivery_check import check_delivery
    except ImportError as error:
        yield problem(f'cannot load ROS: {error}', 'Source the workspace, or run `make setup`.')
        return
    delivered, middleware, exposure = check_delivery()
    if delivered:
        yield ok(f'{middleware} delivers; the domain is {domain}')
    else:
        yield problem(
            'a message between two nodes did not arrive',
            'Bring the loopback interface up, and let the firewall pass UDP on it.',
        )
    if exposure:
        yield problem(
            f'other computers can reach the topics: {exposure}',
            'Set RMW_IMPLEMENTATION=rmw_fastrtps_cpp, or enforce SROS2.',
        )
    if os.environ.get('ROS_SECURITY_ENABLE') == 'true' and not dds.is_secured():
        yield warning(
            'SROS2 is on but not enforced, so the nodes stay on loopback',
            'Set ROS_SECURITY_STRATEGY=Enforce.',
        )


def check_training() -> Iterator[Diagnosis]:
    """Check that PyTorch is installed."""
    if find_spec('torch'):
        yield ok('PyTorch is installed')
    else:
        yield warning(
            'PyTorch is missing, so this computer can guard but not train',
            'Install the "train" extra before a guided survey, or train on another computer.',
        )


def check_clock() -> Iterator[Diagnosis]:
    """Check that the clock is set and synchronised."""
    now_s = time.time()
    shown = f'{datetime.fromtimestamp(now_s, timezone.utc):%Y-%m-%d %H:%M} UTC'
    advice = 'Alarms still work, but records get wrong times. Use NTP, GNSS or a battery clock.'
    if now_s + _CLOCK_TOLERANCE_S < Path(__file__).stat().st_mtime:
        yield problem(f'{shown} is before this program was installed', advice)
    elif ctypes.CDLL(None).adjtimex(ctypes.create_string_buffer(512)) in (_TIME_ERROR, -1):
        yield warning(f'{shown}, but not known to be synchronised', advice)
    else:
        yield ok(f'{shown}, synchronised')


def check_disk(vehicle: Vehicle) -> Iterator[Diagnosis]:
    """Check that the data folder can be written, and has room for the bags."""
    data, recorder = vehicle.data_path, vehicle.settings(RecorderSettings)
    nearest = next(folder for folder in (data, *data.parents) if folder.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        yield problem(f'cannot write in {nearest}', 'Set `data` to a folder that this user owns.')
        return
    free_mb = shutil.disk_usage(nearest).free / 1e6
    used_mb = sum(bag.stat().st_size for bag in data.glob('bags/*/*')) / 1e6
    text = f'{free_mb:,.0f} MB free for {data}'
    if free_mb < recorder.reserve_mb:
        yield problem(
            text, 'Free some space: recording has stopped, and the journal will stop too.'
        )
    elif recorder.enabled and free_mb + used_mb < recorder.budget_mb + recorder.reserve_mb:
        yield warning(text, 'Free some space, or lower recorder.budget_mb to what fits.')
    else:
        yield ok(text)
