"""The choice of a serial port. Opening the wrong one can switch a relay or disturb a receiver."""

import os
import re

from serial.tools.list_ports import comports

from rssi_common.errors import UserError
from rssi_common.vehicle import Vehicle


def only_usb_port(vehicle: Vehicle) -> str:
    """Return the USB serial port, if there is exactly one and the vehicle file does not use it."""
    ports = sorted(port for port in comports() if port.vid is not None)
    if not ports:
        raise UserError('no USB serial port was found. Plug in the board, with a data cable')
    if len(ports) > 1:
        listed = ', '.join(f'{port.device} ({port.description})' for port in ports)
        raise UserError(f'there are several USB serial ports: {listed}. Choose one with --port')
    used = re.findall(rb'/dev/[^\s\'",}]+', vehicle.content)
    if os.fsencode(ports[0].device) in map(os.path.realpath, used):
        raise UserError(
            f'the only USB serial port is {ports[0].device}, and {vehicle.path} already uses it. '
            'Plug in the board, and choose its port with --port'
        )
    return str(ports[0].device)
