"""The console's TLS certificate: the installer's, or else a self-signed one."""

from ipaddress import ip_address

from rssi_common.vehicle import Vehicle
from rssi_console.web import tls
from rssi_console.web.settings import ConsoleSettings

FILE_NAME = 'console.pem'  # in the keys folder


def stored_certificate(vehicle: Vehicle, settings: ConsoleSettings) -> tls.Certificate | None:
    """Return the certificate to serve, or None if a self-signed one has to be made."""
    if settings.certificate:
        return tls.read_certificate(vehicle.resolve(settings.certificate))
    return tls.covering_certificate(vehicle.keys_path / FILE_NAME, _hosts(vehicle, settings))


def self_signed_certificate(vehicle: Vehicle, settings: ConsoleSettings) -> tls.Certificate:
    """Make a key, and a certificate for the console's addresses."""
    return tls.make_certificate('rssi-guard console', _hosts(vehicle, settings))


def _hosts(vehicle: Vehicle, settings: ConsoleSettings) -> list[str]:
    names = settings.names.split()
    if ip_address(settings.host).is_unspecified:
        return ['localhost', *names, vehicle.network.address, '127.0.0.1', '::1']
    return [*names, settings.host]
