"""The console's TLS certificate: the installer's, or else a self-signed one."""

import os
import ssl
from contextlib import suppress
from datetime import datetime
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from rssi_common.errors import UserError
from rssi_common.secret_file import if_private
from rssi_common.vehicle import Vehicle
from rssi_console.web.settings import ConsoleSettings

FILE_NAME = 'console.pem'  # in the keys folder

# Fixed dates: the vehicle's clock may be wrong, and a certificate that changed in mid-trip would
# cut off the phones. RFC 5280 gives this last date for "does not expire".
_VALID_FROM = datetime(1970, 1, 1)
_VALID_UNTIL = datetime(9999, 12, 31, 23, 59, 59)


class Certificate:
    """A certificate with its key. Anything else raises ValueError."""

    def __init__(self, pem: bytes) -> None:
        self.pem = pem
        self._parsed = x509.load_pem_x509_certificate(pem)
        self.context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        # `ssl` takes a key only from a file, and the disk may be read-only.
        with open(os.memfd_create('certificate'), 'wb', buffering=0) as file:
            file.write(pem)
            try:
                self.context.load_cert_chain(f'/proc/self/fd/{file.fileno()}', password='')
            except ssl.SSLError as error:
                raise ValueError(str(error)) from None

    @property
    def fingerprint(self) -> str:
        """The SHA-256 that a browser shows among the certificate's details."""
        return self._parsed.fingerprint(hashes.SHA256()).hex(':').upper()

    def covers(self, hosts: list[x509.GeneralName]) -> bool:
        """Whether it is made out to all of these."""
        values = (extension.value for extension in self._parsed.extensions)
        named = [each for v in values if isinstance(v, x509.SubjectAlternativeName) for each in v]
        return set(hosts) <= set(named)


def stored_certificate(vehicle: Vehicle, settings: ConsoleSettings) -> Certificate | None:
    """Return the certificate to serve, or None if a self-signed one has to be made."""
    if settings.certificate:
        return _read(vehicle.resolve(settings.certificate))
    with suppress(OSError, UserError):
        own = _read(if_private(vehicle.keys_path / FILE_NAME))
        if own.covers(_hosts(vehicle, settings)):
            return own
    return None


def self_signed_certificate(vehicle: Vehicle, settings: ConsoleSettings) -> Certificate:
    """Make a key, and a certificate for the console's addresses. It can sign no others."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, 'rssi-guard console')])
    certificate = (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(_VALID_FROM)
        .not_valid_after(_VALID_UNTIL)
        .add_extension(x509.SubjectAlternativeName(_hosts(vehicle, settings)), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, unencrypted = serialization.Encoding.PEM, serialization.NoEncryption()
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, unencrypted)
    return Certificate(certificate.public_bytes(pem) + secret)


def _read(path: Path) -> Certificate:
    try:
        return Certificate(path.read_bytes())
    except ValueError:
        raise UserError(f'{path} holds no certificate with its key') from None


def _hosts(vehicle: Vehicle, settings: ConsoleSettings) -> list[x509.GeneralName]:
    addresses, names = [settings.host], settings.names.lower().split()
    if ip_address(settings.host).is_unspecified:
        addresses, names = [vehicle.network.address, '127.0.0.1', '::1'], ['localhost', *names]
    hosts: list[x509.GeneralName] = [x509.DNSName(name) for name in names if name.isascii()]
    return hosts + [x509.IPAddress(ip_address(each.partition('%')[0])) for each in addresses]
