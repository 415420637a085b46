"""Checks of the boards' Wi-Fi, as far as this computer can see it."""

import fcntl
import socket
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from rssi_common.boards import MAX_CHANNEL
from rssi_common.vehicle import Vehicle
from rssi_guard.doctor.finding import Diagnosis, ok, problem, warning

INTERFACES = Path('/sys/class/net')
PI_DRIVER = 'brcmfmac'
PI_CLIENTS = 7  # users report 7 to 10, and 19 with the "minimal" firmware
SHARED_ADDRESS, SHARED_LEASES = '10.42.0.1', 50  # of NetworkManager's shared mode
_SIOCGIFADDR = 0x8915
_FEWER = 'See "Which access point" in docs/hardware.md.'


def check_access_point(vehicle: Vehicle) -> Iterator[Diagnosis]:
    network = vehicle.network
    if network.channel > MAX_CHANNEL:
        yield problem(
            f'an ESP32 cannot use channel {network.channel}',
            f'Use a channel from 1 to {MAX_CHANNEL}, and provision the boards again.',
        )
    boards = sum(anchor.heartbeat for anchor in vehicle.anchors.values())
    boards += sum(not tag.serial for tag in vehicle.tags.values())
    needed = f'the access point must accept {boards + 1} clients: {boards} boards and a phone'
    if boards >= PI_CLIENTS and _driver_of(network.address) == PI_DRIVER:
        yield warning(f"{needed}. A Raspberry Pi's own radio may stop at {PI_CLIENTS}", _FEWER)
    elif boards >= SHARED_LEASES and network.address == SHARED_ADDRESS:
        yield warning(f"{needed}. NetworkManager's shared mode stops at {SHARED_LEASES}", _FEWER)
    else:
        yield ok(needed)


def _driver_of(address: str) -> str:
    """Return the kernel driver of the interface with this address; empty if there is none."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as any_socket:
        for driver in INTERFACES.glob('*/device/driver'):
            request = bytes(driver.parents[1].name, 'utf-8').ljust(40, b'\0')
            with suppress(OSError):  # it has no address
                if fcntl.ioctl(any_socket, _SIOCGIFADDR, request)[20:24] == socket.inet_aton(
                    address
                ):
                    return driver.resolve().name
    return ''
