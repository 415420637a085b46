"""Checks of the vehicle's ports, and of its alarm outputs."""

import errno
import os
import socket
from collections.abc import Iterator

from rssi_common.errors import UserError, explain
from rssi_common.ros.dds import is_running, live_domain
from rssi_common.vehicle import Vehicle
from rssi_console.web.certificate import stored_certificate
from rssi_console.web.settings import ConsoleSettings
from rssi_driver.settings import DriverSettings
from rssi_guard.doctor.finding import Diagnosis, ok, problem, warning
from rssi_outputs.siren.outputs import Command
from rssi_outputs.siren.settings import SirenSettings
from rssi_outputs.uplink.settings import UplinkSettings


def check_ports(vehicle: Vehicle, namespace: str) -> Iterator[Diagnosis]:
    """Check the TCP ports, the console's certificate and the tags' serial ports."""
    driver, console = vehicle.settings(DriverSettings), vehicle.settings(ConsoleSettings)
    yield _port('driver', driver.host or vehicle.network.address, driver.port, namespace)
    if console.enabled:
        yield _port('console', console.host, console.port, namespace)
    if console.enabled and console.https:
        yield _certificate(vehicle, console)
    for name, tag in vehicle.tags.items():
        if tag.serial:
            yield _serial(f'tag {name}', tag.serial)


def check_outputs(vehicle: Vehicle) -> Iterator[Diagnosis]:
    """Check the siren and the uplink."""
    siren, uplink = vehicle.settings(SirenSettings), vehicle.settings(UplinkSettings)
    if siren.serial:
        yield _serial('the siren', siren.serial)
    if missing := Command(siren, vehicle.resolve('.')).problem:
        yield problem(missing, 'Correct siren.command or siren.off_command.')
    files = {
        'uplink.ca_file': uplink.ca_file,
        'uplink.password_file': uplink.password_file,
        'uplink.certificate_file': uplink.certificate_file,
        'uplink.key_file': uplink.key_file,
    }
    for key, file in files.items():
        if file and not os.access(vehicle.resolve(file), os.R_OK):
            yield problem(f'cannot read {vehicle.resolve(file)}', f'Put it there, or change {key}.')
    if outputs := [settings.NODE for settings in (siren, uplink) if settings.wanted]:
        yield ok(f'configured: {" and ".join(outputs)}')
    else:
        yield warning(
            'with the crew away, nobody would hear an alarm',
            'Add a siren or an uplink to the vehicle file.',
        )


def _certificate(vehicle: Vehicle, console: ConsoleSettings) -> Diagnosis:
    try:
        certificate = stored_certificate(vehicle, console)
    except (UserError, OSError) as error:
        return problem(explain(error), 'Replace the certificate, or change console.certificate.')
    if not certificate:
        return ok('the console will make its certificate when it starts')
    return ok(f"the console's certificate has the SHA-256 fingerprint {certificate.fingerprint}")


def _port(node: str, host: str, port: int, namespace: str) -> Diagnosis:
    where = f"the {node}'s port {port} on {host}"
    with socket.socket(socket.AF_INET6 if ':' in host else socket.AF_INET) as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((host, port))
        except OSError as error:
            if error.errno == errno.EADDRNOTAVAIL:
                advice = "Bring up the vehicle's access point, or correct the address."
                return problem(f'{host}, for the {node}, is no address of this computer', advice)
            if error.errno == errno.EADDRINUSE and is_running(node, live_domain(), namespace):
                return ok(f'{where} is in use, and the {node} is running')
            advice = f'End the program that holds it, or change {node}.port.'
            return problem(f'{where}: {error.strerror}', advice)
    return ok(f'{where} is free')


def _serial(user: str, port: str) -> Diagnosis:
    if not os.path.exists(port):
        return problem(f'{port}, for {user}, is missing', 'Plug it in; see /dev/serial/by-id.')
    if not os.access(port, os.R_OK | os.W_OK):
        return problem(f'no access to {port}, for {user}', 'Add this user to the group dialout.')
    return ok(f'{port} is there for {user}')
