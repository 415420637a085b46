"""TLS certificates: reading one with its key, and making a self-signed one."""

import os
import ssl
from collections.abc import Iterable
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

    @property
    def public_pem(self) -> bytes:
        """The certificate without its key."""
        return self._parsed.public_bytes(serialization.Encoding.PEM)

    def covers(self, hosts: Iterable[str]) -> bool:
        """Whether it is made out to all of these."""
        values = (extension.value for extension in self._parsed.extensions)
        named = [each for v in values if isinstance(v, x509.SubjectAlternativeName) for each in v]
        return set(_names(hosts)) <= set(named)


def read_certificate(path: Path) -> Certificate:
    """Return the certificate and key in a PEM file."""
    try:
        return Certificate(path.read_bytes())
    except ValueError:
        raise UserError(f'{path} holds no certificate with its key') from None


def covering_certificate(path: Path, hosts: Iterable[str]) -> Certificate | None:
    """Return the certificate in a file, if the file is private and it is made out to these."""
    with suppress(OSError, UserError):
        if (stored := read_certificate(if_private(path))).covers(hosts):
            return stored
    return None


def make_certificate(owner: str, hosts: Iterable[str]) -> Certificate:
    """Make a key, and a self-signed certificate for names and addresses. It can sign no others."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, owner)])
    certificate = (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(_VALID_FROM)
        .not_valid_after(_VALID_UNTIL)
        .add_extension(x509.SubjectAlternativeName(_names(hosts)), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, unencrypted = serialization.Encoding.PEM, serialization.NoEncryption()
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, unencrypted)
    return Certificate(certificate.public_bytes(pem) + secret)


def _names(hosts: Iterable[str]) -> list[x509.GeneralName]:
    names: list[x509.GeneralName] = []
    for host in filter(str.isascii, hosts):
        try:
            names.append(x509.IPAddress(ip_address(host.partition('%')[0])))
        except ValueError:
            names.append(x509.DNSName(host.lower()))
    return names
